//! Every method but `getUpdates`.

use serde_json::{Value, json};

use super::error::{Refusal, Result, ensure, mistake};
use super::html::{self, Formatted};
use super::requests::{
    BotCommand, ChatId, CommandScope, InlineKeyboardMarkup, ParseMode, ReplyMarkup, ReplyParameters, Request,
    SendFile, Upload,
};
use super::state::{self, Hosting, State};
use super::{ADMIN, CHANNEL, GROUP, GUEST, OWNER, Telegram};
use crate::support::phone::{Attachment, Button, Card, Phone, Priority};

const MEGABYTE: usize = 1 << 20;

impl State {
    pub fn perform(&mut self, request: Request, upload: Option<Upload>) -> Result<Value> {
        match request {
            Request::GetUpdates(_) => unreachable!("it waits, so the server calls it itself"),
            Request::GetMe {} => {
                let mut bot = state::bot();
                if self.topics.enabled {
                    bot["has_topics_enabled"] = json!(true);
                }
                Ok(bot)
            }
            Request::CreateForumTopic { chat_id, name } => self.create_topic(self.chat(&chat_id)?, name),
            Request::SendMessage(it) => {
                let chat = self.chat(&it.chat_id)?;
                let card = card(text(&it.text, it.parse_mode)?, it.disable_notification);
                self.post(chat, it.message_thread_id, card, it.reply_parameters, it.reply_markup)
            }
            Request::SendPhoto(it) => self.send_file(it, upload, true),
            Request::SendDocument(it) => self.send_file(it, upload, false),
            Request::SendChatAction { chat_id, .. } => self.chat(&chat_id).map(|_| json!(true)),
            Request::EditMessageText(it) => {
                let content = text(&it.text, it.parse_mode)?;
                let card = self.card_mut(&it.chat_id, it.message_id)?;
                let has_text = card.attachment.is_none();
                ensure(has_text, "there is no text in the message to edit")?;
                let card = edit(card, content, it.reply_markup)?;
                Ok(self.message_of(&card))
            }
            Request::EditMessageCaption(it) => {
                let content = caption(it.caption, it.parse_mode)?;
                let card = self.card_mut(&it.chat_id, it.message_id)?;
                let has_caption = card.attachment.is_some();
                ensure(has_caption, "there is no caption in the message to edit")?;
                let card = edit(card, content, it.reply_markup)?;
                Ok(self.message_of(&card))
            }
            Request::AnswerCallbackQuery { callback_query_id, text, .. } => {
                self.answer_tap(&callback_query_id, text.unwrap_or_default())
            }
            Request::GetChatMember { chat_id, user_id } => {
                self.chat(&chat_id)?;
                chat_member(user_id)
            }
            Request::GetFile { file_id } => self.get_file(&file_id),
            Request::SetMyCommands { commands, scope } => {
                scope.map(|CommandScope::Chat { chat_id }| self.chat(&chat_id)).transpose()?;
                ensure(commands.iter().all(is_valid), "BOT_COMMAND_INVALID")?;
                Ok(json!(true))
            }
            Request::GetWebhookInfo {} => Ok(json!({
                "url": self.queue.webhook.as_deref().unwrap_or_default(),
                "has_custom_certificate": false,
                "pending_update_count": self.queue.len(),
            })),
            Request::DeleteWebhook { drop_pending_updates } => {
                self.queue.webhook = None;
                if drop_pending_updates == Some(true) {
                    self.queue.clear();
                }
                Ok(json!(true))
            }
        }
    }

    /// Resolves a chat that the bot can write to.
    fn chat(&self, id: &ChatId) -> Result<i64> {
        let id = match id {
            ChatId::Number(id) => *id,
            ChatId::Text(id) if id.is_empty() => return Err(mistake("chat_id is empty")),
            ChatId::Text(id) => id.parse().map_err(|_| Refusal::ChatNotFound)?,
        };
        match id {
            _ if id == OWNER.id && self.blocked => Err(Refusal::Blocked),
            _ if [OWNER.id, GUEST.id, CHANNEL, self.group()].contains(&id) => Ok(id),
            GROUP => Err(Refusal::Migrated),
            _ => Err(Refusal::ChatNotFound),
        }
    }

    fn card_mut(&mut self, chat: &ChatId, id: i64) -> Result<&mut Card> {
        let chat = self.chat(chat)?;
        if self.topics.has_deleted(chat, id) {
            return Err(Refusal::Deleted);
        }
        let (chat, id) = (chat.to_string(), id.to_string());
        let mut cards = self.cards.iter_mut().rev();
        let card = cards.find(|card| card.chat == chat && card.id == id);
        card.ok_or_else(|| mistake("message to edit not found"))
    }

    fn post(
        &mut self,
        chat: i64,
        topic: Option<i64>,
        mut card: Card,
        reply: Option<ReplyParameters>,
        markup: Option<ReplyMarkup>,
    ) -> Result<Value> {
        self.topics.admit(chat, topic)?;
        let quoted = reply.as_ref().map(|it| it.message_id);
        if let Some(reply) = reply.filter(|it| it.allow_sending_without_reply != Some(true)) {
            let last = self.last_message_ids.get(&chat).copied().unwrap_or(0);
            let exists = (1..=last).contains(&reply.message_id);
            ensure(exists, "message to be replied not found")?;
        }
        match markup {
            Some(ReplyMarkup::Keyboard(keyboard)) => card.buttons = buttons(Some(keyboard))?,
            Some(ReplyMarkup::ForceReply(it)) => {
                let placeholder = it.input_field_placeholder.unwrap_or_default();
                ensure(placeholder.chars().count() <= 64, "placeholder is too long")?;
            }
            None => {}
        }
        card.chat = chat.to_string();
        let id = self.next_message_id(chat);
        card.id = id.to_string();
        // A reply lands in the topic of the message that it quotes.
        self.topics.file(chat, id, topic.or_else(|| self.topics.holding(chat, quoted?)));
        self.cards.push(card.clone());
        Ok(self.message_of(&card))
    }

    fn send_file(&mut self, it: SendFile, upload: Option<Upload>, is_photo: bool) -> Result<Value> {
        let chat = self.chat(&it.chat_id)?;
        let in_its_field = it.photo.is_some() == is_photo && it.document.is_some() != is_photo;
        let upload = upload.filter(|_| in_its_field);
        let Upload { name, bytes } = upload.ok_or_else(|| mistake("no file in the request"))?;
        ensure(!bytes.is_empty(), "file must be non-empty")?;
        let limit = MEGABYTE * if is_photo { 10 } else { 50 };
        ensure(bytes.len() <= limit, "file is too big")?;
        let signatures: [&[u8]; 4] = [b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF"];
        if is_photo && !signatures.iter().any(|it| bytes.starts_with(it)) {
            return Err(Refusal::NotAnImage);
        }
        let mut card = card(caption(it.caption, it.parse_mode)?, it.disable_notification);
        let (token, path) = (Telegram::SECRET, self.files.len());
        card.attachment = Some(Attachment {
            name,
            url: format!("{}/file/bot{token}/files/{path}", self.url),
            shown_as_image: is_photo,
        });
        self.files.push(bytes);
        self.post(chat, it.message_thread_id, card, it.reply_parameters, it.reply_markup)
    }

    fn answer_tap(&mut self, id: &str, text: String) -> Result<Value> {
        ensure(text.chars().count() <= 200, "MESSAGE_TOO_LONG")?;
        let toast = self.toasts.get_mut(id).filter(|toast| toast.is_none());
        *toast.ok_or(Refusal::QueryTooOld)? = Some(text);
        Ok(json!(true))
    }

    fn get_file(&self, id: &str) -> Result<Value> {
        let index = id.parse::<usize>().ok().filter(|&index| index < self.files.len());
        let index = index.ok_or_else(|| mistake("invalid file_id"))?;
        ensure(self.files[index].len() <= 20 * MEGABYTE, "file is too big")?;
        let mut file = state::file(index, &self.files[index]);
        file["file_path"] = json!(format!("files/{index}"));
        if let Hosting::Local(folder) = &self.hosting {
            let path = folder.join(format!("files/{index}"));
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(&path, &self.files[index]).unwrap();
            file["file_path"] = json!(path);
        }
        Ok(file)
    }
}

fn card(Formatted { text, styled }: Formatted, silent: Option<bool>) -> Card {
    let priority = match silent {
        Some(true) => Priority::Low,
        _ => Priority::Normal,
    };
    Card { text, styled, priority, ..Card::default() }
}

/// An edit that names no keyboard removes the one that was there.
fn edit(card: &mut Card, content: Formatted, keys: Option<InlineKeyboardMarkup>) -> Result<Card> {
    let edited = Card { text: content.text, styled: content.styled, buttons: buttons(keys)?, ..card.clone() };
    if edited == *card {
        return Err(Refusal::NotModified);
    }
    card.clone_from(&edited);
    Ok(edited)
}

fn text(source: &str, mode: Option<ParseMode>) -> Result<Formatted> {
    let content = format(source, mode)?;
    ensure(!content.text.is_empty(), "message text is empty")?;
    ensure(content.text.chars().count() <= 4096, "message is too long")?;
    Ok(content)
}

fn caption(source: Option<String>, mode: Option<ParseMode>) -> Result<Formatted> {
    let content = format(&source.unwrap_or_default(), mode)?;
    let length = content.text.chars().count();
    ensure(length <= 1024, "message caption is too long")?;
    Ok(content)
}

fn format(source: &str, mode: Option<ParseMode>) -> Result<Formatted> {
    ensure(source.len() <= 32768, "text is too long")?;
    let (text, styled) = match mode {
        Some(ParseMode::Html) => html::parse(source).map(|it| (it.text, it.styled))?,
        None => (source.to_owned(), Vec::new()),
    };
    let text = text.trim().to_owned();
    Ok(Formatted { text, styled })
}

fn buttons(keyboard: Option<InlineKeyboardMarkup>) -> Result<Vec<Button>> {
    let keys = keyboard.into_iter().flat_map(|it| it.inline_keyboard);
    let buttons = keys.flatten().map(|key| {
        ensure(!key.text.is_empty(), "BUTTON_TEXT_INVALID")?;
        let fits = (1..=64).contains(&key.callback_data.len());
        ensure(fits, "BUTTON_DATA_INVALID")?;
        Ok(Button { label: key.text, action: json!(key.callback_data) })
    });
    buttons.collect()
}

fn chat_member(id: i64) -> Result<Value> {
    let members = [(OWNER, "creator"), (ADMIN, "administrator"), (GUEST, "member")];
    let member = members.into_iter().find(|(user, _)| user.id == id);
    let (user, status) = member.ok_or_else(|| mistake("member not found"))?;
    Ok(json!({"status": status, "user": user.json()}))
}

fn is_valid(it: &BotCommand) -> bool {
    let allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
    (1..=32).contains(&it.command.len())
        && it.command.bytes().all(allowed)
        && (1..=256).contains(&it.description.chars().count())
}
