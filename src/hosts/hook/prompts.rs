//! Claude Code's own questions, and its plans.

use serde::Deserialize;
use serde_json::Map;

use super::permission::decide;
use super::request::Request;
use super::wire::Decision;
use super::{Hook, Result};
use crate::domain::message::Content;
use crate::domain::question::{Form, Mode};
use crate::domain::text::Text;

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

impl Hook {
    /// One at a time, and all or nothing: the host takes them as one answer.
    pub(super) async fn questions(&self, request: &Request) -> Result<Option<Decision>> {
        let questions = Vec::<Question>::deserialize(&request.input["questions"]).unwrap_or_default();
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
            let Some(answer) = self.ask(request, content, form, number > 1).await? else {
                return Ok(None);
            };
            answers.insert(
                question.question.clone(),
                crate::client::views::reply_text(&answer.reply, &self.home).into(),
            );
        }
        let mut input = request.input.clone();
        let answered = input
            .as_object_mut()
            .filter(|_| !answers.is_empty())
            .map(|input| input.insert("answers".into(), answers.into()));
        Ok(answered.map(|_| Decision::Allow { input: Some(input) }))
    }

    pub(super) async fn plan(&self, request: &Request) -> Result<Option<Decision>> {
        let details = request.input["plan"].as_str().map(Text::markdown);
        let body = Text::plain(match details {
            Some(_) => "It wants to start on this plan.",
            None => "It has a plan, which only the desk shows, and wants to start on it.",
        });
        let content = Content { title: Some("plan".into()), details, ..Content::new(body) };
        let form = Form { mode: Mode::Approval, choices: vec!["Approve".into(), "Keep planning".into()] };
        let answer = self.ask(request, content, form, false).await?;
        Ok(answer.map(|answer| decide(&answer, Some(request.input.clone()))))
    }
}
