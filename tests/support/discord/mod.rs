//! A strict fake of Discord's REST API and gateway, with one bot, its direct messages, and one
//! server with one text channel.
//!
//! It is stricter than Discord in one way: fields that it does not know are refused. A request that
//! is refused through the bot's own fault fails the test when the fake is dropped.

mod gateway;
mod markdown;
mod messages;
mod person;
mod rest;
mod server;
mod state;

use std::net::{Ipv4Addr, SocketAddr};

use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::phone::{Card, Phone};
use super::wait::Watched;
pub use gateway::{BrokenResume, Disruption};
pub use person::{BOT, GUEST, OWNER, Person, TEAMMATE, User};
pub use server::Fault;
use state::State;

pub const GUILD: &str = "900000000000000001";
pub const CHANNEL: &str = "900000000000000002";

pub struct Discord {
    address: SocketAddr,
    state: Watched<State>,
}

impl Discord {
    pub fn api_url(&self) -> String {
        format!("{}/api/v10", self.url())
    }

    /// Settings for the server's channel, in which [`OWNER`] and [`TEAMMATE`] may answer.
    pub fn channel_settings(&self) -> Value {
        let mut settings = self.settings();
        settings["discord"]["chatId"] = json!(CHANNEL);
        settings["discord"]["allowedUsers"] = json!([OWNER.id, TEAMMATE.id]);
        settings
    }

    /// The person in their direct messages with the bot.
    pub fn owner(&self) -> Person<'_> {
        self.in_chat(OWNER, OWNER.dm)
    }

    pub fn in_chat(&self, user: User, chat: &str) -> Person<'_> {
        Person::new(&self.state, user, chat)
    }

    /// Makes the next `count` calls of a route go wrong. A route is named without its ids, as in
    /// `POST channels/messages`.
    pub fn fail(&self, route: &str, count: usize, fault: Fault) {
        let faults = std::iter::repeat_n((route.to_owned(), fault), count);
        self.state.update(|state| state.faults.extend(faults));
    }

    /// Leaves the calls of a route unanswered, until this is called with another or with none.
    pub fn hold(&self, route: Option<&'static str>) {
        self.state.update(|state| state.held = route);
    }

    /// Leaves every download of a person's file unanswered, until [`Self::release_downloads`].
    pub fn hold_downloads(&self) {
        self.hold(Some("GET attachments"));
    }

    pub fn release_downloads(&self) {
        self.hold(None);
    }

    /// Waits until a download has been asked for.
    pub async fn download_started(&self) {
        self.called("GET attachments", 1).await;
    }

    /// Waits until a route has been called `count` times.
    pub async fn called(&self, route: &str, count: usize) {
        let find = |state: &State| state.calls.iter().filter(|it| *it == route).nth(count - 1).map(drop);
        self.state.expect(&format!("call {count} of {route}"), find).await;
    }

    /// The switch for the privileged intent in the developer portal, which starts on.
    pub fn allow_message_content(&self, allowed: bool) {
        self.state.update(|state| state.content_forbidden = !allowed);
    }

    /// The portal's field that sends presses to a web server and not to the gateway.
    pub fn set_interactions_endpoint(&self, url: &str) {
        self.state.update(|state| state.interactions_endpoint = Some(url.into()));
    }

    /// Uses up all but `remaining` of the day's identifies.
    pub fn leave_identifies(&self, remaining: usize) {
        self.state.update(|state| state.gateway.spent_elsewhere = gateway::DAILY_IDENTIFIES - remaining);
    }

    /// Waits until a connection has its session and every event so far.
    pub async fn connected(&self) {
        self.state.expect("a gateway connection", |state| state.gateway.is_live().then_some(())).await;
    }

    /// Does something to the gateway connection, once there is one.
    pub async fn disrupt(&self, disruption: Disruption) {
        self.connected().await;
        self.state.update(|state| state.gateway.disrupt(disruption));
    }

    pub fn break_resuming(&self, how: BrokenResume) {
        self.state.update(|state| state.gateway.broken_resume = Some(how));
    }

    /// Does what a long absence would.
    pub fn expire_sessions(&self) {
        self.state.update(|state| state.gateway.expire_sessions());
    }

    /// Sends the last message or press again, under a new sequence number.
    pub fn repeat_last_event(&self) {
        self.state.update(|state| {
            let (name, data) = state.last_event.clone().unwrap();
            state.gateway.dispatch(name, &data);
        });
    }

    pub fn identifies(&self) -> usize {
        self.state.read(|state| state.gateway.identifies)
    }

    pub fn resumes(&self) -> usize {
        self.state.read(|state| state.gateway.resumes)
    }

    /// The mentions that have notified somebody.
    pub fn pings(&self) -> Vec<String> {
        self.state.read(|state| state.pings.clone())
    }

    pub fn thread_name(&self, id: &str) -> String {
        self.state.read(|state| state.threads.get(id).expect("a thread").clone())
    }

    /// Waits until the user is in the thread. Discord notifies nobody else of its messages.
    pub async fn joined(&self, thread: &str, user: User) {
        let member = (thread.to_owned(), user.id.to_owned());
        self.state
            .expect("a thread's member", |state| state.thread_members.contains(&member).then_some(()))
            .await;
    }

    pub fn delete_thread(&self, id: &str) {
        self.state.update(|state| state.delete_thread(id));
    }

    pub fn delete_message(&self, card: &Card) {
        self.state.update(|state| state.messages.retain(|message| message["id"] != card.id));
    }

    /// Takes the requests refused through the bot's own fault, for a test that expects some.
    pub fn take_mistakes(&self) -> Vec<String> {
        self.state.update(|state| std::mem::take(&mut state.mistakes))
    }
}

impl Phone for Discord {
    const SERVICE: &str = "discord";
    const URL_SETTING: &str = "apiUrl";
    const SILENCE_SETTING: &str = "";
    const SECRET: &str = "ODAwMDAwMDAwMDAwMDAwMDAx.Tests0.OnlyForTests-OnlyForTests_0123456789ab";
    const TEXT_LIMIT: usize = messages::CONTENT_LIMIT;

    async fn start() -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let discord = Self { address: listener.local_addr().unwrap(), state: Watched::default() };
        discord.state.update(|state| state.url = discord.url());
        tokio::spawn(axum::serve(listener, server::router(discord.state.clone())).into_future());
        discord
    }

    fn address(&self) -> SocketAddr {
        self.address
    }

    fn settings(&self) -> Value {
        let chat = format!("user:{}", OWNER.id);
        json!({"discord": {"botToken": Self::SECRET, "chatId": chat, "apiUrl": self.api_url()}})
    }

    async fn watch<R>(&self, what: &str, find: impl Fn(&[Card]) -> Option<R>) -> R {
        self.state.expect(what, |state| find(&state.cards)).await
    }

    async fn tap(&self, card: &Card, label: &str) {
        self.owner().tap(card, label).await;
    }

    async fn say(&self, text: &str) {
        self.owner().say(text);
    }

    async fn upload(&self, name: &str, bytes: &[u8]) {
        self.owner().upload("", &[(name, bytes)]);
    }
}

impl Drop for Discord {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.state.read(|state| eprintln!("{state}"));
        } else {
            let mistakes = self.take_mistakes();
            assert!(mistakes.is_empty(), "Discord refused {mistakes:#?}");
        }
    }
}
