//! Pairs a phone: finds the chat, gets the change approved, proves that the chat is reached, and
//! only then saves.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use serde_json::Value;

use super::trial::{Trial, fresh_link};
use super::{Editor, Saved};
use crate::channels::guide::{Guide, Invitation, Link};
use crate::channels::ntfy::PAIR_LABEL;
use crate::client::{Inquiry, Presence, Session};
use crate::config::Changes;
use crate::domain::form::Form;
use crate::domain::ids::unguessable;
use crate::domain::message::Content;
use crate::domain::text::{Text, excerpt};
use crate::domain::time::millis;
use crate::protocol::{Pair, Paired, Progress, UNPAIRED_CHAT};

pub struct Pairing {
    guide: &'static Guide,
    editor: Editor,
    changes: Changes,
    trial: Trial,
    /// The hub listens to the trial's account from this session's first call until it is dropped.
    session: Arc<Session>,
    step: Step,
    pub invitation: Invitation,
}

/// What the person has to do.
enum Step {
    /// Send this code, which tells farhail their chat and who they are.
    SendCode(String),
    /// Subscribe to the topic, and tap the button there.
    Tap,
    /// Nothing, since the chat is known and someone may answer in it.
    Nothing,
}

impl Pairing {
    /// Checks the credentials in `changes` with the chat service.
    pub async fn begin(editor: &Editor, guide: &'static Guide, mut changes: Changes) -> anyhow::Result<Self> {
        refuse_mixed_credentials(editor, guide, &changes)?;
        let is_given = changes.value(&guide.link_key()).is_some();
        if !is_given {
            changes.put(guide.link_key(), Some(fresh_link(guide)));
        }
        let mut trial = Trial::new(editor, guide, &changes)?;
        let code = unguessable()[..12].to_owned();
        let mut invitation = trial.invite(&code).await?;
        let step = match guide.link {
            Link::Secret { .. } if only_renews_login(editor, &trial) => Step::Nothing,
            Link::Secret { .. } => Step::Tap,
            Link::Code { .. } if !is_given => Step::SendCode(code),
            Link::Code { .. } if trial.examine_chat().await?.is_none() => Step::Nothing,
            Link::Code { .. } => {
                invitation.instructions = format!(
                    "No one may answer in that channel yet, so send the code there. {}",
                    invitation.instructions
                );
                // Until the code has come, the hub must not take the chat for a recipient.
                let mut unpaired = changes.clone();
                unpaired.put(guide.link_key(), Some(fresh_link(guide)));
                trial = Trial::new(editor, guide, &unpaired)?;
                Step::SendCode(code)
            }
        };
        let session =
            super::session(&editor.home, editor.local().pinned_to(trial.layer.clone()), Presence::Waiting)?;
        Ok(Self { guide, editor: editor.clone(), changes, trial, session, step, invitation })
    }

    /// Whether the person has anything to do.
    pub fn needs_the_person(&self) -> bool {
        !matches!(self.step, Step::Nothing)
    }

    /// Says when the already paired phone will be asked for approval, if it will be.
    pub fn approval_notice(&self) -> Option<&'static str> {
        self.editor.needs_approval_of(&self.changes).then_some(match self.step {
            Step::SendCode(_) => "After that, allow the change on the phone that is paired already.",
            Step::Tap => "The question comes once you allow the change on the phone that is paired already.",
            Step::Nothing => "Allow the change on the phone that is paired already.",
        })
    }

    /// Returns a sentence for each flag or variable that would override what this pairing saves.
    pub fn overridden(&self) -> Vec<String> {
        self.editor.overridden(&self.changes)
    }

    pub async fn clear_obstacle(&self) -> anyhow::Result<()> {
        let account = &self.trial.account;
        Ok(account.channel.clear_obstacle().await.map_err(|failure| account.masked(failure))?)
    }

    /// Call this before showing the code, so that the hub is listening when the code arrives.
    pub async fn listen(&self) -> anyhow::Result<()> {
        self.await_code(Duration::ZERO).await.map(drop)
    }

    async fn await_code(&self, hold: Duration) -> anyhow::Result<Option<Paired>> {
        let Step::SendCode(code) = &self.step else { return Ok(None) };
        let call = Pair { channel: self.guide.service.into(), code: code.clone(), hold_ms: millis(hold) };
        Ok(self.session.call(call).await?.reply.paired)
    }

    /// Waits for the person, and saves.
    pub async fn finish(mut self, timeout: Duration) -> anyhow::Result<Saved> {
        let mut sender = None;
        if matches!(self.step, Step::SendCode(_)) {
            let paired = self.await_code(timeout).await?.with_context(|| late(timeout))?;
            sender = Some(self.adopt(paired).await?);
        }
        // Get approval before the hub listens to a new topic, because anyone who knows that topic could write
        // to an agent.
        let remark = sender.as_ref().map(|sender| format!("The code came from {sender}."));
        let approved = self.editor.approve(self.changes.clone(), remark.as_deref(), timeout).await?;
        if matches!(self.guide.link, Link::Secret { .. }) {
            let words = match self.step {
                Step::Tap => self.await_tap(timeout).await.map(|()| "Your phone answered.")?,
                _ => "The server accepts the new login.",
            };
            return Ok(Saved { pairing: Some(words.into()), ..self.editor.save(approved).await? });
        }
        let trial = Trial::new(&self.editor, self.guide, &self.changes)?;
        let greeting = trial.greet("Checking that farhail can write here.").await?;
        let saved = self.editor.save(approved).await?;
        trial.amend(&greeting, "Paired. Agents will reach you here.").await;
        let is_typed = sender.is_none();
        let reached = match sender {
            Some(sender) => format!("Paired with {sender}."),
            None => "The chat has a message from farhail.".into(),
        };
        let allowed: Vec<_> = trial.recipient.allowed_users.iter().map(ToString::to_string).collect();
        let words = match &allowed[..] {
            [] if is_typed && trial.account.channel.has_administrators() => {
                format!("{reached} If it is a group, only its administrators may answer.")
            }
            [] => reached,
            ids => format!("{reached} In a shared chat, only these users may answer: {}.", ids.join(", ")),
        };
        Ok(Saved { pairing: Some(words), ..saved })
    }

    /// Records the chat that the code came from, and lets its sender answer there. Returns a description of
    /// the sender and the chat.
    async fn adopt(&mut self, Paired { chat, person, is_shared }: Paired) -> anyhow::Result<String> {
        self.changes.put(self.guide.link_key(), Some(chat.0.clone().into()));
        let name = excerpt(&person.name, 40);
        if !is_shared {
            return Ok(format!("{name} in the private chat {chat}"));
        }
        let (allowed, channel) = (&self.trial.recipient.allowed_users, &self.trial.account.channel);
        let Some(id) = person.id else {
            // Only an administrator can write in the chat's own name.
            ensure!(
                allowed.is_empty(),
                "The code was sent in the chat's own name, so farhail cannot tell whether its sender is in {}. \
                 Send it as yourself, or give the chat's id.",
                self.guide.key("allowedUsers")
            );
            return Ok(format!("the administrators of {name}, the shared chat {chat}"));
        };
        let may_answer = match allowed.is_empty() {
            true => channel.is_administrator(&chat, &id).await.map_err(|it| self.trial.account.masked(it))?,
            false => allowed.contains(&id),
        };
        if !may_answer {
            let ids: Value = allowed.iter().chain([&id]).map(ToString::to_string).collect();
            self.changes.put(self.guide.key("allowedUsers"), Some(ids));
        }
        Ok(format!("{name} (user {id}) in the shared chat {chat}"))
    }

    async fn await_tap(&self, timeout: Duration) -> anyhow::Result<()> {
        let content = Content::new(Text::plain("Agents will reach you here."));
        let inquiry = Inquiry::new(content, Form::new(vec![PAIR_LABEL.into()], false), timeout);
        let channel = Some(self.guide.service.to_owned());
        let last = self.session.ask_once(Inquiry { channel, ..inquiry }).await?;
        self.session.acknowledge(last.reply.progress.handed()).await;
        let Progress::Answered { answer, .. } = &last.reply.progress else {
            bail!("{}. {}", late(timeout), last.advice.warnings.join(" "))
        };
        ensure!(
            answer.reply.origin.is_some(),
            "the question was answered at this machine, which does not show that the phone gets it."
        );
        Ok(())
    }

    /// Saves without having heard from the person.
    pub async fn save_untested(self, timeout: Duration) -> anyhow::Result<Saved> {
        let has_chat = self.changes.value(&self.guide.link_key()).is_some_and(|chat| chat != UNPAIRED_CHAT);
        ensure!(has_chat, "with --no-test, the chat's id must be given too.");
        let mut saved = self.editor.commit(self.changes, timeout).await?;
        if matches!(self.step, Step::SendCode(_)) {
            let key = self.guide.key("allowedUsers");
            saved.warnings.push(format!("No one may answer in that channel. Pair from it, or set {key}."));
        }
        Ok(saved)
    }
}

fn late(timeout: Duration) -> String {
    format!("nothing came from the phone within {}", humantime::format_duration(timeout))
}

/// During a pairing the hub uses the pairing's credentials for the whole account. An agent must therefore not
/// combine one of its own with a saved one before anything is approved.
fn refuse_mixed_credentials(editor: &Editor, guide: &Guide, changes: &Changes) -> anyhow::Result<()> {
    let given = guide.credential_keys().filter(|key| changes.value(key).is_some()).count();
    ensure!(
        given == 0 || given == guide.credential_keys().count() || !editor.needs_approval(),
        "Give all of {}'s tokens, or none to use the saved ones.",
        guide.title
    );
    Ok(())
}

/// Returns whether this is the hub's current topic with a different login. No tap is needed then: the phone
/// is subscribed already, and the hub would send the question with the old login.
fn only_renews_login(editor: &Editor, trial: &Trial) -> bool {
    let Ok(settings) = editor.local().hub_file_alone().settings() else { return false };
    let mut accounts = settings.accounts().flatten();
    accounts.any(|own| own.id == trial.account.id && own.connection != trial.account.connection)
}
