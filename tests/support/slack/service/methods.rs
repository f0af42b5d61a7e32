//! The Web API's methods. Their parameters are those in the types of `@slack/web-api`.

use serde_json::{Value, json};

use super::blocks::{self, items};
use super::{APP, BOT, BOT_ID, File, PEOPLE, Params, State, TEAM, UNJOINED, kind};

/// Longer text is cut or split by `chat.postMessage`, and refused by `chat.update`.
const MOST_TEXT: usize = 4000;
/// Slack may return fewer messages than were asked for. It allows some apps no more than this.
const PAGE: usize = 15;

pub struct Refusal {
    pub body: Value,
    /// Why, when a correct client would never have sent the request.
    pub mistake: Option<String>,
}

type Result<T = Value> = std::result::Result<T, Refusal>;

impl Refusal {
    pub fn new(error: &str) -> Self {
        Self { body: json!({"ok": false, "error": error}), mistake: None }
    }

    pub fn mistake(error: &str, why: impl ToString) -> Self {
        Self { mistake: Some(why.to_string()), ..Self::new(error) }
    }
}

pub fn call(state: &mut State, method: &str, params: &Params) -> Result {
    type Method = fn(&mut State, &Params) -> Result;
    let (run, scope, required, optional): (Method, _, _, _) = match method {
        "auth.test" => (identify, None, "", ""),
        "chat.postMessage" => (
            post,
            Some("chat:write"),
            "channel text",
            "blocks thread_ts reply_broadcast mrkdwn parse link_names unfurl_links unfurl_media",
        ),
        "chat.update" => (update, Some("chat:write"), "channel ts text", "blocks parse link_names"),
        "chat.delete" => (delete, Some("chat:write"), "channel ts", ""),
        "chat.postEphemeral" => {
            (whisper, Some("chat:write"), "channel user text", "blocks thread_ts parse link_names")
        }
        "users.info" => (user_info, Some("users:read"), "user", ""),
        "conversations.open" => (open, Some("im:write"), "users", "return_im"),
        "conversations.info" => (info, None, "channel", ""),
        "conversations.history" => (history, None, "channel", "oldest latest inclusive limit cursor"),
        "conversations.replies" => (replies, None, "channel ts", "oldest latest inclusive limit cursor"),
        "files.info" => (file_info, Some("files:read"), "file", ""),
        "files.getUploadURLExternal" => (begin_upload, Some("files:write"), "filename length", ""),
        "files.completeUploadExternal" => {
            (complete_upload, Some("files:write"), "files channel_id", "thread_ts initial_comment blocks")
        }
        _ => return Err(Refusal::mistake("unknown_method", method)),
    };
    let known = |name: &str| required.split(' ').chain(optional.split(' ')).any(|it| it == name);
    if let Some(name) = params.keys().find(|name| !known(name)) {
        return Err(Refusal::mistake("invalid_arguments", format!("unknown parameter {name}")));
    }
    if let Some(name) = required.split_whitespace().find(|it| params.get(*it).is_none_or(String::is_empty)) {
        return Err(Refusal::mistake("invalid_arguments", format!("no {name}")));
    }
    scope.map_or(Ok(()), |scope| need(state, scope))?;
    run(state, params)
}

fn need(state: &State, scope: &str) -> Result<()> {
    if state.scopes.iter().any(|it| it == scope) {
        return Ok(());
    }
    let mut refusal = Refusal::new("missing_scope");
    refusal.body["needed"] = json!(scope);
    refusal.body["provided"] = json!(state.scopes.join(","));
    Err(refusal)
}

/// Checks that the app is in a conversation, and returns the word that its scopes are named with.
fn joined(channel: &str) -> Result<&'static str> {
    match kind(channel) {
        None => Err(Refusal::new("channel_not_found")),
        Some(_) if channel == UNJOINED => Err(Refusal::new("not_in_channel")),
        Some((_, family)) => Ok(family),
    }
}

fn thread(params: &Params) -> Option<&str> {
    params.get("thread_ts").map(String::as_str)
}

fn identify(_: &mut State, _: &Params) -> Result {
    Ok(json!({
        "url": "https://orchard.slack.com/", "team": "Orchard", "team_id": TEAM,
        "user": BOT.name, "user_id": BOT.id, "bot_id": BOT_ID, "is_enterprise_install": false,
    }))
}

/// The app's message with this text and the blocks in `params`, once both are checked.
fn compose(state: &mut State, text: &str, params: &Params) -> Result {
    if text.chars().count() > MOST_TEXT {
        return Err(Refusal::mistake("msg_too_long", format!("{} characters", text.chars().count())));
    }
    let mut message = json!({"user": BOT.id, "bot_id": BOT_ID, "app_id": APP, "team": TEAM, "text": text});
    if let Some(blocks) = params.get("blocks") {
        message["blocks"] = blocks::parse(blocks)?;
    }
    if blocks::has_stray_mention(&message, params) {
        state.pings.push(text.to_owned());
    }
    Ok(message)
}

fn post(state: &mut State, params: &Params) -> Result {
    // Only this method takes a user for their conversation.
    let user = PEOPLE.iter().find(|user| user.id == params["channel"]);
    let channel = user.map_or(params["channel"].as_str(), |user| user.dm);
    joined(channel)?;
    let message = compose(state, &params["text"], params)?;
    state.mentioned.extend(blocks::mentioned(&message).map(str::to_owned));
    let message = state.post(channel, thread(params), message);
    Ok(json!({"channel": channel, "ts": message["ts"], "message": bare(&message)}))
}

/// A message as the API returns it: only events name the conversation.
fn bare(message: &Value) -> Value {
    let mut message = message.clone();
    message.as_object_mut().unwrap().remove("channel");
    message
}

fn update(state: &mut State, params: &Params) -> Result {
    let (channel, ts) = (&params["channel"], &params["ts"]);
    joined(channel)?;
    let index = state.find(channel, ts).ok_or(Refusal::new("message_not_found"))?;
    if state.messages[index]["user"] != BOT.id {
        return Err(Refusal::mistake("cant_update_message", "a person's message"));
    }
    let new = compose(state, &params["text"], params)?;
    state.change(index, |message| {
        message["text"] = new["text"].clone();
        message["blocks"] = json!(items(&new["blocks"]));
    });
    Ok(json!({"channel": channel, "ts": ts, "text": new["text"], "message": bare(&state.messages[index])}))
}

fn delete(state: &mut State, params: &Params) -> Result {
    let (channel, ts) = (&params["channel"], &params["ts"]);
    let index = state.find(channel, ts).ok_or(Refusal::new("message_not_found"))?;
    if state.messages[index]["user"] != BOT.id {
        return Err(Refusal::mistake("cant_delete_message", "a person's message"));
    }
    state.delete_thread(channel, ts);
    Ok(json!({"channel": channel, "ts": ts}))
}

fn whisper(state: &mut State, params: &Params) -> Result {
    joined(&params["channel"])?;
    if !PEOPLE.iter().any(|user| user.id == params["user"]) {
        return Err(Refusal::new("user_not_in_channel"));
    }
    compose(state, &params["text"], params)?;
    // In a thread, Slack shows one only if the thread already has a reply.
    let has_replies = |ts| state.messages.iter().any(|it| it["thread_ts"] == ts);
    if thread(params).is_none_or(has_replies) {
        state.ephemeral.push(params.clone());
    }
    Ok(json!({"message_ts": state.next_ts()}))
}

fn user_info(_: &mut State, params: &Params) -> Result {
    let user = PEOPLE.iter().chain([&BOT]).find(|user| user.id == params["user"]);
    let user = user.ok_or(Refusal::new("user_not_found"))?;
    // A display name is empty until its owner sets one.
    Ok(json!({"user": {
        "id": user.id, "team_id": TEAM, "name": user.name.to_lowercase(), "real_name": user.name,
        "is_bot": user.id == BOT.id, "profile": {"real_name": user.name, "display_name": ""},
    }}))
}

fn open(_: &mut State, params: &Params) -> Result {
    let user = PEOPLE.iter().find(|user| user.id == params["users"]);
    Ok(json!({"channel": {"id": user.ok_or(Refusal::new("user_not_found"))?.dm}}))
}

fn info(state: &mut State, params: &Params) -> Result {
    let id = &params["channel"];
    let (_, family) = kind(id).ok_or(Refusal::new("channel_not_found"))?;
    need(state, &format!("{family}:read"))?;
    let channel = match PEOPLE.iter().find(|user| user.dm == id) {
        Some(user) => json!({"id": id, "is_im": true, "is_archived": false, "user": user.id}),
        None => json!({
            "id": id, "name": id[3..].to_lowercase(), "is_channel": true, "is_im": false,
            "is_private": family == "groups", "is_archived": false, "is_member": id != UNJOINED,
        }),
    };
    Ok(json!({"channel": channel}))
}

/// The messages of a conversation that lie in the requested span, oldest first.
fn span<'a>(state: &'a State, params: &Params) -> Result<Vec<&'a Value>> {
    need(state, &format!("{}:history", joined(&params["channel"])?))?;
    let micros = |ts: &str| {
        let (seconds, fraction) = ts.split_once('.').unwrap_or((ts, ""));
        format!("{seconds}{fraction:0<6}").parse::<i64>().ok().filter(|_| fraction.len() <= 6)
    };
    let bound = |name: &str, default| match params.get(name) {
        Some(ts) => micros(ts).ok_or_else(|| Refusal::mistake(&format!("invalid_ts_{name}"), ts)),
        None => Ok(default),
    };
    let margin = i64::from(params.get("inclusive").is_none_or(|it| it != "true" && it != "1"));
    let span = bound("oldest", 0)? + margin..=bound("latest", i64::MAX)? - margin;
    let messages = state.messages.iter().filter(|it| it["channel"] == params["channel"]);
    Ok(messages.filter(|it| span.contains(&micros(it["ts"].as_str().unwrap()).unwrap())).collect())
}

fn page(messages: &[&Value], params: &Params) -> Value {
    let start = params.get("cursor").and_then(|ts| messages.iter().position(|it| it["ts"] == *ts));
    let limit = params.get("limit").map_or(PAGE, |it| PAGE.min(it.parse().unwrap()));
    let rest = &messages[start.unwrap_or(0)..];
    let shown: Vec<_> = rest.iter().take(limit).map(|it| bare(it)).collect();
    let mut body = json!({"messages": shown, "has_more": rest.len() > limit});
    if let Some(next) = rest.get(limit) {
        body["response_metadata"] = json!({"next_cursor": next["ts"]});
    }
    body
}

fn is_reply(message: &Value) -> bool {
    message.get("thread_ts").is_some_and(|root| *root != message["ts"])
}

/// Newest first, and without the replies in threads.
fn history(state: &mut State, params: &Params) -> Result {
    let mut messages = span(state, params)?;
    messages.retain(|it| !is_reply(it));
    messages.reverse();
    Ok(page(&messages, params))
}

/// Oldest first, after the thread's root, whatever the span.
fn replies(state: &mut State, params: &Params) -> Result {
    let mut messages = span(state, params)?;
    let root = state.find(&params["channel"], &params["ts"]).ok_or(Refusal::new("thread_not_found"))?;
    messages.retain(|it| is_reply(it) && it["thread_ts"] == params["ts"]);
    messages.insert(0, &state.messages[root]);
    Ok(page(&messages, params))
}

fn file_info(state: &mut State, params: &Params) -> Result {
    state.files.get(&params["file"]).ok_or(Refusal::new("file_not_found"))?;
    Ok(json!({"file": state.describe_file(&params["file"])}))
}

fn begin_upload(state: &mut State, params: &Params) -> Result {
    let length = params["length"].parse().ok().filter(|length| *length > 0);
    let length = length.ok_or(Refusal::new("invalid_arguments"))?;
    let id = state.add_file(File { name: params["filename"].clone(), length, bytes: None, shared: false });
    Ok(json!({"upload_url": format!("{}/upload/v1/{id}", state.url), "file_id": id}))
}

/// The answer does not name the message that shares the files.
fn complete_upload(state: &mut State, params: &Params) -> Result {
    joined(&params["channel_id"])?;
    let listed = serde_json::from_str(&params["files"]);
    let listed: Vec<Value> = listed.map_err(|why| Refusal::mistake("invalid_arguments", why))?;
    let mut message = compose(state, params.get("initial_comment").map_or("", String::as_str), params)?;
    let mut files = Vec::new();
    for id in listed.iter().map(|it| it["id"].as_str().unwrap_or_default()) {
        let file = state.files.get_mut(id).filter(|it| it.bytes.is_some() && !it.shared);
        file.ok_or(Refusal::mistake("file_not_found", id))?.shared = true;
        files.push(state.describe_file(id));
    }
    message["subtype"] = json!("file_share");
    message["files"] = json!(files);
    state.post(&params["channel_id"], thread(params), message);
    Ok(json!({"files": files}))
}
