//! A strict fake of the Telegram Bot API, with one bot, one private chat, one group and one channel.
//!
//! It is stricter than Telegram in one way: parameters that it does not know are refused. A
//! request that is refused through the bot's own fault fails the test when the fake is dropped.

mod error;
mod html;
mod methods;
mod person;
mod queue;
mod requests;
mod server;
mod state;
mod topics;
mod typing;

use std::net::{Ipv4Addr, SocketAddr};

use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::phone::{Card, Phone};
use super::wait::Watched;
pub use person::{ADMIN, GUEST, OWNER, Person, User};
use state::State;
pub use state::{Fault, Hosting};

pub const GROUP: i64 = -4001;
/// What [`GROUP`] becomes when it is upgraded.
pub const SUPERGROUP: i64 = -1_004_001_000_000;
pub const CHANNEL: i64 = -1_005_001_000_000;

pub struct Telegram {
    address: SocketAddr,
    state: Watched<State>,
}

impl Telegram {
    pub fn group_settings(&self) -> Value {
        let mut settings = self.settings();
        settings["telegram"]["chatId"] = json!(GROUP.to_string());
        settings
    }

    /// The person in the private chat.
    pub fn owner(&self) -> Person<'_> {
        Person::new(&self.state, OWNER, OWNER.id)
    }

    /// Somebody else, in their own private chat with the bot.
    pub fn stranger(&self) -> Person<'_> {
        Person::new(&self.state, GUEST, GUEST.id)
    }

    pub fn in_group(&self, user: User) -> Person<'_> {
        Person::new(&self.state, user, self.state.read(State::group))
    }

    /// Posts in [`CHANNEL`], where a message has no sender but the channel, and then edits the post.
    pub fn post_and_edit(&self, text: &str, edited: &str) {
        self.state.update(|state| {
            let mut post = state.new_message(CHANNEL, Value::Null);
            post.as_object_mut().unwrap().remove("from");
            post["sender_chat"] = post["chat"].clone();
            post["text"] = json!(text);
            state.queue.push("channel_post", post.clone());
            post["text"] = json!(edited);
            post["edit_date"] = post["date"].clone();
            state.queue.push("edited_channel_post", post);
        });
    }

    /// Makes the next `count` calls of `method` go wrong.
    pub fn fail(&self, method: &str, count: usize, fault: Fault) {
        let faults = std::iter::repeat_n((method.to_owned(), fault), count);
        self.state.update(|state| state.faults.extend(faults));
    }

    /// Waits until every scripted fault has met a call.
    pub async fn faults_spent(&self) {
        let spent = |state: &State| state.faults.is_empty().then_some(());
        self.state.expect("the faults to be met", spent).await;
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

    pub fn set_hosting(&self, hosting: Hosting) {
        self.state.update(|state| state.hosting = hosting);
    }

    pub fn set_blocked(&self, blocked: bool) {
        self.state.update(|state| state.blocked = blocked);
    }

    pub fn set_webhook(&self, url: &str) {
        self.state.update(|it| it.queue.webhook = Some(url.into()));
    }

    pub fn upgrade_group(&self) {
        self.state.update(State::upgrade_group);
    }

    /// Does what 150 seconds would: forgets button presses, fetched or not.
    pub fn expire_taps(&self) {
        self.state.update(|state| {
            state.queue.drop_taps();
            state.toasts.clear();
        });
    }

    /// How many pollers have been evicted with a 409.
    pub fn conflicts(&self) -> usize {
        self.state.read(|state| state.queue.conflicts)
    }

    /// Takes the requests refused through the bot's own fault, for a test that expects some.
    pub fn take_mistakes(&self) -> Vec<String> {
        self.state.update(|it| std::mem::take(&mut it.mistakes))
    }

    /// Waits until `method` has been called `count` times, and returns the last one's parameters.
    pub async fn called(&self, method: &str, count: usize) -> Value {
        let find = |state: &State| {
            let mut calls = state.calls.iter().filter(|(name, _)| name == method);
            calls.nth(count - 1).map(|(_, params)| params.clone())
        };
        let what = format!("call {count} of {method}");
        self.state.expect(&what, find).await
    }

    /// The methods called so far, in order.
    pub fn methods_called(&self) -> Vec<String> {
        self.state.read(|state| state.calls.iter().map(|(method, _)| method.clone()).collect())
    }

    /// Waits until a long poll is waiting, which means that all earlier updates are confirmed.
    pub async fn polled(&self) {
        let idle = |state: &State| state.queue.is_idle().then_some(());
        self.state.expect("a long poll", idle).await;
    }

    /// Calls the API as another program would, and returns the whole response.
    pub async fn api(&self, method: &str, params: Value) -> Value {
        let url = format!("{}/bot{}/{method}", self.url(), Self::SECRET);
        let response = super::http().post(url).json(&params).send().await;
        response.unwrap().json().await.unwrap()
    }
}

impl Phone for Telegram {
    const SERVICE: &str = "telegram";
    const URL_SETTING: &str = "apiUrl";
    const SILENCE_SETTING: &str = "pollSeconds";
    const SECRET: &str = "7000001:AAOnlyForTests-OnlyForTests_0123456";

    async fn start() -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let telegram = Self { address: listener.local_addr().unwrap(), state: Watched::default() };
        telegram.state.update(|state| state.url = telegram.url());
        let router = server::router(telegram.state.clone());
        tokio::spawn(axum::serve(listener, router).into_future());
        telegram
    }

    fn address(&self) -> SocketAddr {
        self.address
    }

    fn settings(&self) -> Value {
        let chat = OWNER.id.to_string();
        json!({"telegram": {"botToken": Self::SECRET, "chatId": chat, "apiUrl": self.url()}})
    }

    async fn watch<R>(&self, what: &str, find: impl Fn(&[Card]) -> Option<R>) -> R {
        self.state.expect(what, |state| find(&state.cards)).await
    }

    async fn tap(&self, card: &Card, label: &str) {
        self.owner().tap(card, label);
    }

    async fn say(&self, text: &str) {
        self.owner().say(text);
    }

    async fn upload(&self, name: &str, bytes: &[u8]) {
        self.owner().send_document(name, bytes);
    }
}

impl Drop for Telegram {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.state.read(|state| eprintln!("{state}"));
        } else {
            let mistakes = self.take_mistakes();
            assert!(mistakes.is_empty(), "Telegram refused {mistakes:#?}");
        }
    }
}
