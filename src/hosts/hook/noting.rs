//! What every event changes in the agent's record, before it is handled.

use super::conversation::Conversation;
use super::event::Event;
use super::record::Record;
use super::{Hook, lineage};
use crate::client;
use crate::domain::activity::Activity;
use crate::platform::clock;
use crate::platform::process::Process;

impl Hook {
    /// Makes sure that the agent has a record, and notes the sign of life in it.
    pub(super) fn note(&self, event: &Event) -> std::io::Result<()> {
        let mut locked =
            self.record.lock(true).or_else(|_| self.folder.create().and_then(|()| self.record.lock(true)))?;
        let is_beginning = matches!(event, Event::SessionBegan | Event::Prompted(_) | Event::Listen);
        let is_over = |record: &mut Record| {
            record.activity.phase.has_ended()
                || is_beginning && record.host.is_some_and(|host| host.has_ended())
        };
        // Hooks that run after the end of a session, such as a second one for that event, do not revive it.
        if !matches!(
            event,
            Event::SessionEnded | Event::TurnEnded(_) | Event::Idle(_) | Event::SubagentEnded(_)
        ) {
            locked.record.take_if(is_over);
        }
        let (now, is_new) = (clock::now(), locked.record.is_none());
        let activity = || Activity::new(&self.host, self.hooks.stopping(lineage::host_process()), now);
        let record = locked
            .record
            .get_or_insert_with(|| Record::new(self.agent.clone(), &self.origin.conversation, activity()));
        if record.is_between_conversations && !matches!(event, Event::ConversationEnded) {
            (record.conversation, record.is_between_conversations) =
                (self.origin.conversation.clone(), false);
        }
        if is_new || is_beginning {
            record.pass_to(
                if self.is_task() { Process::own() } else { lineage::host_process() },
                self.is_task(),
            );
            if let Some(host) = record.host.filter(|_| self.hooks.is_known_by_process()) {
                let alias = client::Alias { host, agent: self.agent.clone() };
                Conversation::open(&self.home, &client::Alias::name_of(host)).set_alias(&alias);
            }
        }
        if is_new || is_beginning || matches!(event, Event::TurnEnded(_)) {
            record.move_to(&self.origin.folder);
        } else if matches!(event, Event::Permission(_)) {
            record.move_within_repository(&self.origin.folder);
        }
        if self.scope().is_empty() && self.origin.transcript.is_some() {
            record.transcript.clone_from(&self.origin.transcript);
        }
        record.activity.conversation.clone_from(&record.conversation);
        record.last_sign_of_life = now;
        locked.save()
    }
}
