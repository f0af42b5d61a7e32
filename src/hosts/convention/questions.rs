//! The questions that a model puts to the person through a tool of its host's. They arrive as a permission
//! request for that tool, and the decision gives the tool's input back with the answers.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::client::views::reply_text;
use crate::domain::form::Form;
use crate::domain::message::Content;
use crate::domain::text::Text;
use crate::hosts::hook::request::{Fingerprint, Outline};
use crate::hosts::hook::{Decision, Event, Field, Hook, Prompt, Result, Verdict};

pub const UNANSWERED: &str = "(No answer: the user did not reply to this question in time.)";

/// The input of the tool by which the model asks the person questions.
pub struct Questions(pub Value);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    #[serde(alias = "title")]
    question: String,
    #[serde(default, alias = "multiple")]
    multi_select: bool,
    #[serde(default)]
    options: Vec<Choice>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Choice {
    Bare(String),
    Described {
        label: String,
        #[serde(default)]
        description: String,
    },
}

impl Choice {
    fn label_and_description(&self) -> (&str, &str) {
        match self {
            Self::Bare(label) => (label, ""),
            Self::Described { label, description } => (label, description),
        }
    }
}

impl Questions {
    pub const TOOL: &str = "AskUserQuestion";

    /// By the time that the tool has run, the host has added the answers to its input.
    pub fn ran(&self) -> Event {
        let answers = self.0["answers"].as_object().into_iter().flat_map(Map::values);
        let answers = answers.filter_map(Value::as_str).map(str::to_owned).collect();
        Event::ToolRan { call: self.outline(), has_failed: false, answers }
    }

    pub fn outline(&self) -> Outline {
        let questions = &self.0["questions"];
        let fingerprint = Fingerprint { tool: Self::TOOL.into(), stable_input: questions.clone() };
        Outline {
            fingerprint,
            command: None,
            subject: questions[0]["question"].as_str().unwrap_or_default().into(),
        }
    }
}

#[async_trait(?Send)]
impl Prompt for Questions {
    /// The host takes all the answers together. If time runs out partway, it gets those that were
    /// given, and is told that the rest were not.
    async fn relay(&self, hook: &Hook) -> Result<Option<Decision>> {
        let questions = Vec::<Question>::deserialize(&self.0["questions"]).unwrap_or_default();
        let fields = (1..).zip(&questions).map(|(number, question)| question.field(number, questions.len()));
        let given = match hook.ask(&self.outline().fingerprint, fields.collect()).await? {
            Verdict::Answered(given) => given,
            unanswered => return Ok(unanswered.stop()),
        };
        let texts = given.iter().map(|answer| reply_text(&answer.reply, &hook.home));
        let texts = texts.chain(std::iter::repeat(UNANSWERED.to_owned()));
        let mut input = self.0.clone();
        input["answers"] = questions.into_iter().map(|question| question.question).zip(texts).collect();
        Ok(Some(Decision::Allow { input: Some(input), permissions: None }))
    }
}

impl Question {
    pub fn field(&self, number: usize, count: usize) -> Field {
        let title = if count == 1 { "question".into() } else { format!("question {number} of {count}") };
        let options = self.options.iter().map(Choice::label_and_description);
        let described = options.clone().filter(|(_, description)| !description.is_empty());
        let details: String =
            described.map(|(label, description)| format!("\n- **{label}**: {description}")).collect();
        let text = Text::markdown(format!("{}\n{details}", self.question));
        Field {
            content: Content { title: Some(title), ..Content::new(text) },
            form: Form::new(options.map(|(label, _)| label.into()).collect(), self.multi_select),
            request: None,
        }
    }
}
