//! Turns a command in the chat, such as `/stop shop`, into a wish.

use super::menus::NOT_MAIN;
use super::{Result, Transaction};
use crate::domain::ids::{AgentId, PostId};
use crate::domain::inbound::{Command, Reply};
use crate::domain::menu::{Menu, MenuEntry, Wish};
use crate::domain::message::Origin;
use crate::domain::presence::{AWAY, BACK};
use crate::domain::roster::{self, AgentState, AgentView};
use crate::domain::text::excerpt;

const HELP: &str = "Agents' messages and questions arrive here. To answer one, tap a button, reply to it, or \
    start with its #code. To write to an agent, reply to any of its messages. If this chat keeps / for \
    itself, start a command with ! instead.";
const UNKNOWN: &str = "That is not a command that farhail knows; /help lists them. To send it as an answer, put the question's #code first.";

impl Transaction<'_> {
    pub(super) fn obey(
        &mut self,
        command: Command,
        quoted: Option<&PostId>,
        origin: &Origin,
        reply: &Reply,
    ) -> Result<()> {
        let name = Command::argument(&reply.text);
        let wish_for: fn(AgentId) -> Wish = match command {
            Command::Away => return self.tell(Some(origin), AWAY),
            Command::Back => return self.tell(Some(origin), BACK),
            Command::Unknown => return self.tell(Some(origin), UNKNOWN),
            Command::Help => return self.help(origin),
            Command::Pending => return self.fulfil(Wish::Pending, origin, reply),
            Command::Agents => return self.fulfil(Wish::Agents, origin, reply),
            Command::Grants => return self.fulfil(Wish::Grants, origin, reply),
            Command::New => return self.ask_for_task(origin, reply),
            Command::Stop if name.trim_end_matches(['.', '!']).eq_ignore_ascii_case("all") => {
                return self.fulfil(Wish::StopAll, origin, reply);
            }
            Command::Log => Wish::Log,
            Command::Diff => Wish::Diff,
            Command::Stop => Wish::Stop,
        };
        if !self.may_steer(&origin.place)? {
            return self.tell(Some(origin), NOT_MAIN);
        }
        if name.is_empty()
            && let Some(agent) = self.agent_in_view(quoted, origin)?
        {
            return self.fulfil(wish_for(agent), origin, reply);
        }
        if let Some(agent) = self.agent_numbered(name, origin)? {
            return self.fulfil(wish_for(agent), origin, reply);
        }
        let mut agents = self.roster()?;
        // An agent that has ended often shares its name with the one that was started in its place.
        let is_running = |agent: &AgentView| agent.state != AgentState::Ended;
        if roster::matching(&agents, name).into_iter().any(is_running) {
            agents.retain(is_running);
        }
        let (question, candidates) = match roster::matching(&agents, name) {
            _ if agents.is_empty() => return self.tell(Some(origin), "No agent is running."),
            found if found.len() == 1 => return self.fulfil(wish_for(found[0].id.clone()), origin, reply),
            found if found.is_empty() => (
                format!("No agent is called “{}”. Which do you mean?", excerpt(name, 60)),
                agents.iter().collect(),
            ),
            found => ("Which agent?".to_owned(), found),
        };
        let typed = reply.text.split_whitespace().next().unwrap_or_default();
        let question = format!("{question} Tap one, or type its number, as in “{typed} 1”.");
        let (lines, mut entries) = self.numbered(candidates, wish_for);
        entries.extend(
            (command == Command::Stop && entries.len() > 1).then(|| Wish::StopAll.labelled("Stop all")),
        );
        self.show_list(origin, &[vec![question], lines].concat(), "", Menu::of(entries))
    }

    /// The agent that has this number in the latest list of agents in this chat.
    fn agent_numbered(&self, name: &str, origin: &Origin) -> Result<Option<AgentId>> {
        let Ok(number) = name.trim_end_matches('.').parse::<usize>() else { return Ok(None) };
        let is_list = |entries: &Vec<MenuEntry>| {
            entries
                .first()
                .is_some_and(|first| first.label.starts_with("1. ") && first.wish.agent().is_some())
        };
        let list = self.store.latest_menus(&origin.place)?.into_iter().find(is_list).unwrap_or_default();
        Ok(number.checked_sub(1).and_then(|at| list.get(at)?.wish.agent().cloned()))
    }

    /// The agent whose message a command quotes, or in whose thread it was written.
    fn agent_in_view(&self, quoted: Option<&PostId>, origin: &Origin) -> Result<Option<AgentId>> {
        let message =
            quoted.map(|post| self.store.message_of_post(&origin.place, post)).transpose()?.flatten();
        let author = message.map(|message| self.addressee(message)).transpose()?.flatten();
        let owner = origin.thread.as_ref().map(|it| self.owner_of(&origin.place, it)).transpose()?.flatten();
        // Where every message in a thread quotes its first post, that post may be an earlier agent's.
        let is_thread = quoted.zip(origin.thread.as_ref()).is_some_and(|(post, thread)| post.0 == thread.0);
        let author = author.map(|(agent, _)| agent).filter(|_| !is_thread || owner.is_none());
        Ok(author.or(owner).map(|agent| agent.id))
    }

    fn help(&mut self, origin: &Origin) -> Result<()> {
        let may_steer = self.may_steer(&origin.place)?;
        let is_open_to_all = |name: &str| ["pending", "away", "back"].contains(&name);
        let listed = Command::LISTED.iter().filter(|(name, _)| may_steer || is_open_to_all(name));
        let commands: Vec<_> = listed.map(|(name, what)| format!("/{name}: {what}")).collect();
        let entries = [
            Wish::Agents.labelled("Agents"),
            Wish::Pending.labelled("Pending"),
            Wish::Grants.labelled("Grants"),
        ];
        let menu = Menu::of(entries.into_iter().filter(|entry| may_steer || !entry.wish.steers()));
        self.show_list(origin, &[HELP.into(), commands.join("\n")], "", menu)
    }
}
