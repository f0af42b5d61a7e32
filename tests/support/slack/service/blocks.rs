//! The part of Block Kit that farhail uses, with the fields and limits in `@slack/types`.

use std::collections::HashSet;

use serde_json::Value;

use super::Params;
use super::methods::Refusal;

/// Slack does not document this limit; its SDK's issue tracker puts it near here.
const MOST_CHARACTERS: usize = 13_200;

type Check = Result<(), String>;

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub fn unescape(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

pub fn parse(source: &str) -> Result<Value, Refusal> {
    let blocks: Vec<Value> =
        serde_json::from_str(source).map_err(|why| Refusal::mistake("invalid_blocks_format", why))?;
    let count = ensure(blocks.len() <= 50, "more than 50 blocks");
    count.and(blocks.iter().try_for_each(block)).map_err(|why| Refusal::mistake("invalid_blocks", why))?;
    let blocks = Value::from(blocks);
    match characters(&blocks) {
        ..=MOST_CHARACTERS => Ok(blocks),
        count => Err(Refusal::mistake("msg_blocks_too_long", count)),
    }
}

/// The users whom a message's rich text mentions.
pub fn mentioned(message: &Value) -> impl Iterator<Item = &str> {
    let parts = items(&message["blocks"]).iter().flat_map(|block| items(&block["elements"]));
    parts.flat_map(|part| items(&part["elements"])).filter_map(|run| run["user_id"].as_str())
}

/// Whether a message's plain text would notify anybody but those whom its rich text mentions.
pub fn has_stray_mention(message: &Value, params: &Params) -> bool {
    let text = message["text"].as_str().unwrap().to_owned();
    let text = mentioned(message).fold(text, |text, user| text.replace(&format!("<@{user}>"), ""));
    let is = |name, values: &[&str]| params.get(name).is_some_and(|it| values.contains(&it.as_str()));
    let links_names = is("link_names", &["true", "1"]) || is("parse", &["full"]);
    text.contains("<!") || text.contains("<@") || (links_names && text.contains('@'))
}

fn characters(value: &Value) -> usize {
    match value {
        Value::Array(list) => list.iter().map(characters).sum(),
        Value::Object(_) => characters(&value["text"]) + characters(&value["elements"]),
        Value::String(text) => text.chars().count(),
        _ => 0,
    }
}

fn ensure(holds: bool, why: impl ToString) -> Check {
    if holds { Ok(()) } else { Err(why.to_string()) }
}

/// Checks an object's type, and that it has no other fields than these.
fn shape(value: &Value, kind: &str, fields: &[&str]) -> Check {
    ensure(value["type"] == kind, format!("expected {kind}: {value}"))?;
    let mut names = value.as_object().unwrap().keys();
    ensure(names.all(|it| it == "type" || fields.contains(&it.as_str())), format!("unknown field: {value}"))
}

fn string(value: &Value, field: &str, most: usize) -> Check {
    let length = value[field].as_str().map_or(0, |it| it.chars().count());
    ensure((1..=most).contains(&length), format!("{field} must have 1 to {most} characters: {value}"))
}

fn optional_string(value: &Value, field: &str, most: usize) -> Check {
    value.get(field).map_or(Ok(()), |_| string(value, field, most))
}

fn elements(value: &Value, check: fn(&Value) -> Check) -> Check {
    ensure(!items(&value["elements"]).is_empty(), format!("no elements: {value}"))?;
    items(&value["elements"]).iter().try_for_each(check)
}

fn block(block: &Value) -> Check {
    optional_string(block, "block_id", 255)?;
    if block["type"] != "actions" {
        shape(block, "rich_text", &["block_id", "elements"])?;
        return elements(block, part);
    }
    shape(block, "actions", &["block_id", "elements"])?;
    let buttons = items(&block["elements"]);
    ensure(buttons.len() <= 25, "more than 25 buttons")?;
    let mut seen = HashSet::new();
    let mut ids = buttons.iter().filter_map(|it| it["action_id"].as_str());
    ensure(ids.all(|id| seen.insert(id)), "an action_id is repeated")?;
    elements(block, button)
}

fn button(button: &Value) -> Check {
    shape(button, "button", &["text", "action_id", "value", "style", "url"])?;
    shape(&button["text"], "plain_text", &["text", "emoji"])?;
    string(&button["text"], "text", 75)?;
    optional_string(button, "action_id", 255)?;
    optional_string(button, "value", 2000)?;
    optional_string(button, "url", 3000)?;
    ensure(button.get("style").is_none_or(|it| it == "primary" || it == "danger"), "unknown button style")
}

fn part(part: &Value) -> Check {
    shape(part, "rich_text_preformatted", &["elements", "border", "language"])
        .or_else(|_| shape(part, "rich_text_quote", &["elements", "border"]))
        .or_else(|_| shape(part, "rich_text_section", &["elements"]))?;
    elements(part, run)
}

fn run(run: &Value) -> Check {
    if run["type"] == "link" {
        shape(run, "link", &["url", "text", "style", "unsafe"])?;
        string(run, "url", 3000)?;
    } else if run["type"] == "user" {
        shape(run, "user", &["user_id", "style"])?;
        ensure(run["user_id"].as_str().is_some_and(|id| id.starts_with(['U', 'W'])), "not a user's id")?;
    } else {
        shape(run, "text", &["text", "style"])?;
        string(run, "text", usize::MAX)?;
    }
    let known = |(name, on): (&String, &Value)| {
        on.is_boolean() && ["bold", "code", "italic", "strike", "underline"].contains(&name.as_str())
    };
    let valid = |style: &Value| style.as_object().is_some_and(|it| it.iter().all(known));
    ensure(run.get("style").is_none_or(valid), format!("bad style: {run}"))
}
