//! Claude Code's questions and plans. Each arrives as a permission request for a special tool, and
//! goes ahead only if the decision gives the tool's input back.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::domain::message::Content;
use crate::domain::question::{Form, Mode};
use crate::domain::text::Text;
use crate::hosts::hook::request::Fingerprint;
use crate::hosts::hook::{Decision, Event, Hook, Prompt, Result, decide};

/// The input of the tool by which the model asks the person questions.
pub struct Questions(pub Value);

/// The input of the tool by which the model asks to start on its plan.
pub struct Plan(pub Value);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Question {
    question: String,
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
        Event::ToolRan { call: self.fingerprint(), answers }
    }

    fn fingerprint(&self) -> Fingerprint {
        Fingerprint { tool: Self::TOOL.into(), stable_input: self.0["questions"].clone() }
    }
}

#[async_trait(?Send)]
impl Prompt for Questions {
    /// Asks one question at a time. Claude Code takes all the answers together, so there is no
    /// decision unless every question is answered.
    async fn relay(&self, hook: &Hook) -> Result<Option<Decision>> {
        let questions = Vec::<Question>::deserialize(&self.0["questions"]).unwrap_or_default();
        let mut answers = Map::new();
        for (number, question) in (1..).zip(&questions) {
            let title = if questions.len() == 1 {
                "question".into()
            } else {
                format!("question {number} of {}", questions.len())
            };
            let described = question.options.iter().filter(|choice| !choice.description.is_empty());
            let details: String =
                described.map(|choice| format!("\n- **{}**: {}", choice.label, choice.description)).collect();
            let form = Form::new(
                question.options.iter().map(|choice| choice.label.clone()).collect(),
                question.multi_select,
            );
            let text = Text::markdown(format!("{}\n{details}", question.question));
            let content = Content { title: Some(title), ..Content::new(text) };
            let Some(answer) = hook.ask(&self.fingerprint(), content, form, number > 1).await? else {
                return Ok(None);
            };
            answers.insert(
                question.question.clone(),
                crate::client::views::reply_text(&answer.reply, &hook.home).into(),
            );
        }
        let mut input = self.0.clone();
        let answered = input
            .as_object_mut()
            .filter(|_| !answers.is_empty())
            .map(|input| input.insert("answers".into(), answers.into()));
        Ok(answered.map(|_| Decision::Allow { input: Some(input) }))
    }
}

impl Plan {
    pub const TOOL: &str = "ExitPlanMode";

    pub fn ran() -> Event {
        Event::ToolRan { call: Self::fingerprint(), answers: Vec::new() }
    }

    /// No part of this tool's input is the same before and after the call.
    fn fingerprint() -> Fingerprint {
        Fingerprint { tool: Self::TOOL.into(), stable_input: Value::Null }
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
        let form = Form { mode: Mode::Approval, choices: vec!["Approve".into(), "Keep planning".into()] };
        let answer = hook.ask(&Self::fingerprint(), content, form, false).await?;
        Ok(answer.map(|answer| decide(&answer, Some(self.0.clone()))))
    }
}
