//! All that is random in a soak, drawn from one seed, and how far the run has come.

use std::collections::HashMap;
use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::{DEADLINE, Watched};

pub struct Script {
    pub questions: usize,
    /// After this long, an answer counts as lost.
    pub patience: Duration,
    /// The mean number of answers between two faults of the hub, or of one service.
    calm: usize,
    seed: u64,
    answers: Watched<usize>,
    /// The code of each question that a phone has shown, by its text.
    codes: Watched<HashMap<String, String>>,
}

/// What becomes of one question.
#[derive(Debug)]
pub struct Plan {
    pub question: String,
    /// No other question has any of these.
    pub choices: [String; 3],
    pub answer: String,
    /// Picks the one service on which it is answered.
    pub seat: usize,
    pub is_typed: bool,
    pub death: Option<Death>,
}

/// The moment at which the front that asked is killed.
#[derive(Clone, Copy, Debug)]
pub enum Death {
    OnceShown,
    OnceAnswered,
}

impl Script {
    pub fn from_environment() -> Self {
        let (questions, calm) = match env::var("FARHAIL_SOAK").as_deref() {
            Ok("long") => (10_000, 150),
            Ok(other) => panic!("FARHAIL_SOAK is {other:?}, and can only be \"long\""),
            Err(_) => (300, 20),
        };
        let seed = env::var("FARHAIL_SOAK_SEED").map_or(1, |it| it.parse().unwrap());
        eprintln!("FARHAIL_SOAK_SEED={seed}");
        Self {
            questions,
            patience: DEADLINE * 4,
            calm,
            seed,
            answers: Watched::default(),
            codes: Watched::default(),
        }
    }

    /// Fewer questions, for a service that takes one request in five seconds while twenty agents wait.
    pub fn for_a_slow_service(self) -> Self {
        Self { questions: (self.questions / 3).min(300), patience: DEADLINE * 20, calm: 20, ..self }
    }

    /// Each purpose has dice of its own, so that the order of events does not change the throws.
    pub fn dice(&self, purpose: &str) -> StdRng {
        let mut hasher = DefaultHasher::new();
        (self.seed, purpose).hash(&mut hasher);
        StdRng::seed_from_u64(hasher.finish())
    }

    pub fn plan(&self, name: &str) -> Plan {
        let mut dice = self.dice(name);
        let choices = ["red", "green", "blue"].map(|colour| format!("{colour} {name}"));
        Plan {
            question: format!("Colour of {name}?"),
            answer: choices[dice.random_range(0..choices.len())].clone(),
            choices,
            seat: dice.random::<u16>().into(),
            is_typed: dice.random_ratio(1, 4),
            death: [Death::OnceShown, Death::OnceAnswered].get(dice.random_range(0..12)).copied(),
        }
    }

    /// The plan of the question on a card.
    pub fn plan_in(&self, text: &str) -> Option<Plan> {
        Some(self.plan(text.split_once("Colour of ")?.1.split_once('?')?.0))
    }

    /// A card may come twice after a crash, but never as a second question.
    pub fn note_card(&self, question: &str, code: &str) {
        let known = self.codes.update(|codes| codes.insert(question.into(), code.into()));
        assert!(known.is_none_or(|known| known == code), "{question} was asked twice");
    }

    pub async fn shown(&self, question: &str) {
        self.codes.when(|codes| codes.contains_key(question).then_some(())).await;
    }

    pub fn note_answer(&self) {
        self.answers.update(|count| *count += 1);
    }

    /// Faults are paced by progress, so that a slow machine meets no more of them than a fast one.
    pub async fn calm_passes(&self, dice: &mut StdRng) {
        let goal = self.answers.read(|now| now + dice.random_range(1..self.calm * 2));
        self.answers.when(|&now| (now >= goal).then_some(())).await;
    }
}
