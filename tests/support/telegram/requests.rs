//! The parameters that the fake accepts: a subset of Bot API 10.1, with its names and types.

#![expect(dead_code, reason = "some fields are only checked for name and type")]

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(tag = "method", content = "params")]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Request {
    GetMe {},
    GetUpdates(GetUpdates),
    SendMessage(SendMessage),
    SendPhoto(SendFile),
    SendDocument(SendFile),
    CreateForumTopic { chat_id: ChatId, name: String },
    SendChatAction { chat_id: ChatId, message_thread_id: Option<i64>, action: ChatAction },
    EditMessageText(EditMessageText),
    EditMessageCaption(EditMessageCaption),
    AnswerCallbackQuery { callback_query_id: String, text: Option<String>, show_alert: Option<bool> },
    GetChatMember { chat_id: ChatId, user_id: i64 },
    GetFile { file_id: String },
    SetMyCommands { commands: Vec<BotCommand>, scope: Option<CommandScope> },
    GetWebhookInfo {},
    DeleteWebhook { drop_pending_updates: Option<bool> },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GetUpdates {
    pub offset: Option<i64>,
    pub limit: Option<usize>,
    pub timeout: Option<u64>,
    pub allowed_updates: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SendMessage {
    pub chat_id: ChatId,
    pub message_thread_id: Option<i64>,
    pub text: String,
    pub parse_mode: Option<ParseMode>,
    pub link_preview_options: Option<LinkPreviewOptions>,
    pub disable_notification: Option<bool>,
    pub reply_parameters: Option<ReplyParameters>,
    pub reply_markup: Option<ReplyMarkup>,
}

/// The parameters of `sendPhoto` and `sendDocument`, less the upload itself.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SendFile {
    pub chat_id: ChatId,
    pub message_thread_id: Option<i64>,
    pub photo: Option<String>,
    pub document: Option<String>,
    pub caption: Option<String>,
    pub parse_mode: Option<ParseMode>,
    pub disable_notification: Option<bool>,
    pub reply_parameters: Option<ReplyParameters>,
    pub reply_markup: Option<ReplyMarkup>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EditMessageText {
    pub chat_id: ChatId,
    pub message_id: i64,
    pub text: String,
    pub parse_mode: Option<ParseMode>,
    pub link_preview_options: Option<LinkPreviewOptions>,
    pub reply_markup: Option<InlineKeyboardMarkup>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EditMessageCaption {
    pub chat_id: ChatId,
    pub message_id: i64,
    pub caption: Option<String>,
    pub parse_mode: Option<ParseMode>,
    pub reply_markup: Option<InlineKeyboardMarkup>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum CommandScope {
    Chat { chat_id: ChatId },
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum ChatId {
    Number(i64),
    Text(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChatAction {
    Typing,
}

#[derive(Clone, Copy, Deserialize)]
pub enum ParseMode {
    #[serde(rename = "HTML")]
    Html,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinkPreviewOptions {
    is_disabled: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReplyParameters {
    pub message_id: i64,
    pub allow_sending_without_reply: Option<bool>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum ReplyMarkup {
    Keyboard(InlineKeyboardMarkup),
    ForceReply(ForceReply),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InlineKeyboardMarkup {
    pub inline_keyboard: Vec<Vec<InlineKeyboardButton>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InlineKeyboardButton {
    pub text: String,
    pub callback_data: String,
    style: Option<ButtonStyle>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum ButtonStyle {
    Primary,
    Success,
    Danger,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ForceReply {
    force_reply: bool,
    pub input_field_placeholder: Option<String>,
    selective: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BotCommand {
    pub command: String,
    pub description: String,
}

/// The file in a multipart request.
pub struct Upload {
    pub name: String,
    pub bytes: Vec<u8>,
}
