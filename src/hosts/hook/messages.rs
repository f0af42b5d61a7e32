//! Turns the person's unread messages into text for the model.

use super::contract::Output;
use super::{Hook, Result};
use crate::client::views::reply_text;
use crate::client::{Presence, Session};
use crate::domain::inbound::{About, InboxItem, Shelf};
use crate::protocol::{Acknowledge, ErrorCode, InboxMessage, ReadInbox};

/// Longer text goes into a file. The strictest host cuts a hook's text at 10,000 characters.
const MOST_BYTES: usize = 9000;
const FROM_PHONE: &str = "from their phone";
const CONFIRM: &str = "This host does not count text from a hook as the user's approval. If the message approves \
    something that needs approval, confirm it with one short ask_human call. That answer counts.";

/// Messages on their way to the model.
pub struct Handover {
    pub text: String,
    /// The person's latest words, which become the agent's task.
    pub task: String,
    pub is_from_the_person: bool,
    pub handed: Acknowledge,
    pub items: Vec<InboxItem>,
}

/// Whether a prompt is one that farhail has passed on, and so was not typed at the desk.
pub fn is_relayed(prompt: &str) -> bool {
    prompt.starts_with("farhail reports: ")
        || prompt.starts_with("The user ")
            && prompt.lines().next().is_some_and(|line| line.contains(FROM_PHONE))
}

impl Hook {
    /// The output that gives the model any unread messages in the middle of a turn.
    pub(super) async fn hand_over_messages(&self) -> Result<Output> {
        let has_messages =
            self.record.read().is_some_and(|it| it.orders.has_messages && !it.activity.is_stopped());
        // The messages are for the main agent, which would never see them if a subagent took them.
        let takes_messages = self.scope().is_empty() && self.hooks.takes_context(&self.payload);
        if !has_messages || !takes_messages {
            return Ok(Output::default());
        }
        let Some(handover) = self.unread().await? else { return Ok(Output::default()) };
        self.record.update(|record| record.work.is_awaited |= handover.is_from_the_person);
        Ok(Output { handed: handover.handed, ..self.hooks.context(&self.payload, &handover.text) })
    }

    /// A word from farhail itself never keeps a turn going.
    pub(super) async fn unread_from_the_person(&self) -> Result<Option<Handover>> {
        Ok(self.unread().await?.filter(|handover| handover.is_from_the_person))
    }

    async fn unread(&self) -> Result<Option<Handover>> {
        // Without the claim, hooks of parallel tool calls would each hand over the same messages.
        let Some(record) =
            self.record.read().filter(|_| !self.is_resting() && self.conversation.claim_inbox())
        else {
            return Ok(None);
        };
        let read = ReadInbox { turn: Some(record.activity.turn), ..ReadInbox::default() };
        self.rest_after(self.read(&self.session(Presence::Leased)?, read).await)
    }

    pub(super) async fn read(&self, session: &Session, read: ReadInbox) -> Result<Option<Handover>> {
        let messages = session.read_inbox(read).await?.reply.messages;
        let Some(last) = messages.last() else { return Ok(None) };
        let is_from_the_person = messages.iter().any(|message| message.item.about != About::Bounce);
        let mut text =
            messages.iter().map(|message| self.describe(&message.item)).collect::<Vec<_>>().join("\n\n");
        if text.len() > MOST_BYTES {
            // A listener outlives `/clear`, and the file must last as long as the present conversation.
            let id =
                self.record.read().map_or_else(|| self.origin.conversation.clone(), |it| it.conversation);
            let spilled = super::Conversation::open(&self.home, &id).spill(&text);
            let path = spilled.map_err(|error| ErrorCode::Internal.because(error))?;
            text = format!("The user has written at length {FROM_PHONE}. Read {}.", path.display());
        }
        let is_written = |message: &InboxMessage| !matches!(message.item.about, About::Bounce | About::Retry);
        if self.hooks.disowns_hook_text() && messages.iter().any(is_written) {
            text = format!("{text}\n\n{CONFIRM}");
        }
        let task = if is_written(last) { last.item.reply.text.clone() } else { String::new() };
        let handed =
            Acknowledge { entries: messages.iter().map(|it| it.id).collect(), shelf: Shelf::Messages };
        Ok(Some(Handover {
            text,
            task,
            is_from_the_person,
            handed,
            items: messages.into_iter().map(|it| it.item).collect(),
        }))
    }

    pub(super) fn continuation(&self, Handover { text, handed, .. }: Handover) -> Output {
        Output { handed, ..self.hooks.continuation(text) }
    }

    pub(super) fn describe(&self, item: &InboxItem) -> String {
        let lead = match &item.about {
            About::Answer { question, .. } => {
                format!("The user has answered {FROM_PHONE} your question “{question}”")
            }
            About::Edit => format!("The user has edited an earlier message {FROM_PHONE}"),
            About::Bounce => "farhail reports".into(),
            About::Quote(quoted) => format!("The user writes {FROM_PHONE}, in reply to “{quoted}”"),
            About::Nothing => format!("The user writes {FROM_PHONE}"),
            About::Retry => {
                return format!(
                    "The user asks {FROM_PHONE} that you try again, from where the error stopped you."
                );
            }
        };
        format!("{lead}: {}", reply_text(&item.reply, &self.home))
    }
}
