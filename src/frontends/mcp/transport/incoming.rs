//! Reads one JSON-RPC message for any transport, so that every request gets a response.

use regex_lite::Regex;
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::domain::text::json;

pub struct Incoming {
    pub message: ClientJsonRpcMessage,
    /// The same message as JSON, for a transport that does its own parsing.
    pub json: Value,
}

/// The response to input that is not a valid message.
pub struct Rejection {
    /// A JSON-RPC error, or one for each request of a batch.
    pub response: Value,
    /// This is false for a notification or a response, because JSON-RPC forbids answering those.
    pub is_awaited: bool,
}

pub fn parse(bytes: &[u8]) -> Result<Incoming, Rejection> {
    let text = json::mend(bytes);
    let mut json: Value = serde_json::from_str(&text).map_err(|error| {
        Rejection::of(find_id(&text), ErrorData::parse_error(format!("That is not JSON: {error}."), None))
    })?;
    if let Value::Array(batch) = &json {
        return Err(Rejection::of_batch(batch));
    }
    // Some hosts pass on the arguments as the model wrote them, as JSON text.
    if let Some(arguments) = json.pointer_mut("/params/arguments")
        && let Some(Ok(object @ Value::Object(_))) = arguments.as_str().map(serde_json::from_str)
    {
        *arguments = object;
    }
    let has = |key| json.get(key).is_some();
    match ClientJsonRpcMessage::deserialize(&json) {
        // rmcp parses a request whose id has the wrong type as a notification, which would get no response.
        Ok(message) if !(has("id") && matches!(message, JsonRpcMessage::Notification(_))) => {
            Ok(Incoming { message, json })
        }
        _ => {
            let reason = "A request is an object with \"jsonrpc\": \"2.0\", an id that is text or a whole \
                number, a method, and params as an object.";
            let is_request = if has("method") { has("id") } else { !has("result") && !has("error") };
            let rejection = Rejection::of(json.get("id").cloned(), ErrorData::invalid_request(reason, None));
            Err(Rejection { is_awaited: is_request, ..rejection })
        }
    }
}

impl Rejection {
    /// `ends` is the start of the message joined to its end.
    pub fn too_long(ends: &[u8], limit: usize) -> Self {
        let reason = format!("The message is over the limit of {} MB. Attach a file instead.", limit >> 20);
        Self::of(find_id(&json::mend(ends)), ErrorData::invalid_request(reason, None))
    }

    fn of(id: Option<Value>, error: ErrorData) -> Self {
        let id = id.filter(|id| id.is_string() || id.is_number());
        Self { response: json!({ "jsonrpc": "2.0", "id": id, "error": error }), is_awaited: true }
    }

    fn of_batch(batch: &[Value]) -> Self {
        let refuse =
            |id| Self::of(id, ErrorData::invalid_request("Send one message at a time, not a batch.", None));
        let ids = batch.iter().filter_map(|message| message.get("id").cloned());
        let responses: Vec<_> = ids.map(|id| refuse(Some(id)).response).collect();
        if responses.is_empty() {
            refuse(None)
        } else {
            Self { response: responses.into(), is_awaited: true }
        }
    }
}

/// Finds the id of a request that cannot be parsed. Clients write it either before or after `params`.
fn find_id(text: &str) -> Option<Value> {
    let (id, other) = (r#""id"\s*:\s*(-?\d+|"[^"]*")\s*"#, r#""(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*"#);
    let first = format!(r"^\s*\{{\s*(?:{other},\s*)*{id}[,}}]");
    let last = format!(r"{id}(?:,\s*{other})*\}}\s*$");
    // Search only the last kilobyte, because the regex is slow and the id is always near an end.
    let tail = (text.len().saturating_sub(1024)..text.len()).find_map(|at| text.get(at..))?;
    [(first, text), (last, tail)].into_iter().find_map(|(pattern, text)| {
        serde_json::from_str(Regex::new(&pattern).ok()?.captures(text)?.get(1)?.as_str()).ok()
    })
}
