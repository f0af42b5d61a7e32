//! Under any order of asks, replies, timeouts and restarts, the right answer must reach the right agent, and
//! only an allowed person can answer.
//!
//! The simulated person always has one question in mind, and everything that they send names it.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::stage::{Shown, Stage};
use crate::domain::card::Subject;
use crate::domain::chooser::Target;
use crate::domain::form::{Form, Mode};
use crate::domain::ids::MessageId;
use crate::domain::inbound::{About, Context};
use crate::domain::question::{Outcome, State};
use crate::domain::time::minutes;
use crate::hub::engine::InboundEvent;

const AGENTS: [&str; 3] = ["a", "b", "c"];

#[derive(Clone, Debug)]
enum Step {
    Ask {
        agent: usize,
        approval: bool,
        seconds: u64,
    },
    Notify(usize),
    Withdraw(Index),
    Leave(usize),
    Send {
        reply_is_lost: bool,
    },
    Reply {
        card: Index,
        way: Way,
        allowed: bool,
    },
    Choose(Index),
    /// The service hands over the oldest event that it holds.
    Deliver,
    Repeat(Index),
    Pass(u64),
    Restart,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Tap,
    Quote,
    Code,
    Bare,
}

fn step() -> impl Strategy<Value = Step> {
    let agent = || 0..AGENTS.len();
    let way = proptest::sample::select(vec![Way::Tap, Way::Quote, Way::Code, Way::Bare, Way::Bare]);
    prop_oneof![
        4 => (agent(), any::<bool>(), 1..400u64).prop_map(|(agent, approval, seconds)| Step::Ask { agent, approval, seconds }),
        1 => agent().prop_map(Step::Notify),
        1 => any::<Index>().prop_map(Step::Withdraw),
        1 => agent().prop_map(Step::Leave),
        8 => proptest::bool::weighted(0.15).prop_map(|reply_is_lost| Step::Send { reply_is_lost }),
        6 => (any::<Index>(), way, proptest::bool::weighted(0.85)).prop_map(|(card, way, allowed)| Step::Reply { card, way, allowed }),
        2 => any::<Index>().prop_map(Step::Choose),
        6 => Just(Step::Deliver),
        1 => any::<Index>().prop_map(Step::Repeat),
        2 => (1..200u64).prop_map(Step::Pass),
        1 => Just(Step::Restart),
    ]
}

/// An event, and the question that it must answer if that is still open when it is heard.
type Pending = (InboundEvent, Option<MessageId>);

struct World {
    stage: Stage,
    asked: Vec<(MessageId, &'static str)>,
    undelivered: VecDeque<Pending>,
    delivered: Vec<InboundEvent>,
    /// What allowed people have said, and for which question.
    meant: HashMap<String, MessageId>,
    granted: Vec<MessageId>,
    answers: HashMap<MessageId, String>,
}

impl World {
    fn take(&mut self, step: Step) {
        let stage = &mut self.stage;
        match step {
            Step::Ask { agent, approval, seconds } => {
                let number = self.asked.len();
                let choices = vec![format!("choice {number}"), format!("other {number}")];
                let form = Form::of_labels(if approval { Mode::Approval } else { Mode::Single }, choices);
                let message = stage.ask(
                    AGENTS[agent],
                    &format!("Question {number}?"),
                    form,
                    Duration::from_secs(seconds),
                );
                self.asked.push((message, AGENTS[agent]));
            }
            Step::Notify(agent) => drop(stage.notify(AGENTS[agent], "yes").unwrap()),
            Step::Withdraw(index) if !self.asked.is_empty() => {
                let id = stage.question(index.get(&self.asked).0).id;
                let caller = stage.join(index.get(&self.asked).1);
                stage.transact(|tx| tx.withdraw(&caller, &id));
            }
            Step::Leave(agent) => stage.leave(AGENTS[agent]),
            Step::Send { reply_is_lost } => drop(stage.send_one(reply_is_lost)),
            Step::Reply { card, way, allowed } => self.reply(card, way, allowed),
            Step::Choose(index) => self.choose(index),
            Step::Deliver => self.deliver(),
            Step::Repeat(index) if !self.delivered.is_empty() => {
                stage.hear(index.get(&self.delivered).clone())
            }
            Step::Pass(seconds) => stage.pass(Duration::from_secs(seconds)),
            Step::Restart => stage.restart(),
            Step::Withdraw(_) | Step::Repeat(_) => {}
        }
    }

    fn pick(&self, index: Index, fits: fn(&Subject) -> bool) -> Option<Shown> {
        let posts: Vec<_> = self.stage.chat.iter().filter(|shown| fits(&shown.job.subject)).collect();
        (!posts.is_empty()).then(|| (*index.get(&posts)).clone())
    }

    fn reply(&mut self, card: Index, way: Way, allowed: bool) {
        let Some(shown) = self.pick(card, |subject| matches!(subject, Subject::Question(_))) else { return };
        let question = self.stage.question(shown.job.message.id);
        // The routing table promises to place bare text only for a question that is still waiting.
        if way == Way::Bare && question.state != State::Waiting {
            return;
        }
        let text = match (way, question.form.mode) {
            (Way::Tap, _) => question.form.choices[0].label.clone(),
            (_, Mode::Approval) => "yes".into(),
            _ => format!("text {} for {}", self.undelivered.len() + self.delivered.len(), question.message),
        };
        let mut heard = match way {
            Way::Tap => self.stage.tap(&shown, 0),
            Way::Quote => {
                self.stage.write(&text, Context::Quote { post: shown.post, code: Some(question.code) })
            }
            Way::Code => self.stage.write(&format!("#{} {text}", question.code), Context::Bare),
            Way::Bare => self.stage.write(&text, Context::Bare),
        };
        heard.allowed = allowed;
        let is_explicit = allowed && way != Way::Bare;
        match question.form.mode {
            Mode::Approval => self.granted.extend(is_explicit.then_some(question.message)),
            _ => self.meant.extend(allowed.then_some((text, question.message))),
        }
        self.undelivered.push_back((heard, is_explicit.then_some(question.message)));
    }

    fn choose(&mut self, index: Index) {
        let Some(shown) = self.pick(index, |subject| matches!(subject, Subject::Chooser(_))) else { return };
        let Subject::Chooser(chooser) = &shown.job.subject else { return };
        let meant = self.meant.get(&chooser.held.text).copied();
        let is_meant =
            |option: &Target| matches!(option, Target::Question { message, .. } if Some(*message) == meant);
        if let Some(option) = chooser.options.iter().position(is_meant) {
            self.undelivered.push_back((self.stage.tap(&shown, option), None));
        }
    }

    fn deliver(&mut self) {
        let Some((heard, answers)) = self.undelivered.pop_front() else { return };
        let answers = answers.filter(|&message| self.stage.question(message).is_open());
        self.stage.hear(heard.clone());
        self.delivered.push(heard);
        if let Some(message) = answers {
            assert!(
                matches!(self.stage.question(message).outcome(), Some(Outcome::Answered(_))),
                "an answer was lost"
            );
        }
    }

    fn check(&mut self) {
        for &(message, _) in &self.asked {
            let question = self.stage.question(message);
            let Some(Outcome::Answered(answer)) = question.outcome() else {
                assert!(!self.answers.contains_key(&message), "an answer was undone");
                continue;
            };
            let text = &answer.reply.text;
            match question.form.mode {
                Mode::Approval => {
                    assert!(
                        answer.granted == Some(true) && self.granted.contains(&message),
                        "{text:?} decided an approval"
                    )
                }
                _ => assert_eq!(self.meant.get(text), Some(&message), "{text:?} went astray"),
            }
            assert_eq!(self.answers.entry(message).or_insert(text.clone()), text, "an answer changed");
        }
    }

    /// No call has collected anything, so each answer must lie once in its own agent's inbox.
    fn check_inboxes(&mut self) {
        self.stage.pass(minutes(1));
        for agent in AGENTS {
            let items = self.stage.inbox(agent).into_iter();
            let mut found: Vec<_> = items
                .filter(|item| matches!(item.about, About::Answer { .. }))
                .map(|item| item.reply.text)
                .collect();
            let own = self
                .asked
                .iter()
                .filter(|(message, asker)| *asker == agent && !self.granted.contains(message));
            let mut expected: Vec<_> =
                own.filter_map(|(message, _)| self.answers.get(message).cloned()).collect();
            found.sort();
            expected.sort();
            assert_eq!(found, expected);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, cases: 150, ..Default::default() })]

    #[test]
    fn every_answer_is_the_one_that_was_meant(steps in proptest::collection::vec(step(), 20..90)) {
        let mut world = World {
            stage: Stage::new(),
            asked: Vec::new(),
            undelivered: VecDeque::new(),
            delivered: Vec::new(),
            meant: HashMap::new(),
            granted: Vec::new(),
            answers: HashMap::new(),
        };
        for step in steps {
            world.take(step);
            world.check();
        }
        world.check_inboxes();
    }
}
