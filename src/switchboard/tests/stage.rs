//! A switchboard with one chat, whose posts are sent only when the test says so.

use std::collections::HashMap;
use std::time::Duration;

use tempfile::TempDir;

use crate::api::{Ask, Front, Notify, Patience, Progress};
use crate::core::arrival::Arrival;
use crate::core::button::{Action, Press};
use crate::core::delivery::Track;
use crate::core::ids::*;
use crate::core::inbound::{Act, Context, Letter, Part, Reply, Shelf, Standing};
use crate::core::layout::Slot;
use crate::core::message::{Content, Destination, Origin, Place};
use crate::core::question::{Form, Question};
use crate::core::time::{Time, millis};
use crate::store::Store;
use crate::switchboard::{Heard, Job, Next, Result, Sender, Speaker, Switchboard, Turn};
use crate::text::Text;

pub struct Stage {
    folder: TempDir,
    switchboard: Switchboard,
    pub now: Time,
    /// What farhail has posted, oldest first.
    pub chat: Vec<Shown>,
    fronts: HashMap<&'static str, FrontId>,
    position: i64,
}

#[derive(Clone, Debug)]
pub struct Shown {
    pub job: Job,
    pub post: PostId,
}

impl Shown {
    pub fn text(&self) -> &str {
        &self.job.message.content.body.source
    }
}

pub fn place() -> Place {
    Place { account: AccountId::new("test", &0), chat: ChatId("chat".into()) }
}

impl Stage {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let now = Time(1_800_000_000_000);
        let switchboard = Self::open(&folder, now);
        Self { folder, switchboard, now, chat: Vec::new(), fronts: HashMap::new(), position: 0 }
    }

    fn open(folder: &TempDir, now: Time) -> Switchboard {
        let mut switchboard = Switchboard::new(Store::open(&folder.path().join("store")).unwrap());
        switchboard.configure(vec![Destination { place: place(), after: Duration::ZERO }], now).unwrap();
        switchboard.turn(now, |turn| turn.start()).unwrap();
        switchboard
    }

    pub fn restart(&mut self) {
        self.switchboard = Self::open(&self.folder, self.now);
        for agent in self.fronts.keys().copied().collect::<Vec<_>>() {
            self.join(agent);
        }
    }

    pub fn turn<T>(&mut self, work: impl FnOnce(&mut Turn) -> Result<T>) -> T {
        self.try_turn(work).unwrap()
    }

    pub fn try_turn<T>(&mut self, work: impl FnOnce(&mut Turn) -> Result<T>) -> Result<T> {
        Ok(self.switchboard.turn(self.now, work)?.0)
    }

    pub fn pass(&mut self, span: Duration) {
        self.now = self.now + span;
        self.turn(|turn| turn.tick());
    }

    pub fn join(&mut self, agent: &'static str) -> Sender {
        let id = self.fronts.entry(agent).or_insert_with(|| FrontId(unguessable())).clone();
        let front = Some(Front { id: id.clone(), reads_inbox: true, lease_ms: None });
        let speaker = Speaker {
            agent: AgentId(agent.into()),
            name: agent.into(),
            front,
            destinations: None,
            barred: None,
        };
        self.turn(|turn| {
            let sender = turn.enter(&speaker)?;
            turn.store().mark_front_connected(&id)?;
            Ok(sender)
        })
    }

    pub fn leave(&mut self, agent: &str) {
        if let Some(front) = self.fronts.remove(agent) {
            self.turn(|turn| turn.leave(&front));
        }
    }

    pub fn ask(&mut self, agent: &'static str, text: &str, form: Form, timeout: Duration) -> MessageId {
        let sender = self.join(agent);
        let patience = Patience { timeout_ms: Some(millis(timeout)), hold_ms: 0 };
        let content = Content::new(Text::markdown(text));
        self.turn(|turn| {
            turn.ask(
                &sender,
                Ask {
                    id: RequestId::fresh(),
                    content,
                    form,
                    bound: false,
                    alone: false,
                    watch: None,
                    channel: None,
                    patience,
                },
                |_| false,
            )
        })
    }

    pub fn notify(&mut self, agent: &'static str, text: &str) -> Result<MessageId> {
        let sender = self.join(agent);
        let content = Content::new(Text::markdown(text));
        self.try_turn(|turn| {
            turn.notify(
                &sender,
                Notify { id: RequestId::fresh(), content, key: None, watch: None, channel: None },
            )
        })
    }

    pub fn question(&mut self, message: MessageId) -> Question {
        self.turn(|turn| turn.question(message))
    }

    pub fn answer(&mut self, agent: &'static str, message: MessageId) -> Option<String> {
        let sender = self.join(agent);
        match self.turn(|turn| turn.report(&sender, message)).progress {
            Progress::Answered { answer, .. } => Some(answer.reply.text),
            _ => None,
        }
    }

    /// Reads and acknowledges.
    pub fn inbox(&mut self, agent: &'static str) -> Vec<Letter> {
        let sender = self.join(agent);
        self.turn(|turn| {
            let (messages, _) = turn.read_inbox(&sender, Shelf::Messages, 100)?;
            turn.acknowledge(
                &sender,
                &messages.iter().map(|message| message.id).collect::<Vec<_>>(),
                Shelf::Messages,
            )?;
            Ok(messages.into_iter().map(|message| message.letter).collect())
        })
    }

    /// Sends the next job. If the reply is lost, the person sees a post that the store has no id for.
    pub fn send_one(&mut self, reply_is_lost: bool) -> bool {
        let Next::Send(job) = self.turn(|turn| turn.next_job(&place().account, Track::Text, |_| None)) else {
            return false;
        };
        let record = self.turn(|turn| Ok(turn.store().begin_post(&job.copy, &Slot::Text(0))?));
        if record.shown.is_none() {
            let position = self.next_position();
            let post = PostId(position.to_string());
            self.chat.push(Shown { job: (*job).clone(), post: post.clone() });
            if reply_is_lost {
                return true;
            }
            self.turn(|turn| {
                Ok(turn.store().confirm_post(&record.token, &post, Some(position), &Digest::of(&0))?)
            });
        }
        self.turn(|turn| turn.job_done(&job.copy));
        true
    }

    /// Sends everything, and returns the last post in the chat.
    pub fn flush(&mut self) -> Shown {
        while self.send_one(false) {}
        self.chat.last().unwrap().clone()
    }

    pub fn next_position(&mut self) -> Position {
        self.position += 1;
        Position(self.position)
    }

    /// An event that has happened in the chat, and that farhail has yet to hear.
    fn event(&mut self, text: &str, act: impl FnOnce(Position) -> Act) -> Heard {
        let position = self.next_position();
        let arrival = Arrival {
            event: EventId(position.to_string()),
            origin: Origin { place: place(), thread: None, post: Some(PostId(position.to_string())) },
            standing: Standing::Owner,
            act: act(position),
            reply: Reply::local(text.into(), self.now),
            files: Vec::new(),
            part: Part::Whole,
            omitted: Vec::new(),
        };
        Heard::whole(arrival, true, false)
    }

    pub fn write(&mut self, text: &str, context: Context) -> Heard {
        self.event(text, |position| Act::Write { position, context })
    }

    pub fn tap(&mut self, shown: &Shown, index: usize) -> Heard {
        self.event("", |_| {
            Act::Tap(Press { card: shown.job.copy.nonce.clone(), action: Action::Pick(index) })
        })
    }

    pub fn hear(&mut self, heard: Heard) {
        self.turn(|turn| turn.hear(heard));
    }

    pub fn say(&mut self, text: &str) {
        let heard = self.write(text, Context::Bare);
        self.hear(heard);
    }
}
