//! The Agent Client Protocol, in which most hosts can be run.

mod calls;

use std::collections::HashMap;

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{
    CancelNotification, ContentBlock, Error, ErrorCode, ImageContent, InitializeRequest, InitializeResponse,
    LoadSessionRequest, LoadSessionResponse, NewSessionRequest, NewSessionResponse, PermissionOptionKind,
    PromptRequest, PromptResponse, RequestPermissionOutcome, RequestPermissionRequest,
    RequestPermissionResponse, SelectedPermissionOutcome, SessionModeState, SessionNotification,
    SessionUpdate, SetSessionModeRequest, StopReason, TextContent, ToolCallId, ToolCallUpdate,
};
use anyhow::{anyhow, bail, ensure};
use serde_json::{Value, from_value, json};

use self::calls::Call;
use super::dialect::{Dialect, Keeping, Opening, Requests, Step, images, inert, refuse_unknown, response};
use crate::domain::activity::TurnEnd;
use crate::hosts::hook::{Decision, Ending, UserMessage};

/// A mode whose id has one of these in it runs tools without asking.
const UNASKING_MODES: [&str; 6] = ["yolo", "bypass", "auto", "accept", "allow", "full"];

pub struct Acp {
    opening: Opening,
    requests: Requests<Purpose>,
    session: String,
    can_load: bool,
    takes_images: bool,
    calls: HashMap<ToolCallId, Call>,
    /// What the agent has said since its latest tool call.
    said: String,
    /// The protocol has no room for the reason of a refusal, so it follows as a prompt.
    reasons: std::rc::Rc<std::cell::RefCell<Vec<String>>>,
}

enum Purpose {
    Initialize,
    New,
    Load,
    SetMode,
    Prompt,
}

impl Acp {
    pub fn boxed(opening: Opening) -> Box<dyn Dialect> {
        let (requests, calls, reasons) = Default::default();
        let session = opening.conversation.clone().unwrap_or_default();
        Box::new(Self {
            opening,
            requests,
            session,
            can_load: false,
            takes_images: false,
            calls,
            said: String::new(),
            reasons,
        })
    }

    fn follow_up(&mut self, purpose: Purpose, result: Value) -> anyhow::Result<Step> {
        Ok(match purpose {
            Purpose::Initialize => {
                let InitializeResponse { protocol_version, agent_capabilities: can, .. } =
                    from_value(result)?;
                ensure!(
                    protocol_version == ProtocolVersion::V1,
                    "it speaks another version of the Agent Client Protocol"
                );
                (self.can_load, self.takes_images) = (can.load_session, can.prompt_capabilities.image);
                let folder = &self.opening.folder;
                Step::Send(match self.opening.conversation.clone() {
                    None => self.requests.make(Purpose::New, "session/new", NewSessionRequest::new(folder)),
                    Some(_) if !self.can_load => bail!("it cannot resume a session"),
                    Some(id) => {
                        self.requests.make(Purpose::Load, "session/load", LoadSessionRequest::new(id, folder))
                    }
                })
            }
            Purpose::New => {
                let NewSessionResponse { session_id, modes, .. } = from_value(result)?;
                self.session = session_id.to_string();
                self.ensure_prompts(modes)?
            }
            Purpose::Load => self
                .ensure_prompts(from_value::<Option<LoadSessionResponse>>(result)?.and_then(|it| it.modes))?,
            Purpose::SetMode => self.opened(),
            Purpose::Prompt => {
                let (PromptResponse { stop_reason, .. }, reasons) =
                    (from_value(result)?, self.reasons.take());
                Step::Ended(match stop_reason {
                    StopReason::Cancelled => Ending::new(TurnEnd::Aborted, ""),
                    _ if !reasons.is_empty() => {
                        return Ok(Step::Send(self.prompt(&reasons.join("\n").into())));
                    }
                    // This is how Copilot reports a failure of the model's API.
                    StopReason::EndTurn if self.said.starts_with("Error: ") => {
                        Ending::new(TurnEnd::Failed, self.said.trim())
                    }
                    StopReason::EndTurn => Ending::new(TurnEnd::Finished, self.said.trim()),
                    other => Ending::new(TurnEnd::Failed, format!("{} ({})", self.said.trim(), json!(other))),
                })
            }
        })
    }

    /// The person's settings may start a session in a mode that asks nothing, which a task must not run in.
    fn ensure_prompts(&mut self, modes: Option<SessionModeState>) -> anyhow::Result<Step> {
        let asks = |id: String| !UNASKING_MODES.iter().any(|word| id.to_lowercase().contains(word));
        let Some(modes) = modes.filter(|modes| !asks(modes.current_mode_id.to_string())) else {
            return Ok(self.opened());
        };
        let mut asking =
            modes.available_modes.into_iter().map(|mode| mode.id).filter(|id| asks(id.to_string()));
        let Some(mode) = asking.find(|id| !id.to_string().contains("plan")) else {
            bail!("it has no mode that asks for permission")
        };
        let request = SetSessionModeRequest::new(self.session.clone(), mode);
        Ok(Step::Send(self.requests.make(Purpose::SetMode, "session/set_mode", request)))
    }

    fn opened(&self) -> Step {
        let keeping = if self.can_load { Keeping::ForAWhile } else { Keeping::Always };
        Step::Opened { conversation: self.session.clone(), keeping }
    }

    fn take_update(&mut self, update: SessionUpdate) -> Vec<Step> {
        let update = match update {
            SessionUpdate::AgentMessageChunk(chunk) => {
                if let ContentBlock::Text(text) = chunk.content {
                    self.said += &text.text;
                }
                return Vec::new();
            }
            SessionUpdate::ToolCall(call) => call.into(),
            SessionUpdate::ToolCallUpdate(update) => update,
            _ => return Vec::new(),
        };
        let id = update.tool_call_id.clone();
        let call = self.update_call(update);
        let events = call.progress();
        if call.has_ended() {
            self.calls.remove(&id);
        }
        events.into_iter().map(Step::Tell).collect()
    }

    fn update_call(&mut self, ToolCallUpdate { tool_call_id: id, fields, .. }: ToolCallUpdate) -> &mut Call {
        let call = self.calls.entry(id.clone()).or_insert_with(|| {
            self.said.clear();
            Call::new(id)
        });
        call.update(fields);
        call
    }

    fn ask(
        &mut self,
        id: Value,
        RequestPermissionRequest { tool_call, options, .. }: RequestPermissionRequest,
    ) -> Vec<Step> {
        let reasons = self.reasons.clone();
        let answer = move |decision| {
            let answers = if let Decision::Allow { input: Some(input), .. } = &decision {
                calls::answers_by_number(input)
            } else {
                None
            };
            // An option that lasts is never picked, since the host may save it.
            let kind = match decision {
                Decision::Allow { .. } => Some(PermissionOptionKind::AllowOnce),
                Decision::Deny { reason } => {
                    reasons.borrow_mut().extend(reason.contains(": ").then_some(reason));
                    Some(PermissionOptionKind::RejectOnce)
                }
                Decision::Stop | Decision::Answer(_) => None,
            };
            let option = options.into_iter().find(|option| Some(option.kind) == kind);
            let outcome = option
                .map(|it| RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(it.option_id)));
            let mut result =
                json!(RequestPermissionResponse::new(outcome.unwrap_or(RequestPermissionOutcome::Cancelled)));
            if let Some(answers) = answers {
                result["answers"] = answers;
            }
            response(&id, result)
        };
        let folder = self.opening.folder.clone();
        let call = self.update_call(tool_call);
        let began = call.begin().map(Step::Tell);
        began
            .into_iter()
            .chain([Step::Ask { event: call.prompt(&folder), answer: Box::new(answer) }])
            .collect()
    }
}

impl Dialect for Acp {
    fn greeting(&mut self) -> Value {
        self.requests.make(Purpose::Initialize, "initialize", InitializeRequest::new(ProtocolVersion::V1))
    }

    fn prompt(&mut self, message: &UserMessage) -> Value {
        self.said.clear();
        self.calls.clear();
        let images = images(message)
            .filter(|_| self.takes_images)
            .map(|(kind, data)| ContentBlock::Image(ImageContent::new(data, kind)));
        let blocks =
            [ContentBlock::Text(TextContent::new(inert(&message.text)))].into_iter().chain(images).collect();
        self.requests.make(
            Purpose::Prompt,
            "session/prompt",
            PromptRequest::new(self.session.clone(), blocks),
        )
    }

    fn interrupt(&mut self) -> Value {
        self.reasons.take();
        json!({ "jsonrpc": "2.0", "method": "session/cancel", "params": CancelNotification::new(self.session.clone()) })
    }

    fn hear(&mut self, mut message: Value) -> anyhow::Result<Vec<Step>> {
        if let Some(purpose) = self.requests.answered_by(&message) {
            return Ok(vec![match (purpose, from_value::<Option<Error>>(message["error"].take())?) {
                (Purpose::Prompt, Some(error)) => Step::Ended(Ending::new(TurnEnd::Failed, describe(&error))),
                (_, Some(error)) => return Err(anyhow!(describe(&error))),
                (purpose, None) => self.follow_up(purpose, message["result"].take())?,
            }]);
        }
        let params = message["params"].take();
        Ok(match message["method"].as_str() {
            // An update of a kind that is newer than this farhail changes nothing that it follows.
            Some("session/update") => {
                from_value(params).map_or(Vec::new(), |it: SessionNotification| self.take_update(it.update))
            }
            Some("session/request_permission") => self.ask(message["id"].take(), from_value(params)?),
            _ => refuse_unknown(&message),
        })
    }
}

fn describe(error: &Error) -> String {
    let details = error.data.as_ref().and_then(|data| data.as_str().or(data["details"].as_str()));
    let details = details.map(|details| format!(" ({details})")).unwrap_or_default();
    match error.code {
        ErrorCode::AuthRequired => {
            format!("it is not logged in. Run it once at the desk. {}{details}", error.message)
        }
        _ => format!("{}{details}", error.message),
    }
}
