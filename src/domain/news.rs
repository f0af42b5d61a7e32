//! The messages that farhail writes for an agent: the end of a turn, and trouble.

use std::time::Duration;

use super::activity::{Phase, TurnEnd, TurnResult};
use super::menu::{Menu, Wish};
use super::message::Content;
use super::session::Session;
use super::text::{Text, closing_question};
use super::time::{Time, minutes, roughly};

/// A retry waits this long after a limit's reset. The host may go on by itself, and clocks differ.
const RETRY_MARGIN: Duration = minutes(2);

pub struct News {
    pub content: Content,
    pub menu: Menu,
}

impl Session {
    pub fn news_of_result(&self, result: &TurnResult, now: Time) -> News {
        let (agent, activity) = (&self.agent.id, &self.activity);
        let what = match result.end {
            TurnEnd::Limited => "Stopped by a usage limit",
            TurnEnd::Failed => "Stopped by an error",
            TurnEnd::Finished | TurnEnd::Aborted if result.jobs.is_empty() => "Finished",
            TurnEnd::Finished | TurnEnd::Aborted => "Paused",
        };
        let took =
            result.length_ms.map(|length| format!(" after {}", roughly(Duration::from_millis(length))));
        let mut blocks = match closing_question(&result.message) {
            _ if result.message.trim().is_empty() => vec!["It left no message.".into()],
            Some((before, question)) if !result.end.is_trouble() => {
                vec![format!("❓ {question}"), before.into()]
            }
            _ => vec![result.message.clone()],
        };
        let changes = result.changes.filter(|changes| changes.files > 0);
        // The counts go above the message, which can be too long to be shown.
        changes.inspect(|changes| blocks.insert((blocks.len() > 1).into(), format!("📝 {changes}")));
        if !result.jobs.is_empty() {
            blocks.push(format!(
                "Still running in the background:\n{}",
                Text::code(&result.jobs.join("\n")).source
            ));
        }
        let resets_at = result.resets_at.filter(|at| *at > now);
        blocks.extend(resets_at.map(|at| format!("The limit resets in {}.", roughly(at.since(now)))));
        let mut entries = Vec::new();
        if result.end.is_trouble() && activity.can_wake {
            let retry = |at| Wish::Retry { agent: agent.clone(), turn: activity.turn, at };
            entries.push(retry(None).labelled("Retry"));
            entries.extend(resets_at.map(|at| retry(Some(at + RETRY_MARGIN)).labelled("Retry at the reset")));
        } else if result.end.is_trouble() {
            blocks.push("It cannot be retried from here.".into());
        }
        entries.extend(changes.map(|_| Wish::Diff(agent.clone()).labelled("Diff")));
        blocks.retain(|block| !block.is_empty());
        self.news(format!("{what}{}", took.unwrap_or_default()), Text::markdown(blocks.join("\n\n")), entries)
    }

    /// The message for an agent that has entered its present phase, if that is trouble.
    pub fn news_of_phase(&self, now: Time) -> Option<News> {
        let silence = roughly(now.since(self.skew.correct(self.activity.since)));
        Some(match self.activity.phase {
            Phase::Killed => self.trouble("Died", "Its process was killed or has crashed."),
            Phase::Closed => self.trouble("Closed in mid-turn", "It was closed before it had finished."),
            Phase::Stalled if self.activity.running_calls().next().is_some() => {
                self.trouble("Stalled", &format!("A tool call has been running for {silence}."))
            }
            Phase::Stalled => self.trouble(
                "Stalled",
                &format!("It has shown no sign of life for {silence}, and no tool is running."),
            ),
            Phase::Working | Phase::Background | Phase::Idle | Phase::Exited => return None,
        })
    }

    pub fn news_of_detachment(&self) -> News {
        self.trouble("Lost its terminal", "Its terminal was killed or closed. The turn goes on without one.")
    }

    fn trouble(&self, title: &str, what: &str) -> News {
        let (agent, activity) = (&self.agent.id, &self.activity);
        let task = (!activity.task.is_empty()).then(|| format!("Task: {}", activity.task));
        let call = activity.calls.last().map(|call| format!("Last: {call}"));
        let lines: Vec<_> = [what.to_owned()].into_iter().chain(task).chain(call).collect();
        let next = match activity.phase.has_ended() {
            true => Wish::Diff(agent.clone()).labelled("Diff"),
            false => Wish::Stop(agent.clone()).labelled("Stop"),
        };
        let entries = vec![Wish::Log(agent.clone()).labelled("Log"), next];
        self.news(title.into(), Text::plain(lines.join("\n")), entries)
    }

    fn news(&self, title: String, body: Text, entries: Vec<super::menu::MenuEntry>) -> News {
        News {
            content: Content { title: Some(title), ..Content::new(body) },
            menu: Menu::about(&self.agent.id, entries),
        }
    }
}
