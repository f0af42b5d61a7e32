//! Claude Code's questions and plans. Each arrives as a permission request for a special tool, and
//! goes ahead only if the decision gives the tool's input back.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::client::views::reply_text;
use crate::domain::form::{self, Effect, Form, Mode};
use crate::domain::grant::GrantOffer;
use crate::domain::ids::Digest;
use crate::domain::message::Content;
use crate::domain::text::Text;
use crate::hosts::hook::request::{Fingerprint, Outline};
use crate::hosts::hook::{Decision, Event, Field, Hook, Prompt, Result, Verdict, decide};

pub const UNANSWERED: &str = "(No answer: the user did not reply to this question in time.)";
/// The modes that a plan can start in: each one's name, its choice, and what it lets run unasked.
const PLAN_MODES: [(&str, &str, &str); 2] = [
    ("auto", "Approve in auto mode", "whatever auto mode allows"),
    ("acceptEdits", "Approve, accept edits", "edits and file commands in the project"),
];

/// The input of the tool by which the model asks the person questions.
pub struct Questions(pub Value);

/// The input of the tool by which the model asks to start on its plan.
pub struct Plan(pub Value);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub question: String,
    #[serde(default)]
    multi_select: bool,
    #[serde(default)]
    options: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    label: String,
    #[serde(default)]
    description: String,
}

impl Questions {
    pub const TOOL: &str = "AskUserQuestion";

    /// By the time that the tool has run, Claude Code has added the answers to its input.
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
    /// Claude Code takes all the answers together. If time runs out partway, it gets those that were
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
        let described = self.options.iter().filter(|choice| !choice.description.is_empty());
        let details: String =
            described.map(|choice| format!("\n- **{}**: {}", choice.label, choice.description)).collect();
        let text = Text::markdown(format!("{}\n{details}", self.question));
        Field {
            content: Content { title: Some(title), ..Content::new(text) },
            form: Form::new(
                self.options.iter().map(|choice| choice.label.clone()).collect(),
                self.multi_select,
            ),
            request: None,
        }
    }
}

impl Plan {
    pub const TOOL: &str = "ExitPlanMode";

    pub fn ran() -> Event {
        Event::ToolRan { call: Self::outline(), has_failed: false, answers: Vec::new() }
    }

    /// No part of this tool's input is the same before and after the call.
    pub fn outline() -> Outline {
        let fingerprint = Fingerprint { tool: Self::TOOL.into(), stable_input: Value::Null };
        Outline { fingerprint, command: None, subject: String::new() }
    }

    /// A task stays in the mode that asks.
    fn form(hook: &Hook) -> Form {
        let modes = PLAN_MODES.map(|(mode, label, covers)| {
            let offer = GrantOffer { key: Digest::of(&mode), covers: covers.into(), is_final: true };
            form::Choice::new(label, Effect::Grant(offer))
        });
        let choices = [form::Choice::new("Approve", Effect::Allow)]
            .into_iter()
            .chain(modes.into_iter().filter(|_| !hook.is_task()));
        Form {
            mode: Mode::Approval,
            choices: choices.chain([form::Choice::new("Keep planning", Effect::Refuse)]).collect(),
        }
    }
}

#[async_trait(?Send)]
impl Prompt for Plan {
    async fn relay(&self, hook: &Hook) -> Result<Option<Decision>> {
        let details = self.0["plan"].as_str().map(Text::markdown);
        let body = Text::plain(match details {
            Some(_) => "It wants to start on this plan.",
            None => "It has a plan, which only the desk shows, and wants to start on it.",
        });
        let content = Content { title: Some("plan".into()), details, ..Content::new(body) };
        let field = Field { content, form: Self::form(hook), request: None };
        let answer = match hook.ask(&Self::outline().fingerprint, vec![field]).await? {
            Verdict::Answered(mut answers) => answers.remove(0),
            unanswered => return Ok(unanswered.stop()),
        };
        let mode = PLAN_MODES.iter().find(|(_, label, _)| answer.picked == [*label]);
        let permissions =
            mode.map(|(mode, ..)| json!([{ "type": "setMode", "mode": mode, "destination": "session" }]));
        Ok(Some(decide(&answer, Some(self.0.clone()), permissions)))
    }
}
