//! A strict fake of Slack's Web API and Socket Mode.
//!
//! It is stricter than Slack in one way: parameters and blocks that it does not know are refused. A
//! request that is refused through the app's own fault fails the test when the fake is dropped, and
//! so does a message whose text would have notified somebody by a stray mention.

mod cards;
mod service;

use std::net::SocketAddr;

use serde_json::{Value, json};

use super::phone::{Card, Phone};
use super::wait::Watched;
pub use service::{APP_TOKEN, BOT, CHANNEL, Fault, GUEST, OWNER, PRIVATE_CHANNEL, TEAMMATE, UNJOINED, User};
use service::{BOT_TOKEN, Person, State};

pub struct Slack {
    screen: parking_lot::Mutex<cards::Screen>,
    address: SocketAddr,
    state: Watched<State>,
}

impl Slack {
    /// The usual settings, with these changes to the `slack` section.
    pub fn settings_with(&self, changes: Value) -> Value {
        let mut settings = self.settings();
        settings["slack"].as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        settings
    }

    /// The person in the direct conversation.
    pub fn owner(&self) -> Person<'_> {
        self.person(OWNER, OWNER.dm)
    }

    pub fn person<'a>(&'a self, user: User, channel: &'a str) -> Person<'a> {
        Person::new(&self.state, user, channel)
    }

    pub async fn tap_as(&self, user: User, card: &Card, label: &str) {
        self.person(user, &card.chat).press(&card.id, &card.button(label).action).await;
    }

    /// The id of the message that starts the thread which `card` is a reply in.
    pub fn root_of(&self, card: &Card) -> Option<String> {
        self.state.read(|state| {
            let message = state.messages.iter().find(|it| it["ts"] == card.id)?;
            message["thread_ts"].as_str().filter(|root| *root != card.id).map(str::to_owned)
        })
    }

    pub fn delete_thread(&self, root: &Card) {
        self.state.update(|state| state.delete_thread(&root.chat, &root.id));
    }

    /// Waits for a message that only `user` sees, and returns its text.
    pub async fn private_note(&self, user: User) -> String {
        let find =
            |state: &State| Some(state.ephemeral.iter().find(|it| it["user"] == user.id)?["text"].clone());
        self.state.expect("a private note", find).await
    }

    /// Makes the next `count` calls of `method` go wrong.
    pub fn fail(&self, method: &str, count: usize, fault: Fault) {
        self.state
            .update(|state| state.faults.extend(std::iter::repeat_n((method.to_owned(), fault), count)));
    }

    /// Leaves every download of a person's file unanswered, until [`Self::release_downloads`].
    pub fn hold_downloads(&self) {
        self.state.update(|state| state.holds_downloads = true);
    }

    pub fn release_downloads(&self) {
        self.state.update(|state| state.holds_downloads = false);
    }

    /// Waits until a download has been asked for.
    pub async fn download_started(&self) {
        self.state.expect("a download", |state| (state.downloads > 0).then_some(())).await;
    }

    /// Makes each download take two redirects: one within Slack, and one to another host.
    pub async fn redirect_downloads(&self) {
        service::redirect_downloads(&self.state).await;
    }

    /// Turns every new socket away with this reason, until it is called with none.
    pub fn refuse_sockets(&self, reason: Option<&'static str>) {
        self.state.update(|state| state.sockets.refusal = reason);
    }

    /// The users whom messages have mentioned so far, in order.
    pub fn mentioned(&self) -> Vec<String> {
        self.state.read(|state| state.mentioned.clone())
    }

    pub fn revoke_scope(&self, scope: &str) {
        self.state.update(|state| state.scopes.retain(|it| it != scope));
    }

    /// Waits until `method` has been called `count` times, and returns the last one's parameters.
    pub async fn called(&self, method: &str, count: usize) -> Value {
        let find = |state: &State| {
            let mut calls = state.calls.iter().filter(|(name, _)| name == method);
            calls.nth(count - 1).map(|(_, params)| json!(params))
        };
        self.state.expect(&format!("call {count} of {method}"), find).await
    }

    /// Waits until the `count`th socket has been opened, and is the only one.
    pub async fn connected(&self, count: usize) {
        let alone = |it: &State| (it.sockets.opened >= count && it.sockets.count() == 1).then_some(());
        self.state.expect(&format!("socket {count}"), alone).await;
    }

    pub fn sockets_opened(&self) -> usize {
        self.state.read(|state| state.sockets.opened)
    }

    pub fn cut_sockets(&self) {
        self.state.update(|state| state.sockets.cut());
    }

    pub fn ask_to_reconnect(&self, reason: &str) {
        self.state.read(|state| state.sockets.ask_to_leave(reason));
    }

    pub fn ask_newest_to_reconnect(&self) {
        self.state.read(|state| state.sockets.ask_newest_to_leave());
    }

    /// Waits until `count` sockets have been opened, whether or not the older ones have closed.
    pub async fn sockets_reach(&self, count: usize) {
        self.state
            .expect(&format!("socket {count}"), |state| (state.sockets.opened >= count).then_some(()))
            .await;
    }

    /// Sends every event so far again, and waits until those copies are acknowledged.
    pub async fn repeat_events(&self) {
        let copies = self.state.update(|State { sockets, .. }| {
            let before = sockets.sent.len();
            sockets.repeat_events();
            sockets.sent[before..].to_vec()
        });
        let done = |state: &State| {
            copies.iter().all(|it| state.sockets.is_acknowledged(&it["envelope_id"])).then_some(())
        };
        self.state.expect("repeated events to be acknowledged", done).await;
    }
}

impl Phone for Slack {
    const SERVICE: &str = "slack";
    const URL_SETTING: &str = "apiUrl";
    const SILENCE_SETTING: &str = "pingSeconds";
    const SECRET: &str = BOT_TOKEN;
    const HAS_QUIET_MESSAGES: bool = false;
    const KEEPS_TAPS: bool = false;

    async fn start() -> Self {
        let (address, state) = service::start().await;
        Self { screen: Default::default(), address, state }
    }

    fn address(&self) -> SocketAddr {
        self.address
    }

    fn settings(&self) -> Value {
        let api = self.url() + "/api";
        json!({"slack": {"botToken": BOT_TOKEN, "appToken": APP_TOKEN, "chatId": OWNER.dm, "apiUrl": api}})
    }

    async fn watch<R>(&self, what: &str, find: impl Fn(&[Card]) -> Option<R>) -> R {
        self.state.expect(what, |state| find(self.screen.lock().refresh(state))).await
    }

    async fn tap(&self, card: &Card, label: &str) {
        self.tap_as(OWNER, card, label).await;
    }

    async fn say(&self, text: &str) {
        self.owner().say(text);
    }

    async fn upload(&self, name: &str, bytes: &[u8]) {
        self.owner().share("", &[(name, bytes)]);
    }
}

impl Drop for Slack {
    fn drop(&mut self) {
        self.state.read(|state| {
            if std::thread::panicking() {
                let methods: Vec<_> = state.calls.iter().map(|(method, _)| method).collect();
                eprintln!("--- Slack\ncalls: {methods:?}\nrefused: {:#?}", state.mistakes);
                for card in self.screen.lock().refresh(state) {
                    eprintln!("{} {}: {:.300} {:?}", card.chat, card.id, card.text, card.labels());
                }
            } else {
                assert!(state.mistakes.is_empty(), "Slack refused {:#?}", state.mistakes);
                assert!(state.pings.is_empty(), "these would have pinged: {:#?}", state.pings);
            }
        });
    }
}
