//! The questions that Codex's model puts to the person.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::client::views::reply_text;
use crate::hosts::convention::{self, Question, ToolCall, UNANSWERED};
use crate::hosts::hook::{Decision, Hook, Prompt, Result, Verdict};

pub struct Questions {
    call: ToolCall,
    /// Puts the answers into the form that Codex takes here.
    wrap: fn(&[(&Value, String)]) -> Value,
}

impl Questions {
    /// A hook can answer only by refusing the call. The model is given the reason.
    pub fn in_hook(call: ToolCall) -> Self {
        let wrap = |answers: &[(&Value, String)]| {
            let lines: String =
                answers.iter().map(|(asked, answer)| format!("\n“{}”: {answer}", text_of(asked))).collect();
            convention::refusal_because(&format!(
                "The user has answered from their phone, so no dialog is needed.{lines}\n"
            ))
        };
        Self { call, wrap }
    }

    pub fn in_task(input: Value) -> Self {
        let wrap = |answers: &[(&Value, String)]| {
            let by_id = answers.iter().map(|(asked, answer)| {
                (asked["id"].as_str().unwrap_or_default(), json!({ "answers": [answer] }))
            });
            json!({ "answers": by_id.collect::<Value>() })
        };
        Self { call: ToolCall::new(super::QUESTION_TOOL, input), wrap }
    }
}

fn text_of(question: &Value) -> &str {
    question["question"].as_str().or(question["title"].as_str()).unwrap_or_default()
}

#[async_trait(?Send)]
impl Prompt for Questions {
    async fn relay(&self, hook: &Hook) -> Result<Option<Decision>> {
        let asked: Vec<_> = self.call.input["questions"].as_array().into_iter().flatten().collect();
        // A secret is not for a chat. That, or a question in an unknown form, leaves them all to the desk.
        let field = |(number, question): (usize, &&Value)| {
            let question = Question::deserialize(*question).ok().filter(|_| question["isSecret"] != true)?;
            Some(question.field(number, asked.len()))
        };
        let fields = (1..).zip(&asked).map(field).collect::<Option<_>>().unwrap_or_default();
        let texts: Vec<_> = asked.iter().map(|question| text_of(question)).collect();
        let (call, waiting) = (
            self.call.outline().fingerprint,
            format!("It has a question for you.\n\n{}", texts.join("\n\n")),
        );
        let given = match hook.ask_or_announce(&call, fields, &waiting).await? {
            Verdict::Answered(given) => given,
            // The turn is being interrupted, and no form of refusal would add to that.
            _ => return Ok(None),
        };
        hook.note_taken(&call, &given).await;
        let answers = given
            .iter()
            .map(|answer| reply_text(&answer.reply, &hook.home))
            .chain(std::iter::repeat(UNANSWERED.into()));
        Ok(Some(Decision::Answer((self.wrap)(&asked.into_iter().zip(answers).collect::<Vec<_>>()))))
    }
}
