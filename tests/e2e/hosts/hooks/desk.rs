//! A paired user, their keyboard, and the hooks that their hosts start.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::{NEVER, Session, assert_undecided};
use crate::support::{Card, Home, Invocation, Output, Phone, Process, Telegram, eventually, in_time};

pub struct Desk {
    pub home: Home,
    pub phone: Telegram,
}

impl Desk {
    /// Someone whose keyboard cannot be watched. No timer runs out unless `hooks` shortens it.
    pub async fn unwatched(hooks: Value) -> Self {
        let phone = Telegram::start().await;
        let desk = Self { home: Home::unconfigured(), phone };
        desk.configure(hooks);
        desk.stand_in("codex", "codex");
        desk
    }

    /// Someone who is typing.
    pub async fn occupied(hooks: Value) -> Self {
        let desk = Self::unwatched(hooks).await;
        desk.watch_keyboard_with("xprintidle");
        desk
    }

    /// Someone who has run `farhail away`.
    pub async fn away() -> Self {
        let desk = Self::unwatched(json!({})).await;
        desk.run("away").await;
        desk
    }

    pub fn configure(&self, hooks: Value) {
        let mut all = json!({"idleAfter": NEVER, "promptAtLatest": NEVER, "shortTurn": NEVER});
        all.as_object_mut().unwrap().extend(hooks.as_object().unwrap().clone());
        let mut settings = self.phone.settings();
        settings["hooks"] = all;
        settings["desktop"] = json!({"enabled": false});
        self.home.configure(settings);
    }

    pub async fn run(&self, command: &str) -> Output {
        self.home.farhail(&[command]).succeeds().await
    }

    pub fn watch_keyboard_with(&self, program: &str) {
        self.touch_keyboard();
        self.stand_in("idle", program);
    }

    /// Just short of [`NEVER`], for ever, so that farhail has to look again soon.
    pub fn touch_keyboard(&self) {
        self.report_idle("3599900");
    }

    /// For longer than [`NEVER`].
    pub fn leave_keyboard(&self) {
        self.report_idle("7200000");
    }

    pub fn report_idle(&self, milliseconds: &str) {
        fs::write(self.file("next"), format!("{milliseconds}\n")).unwrap();
        fs::rename(self.file("next"), self.file("idle")).unwrap();
    }

    /// Waits until farhail has seen the keyboard as it is now, and has come back to look again.
    pub async fn keyboard_watched(&self) {
        let looks = || self.read("looks").lines().count();
        let enough = looks() + 2;
        eventually("two looks at the keyboard", async || (looks() >= enough).then_some(())).await;
    }

    /// Waits for `codex queue`, and returns its runs as lines of `THREAD: MESSAGE`.
    pub async fn queued_for_codex(&self) -> String {
        eventually("codex queue", async || Some(self.read("queued")).filter(|it| it.ends_with('\n'))).await
    }

    pub fn hook(&self, session: Session) -> Invocation {
        session.hook(&self.home, &[])
    }

    pub async fn start(&self, session: Session, event: Value) -> Process {
        feed(self.hook(session), event).await
    }

    pub async fn finish(&self, session: Session, event: Value) -> Output {
        self.start(session, event).await.finish().await
    }

    /// Runs a hook that must end by itself, with nothing to say.
    pub async fn tell(&self, session: Session, event: Value) {
        assert_undecided(&self.finish(session, event).await);
    }

    /// Plays a whole turn, and returns the hook for its end.
    pub async fn turn(&self, session: Session, last_message: &str) -> Process {
        self.start(session, session.turn_start()).await.exits(0).await;
        if session.host == "cursor" {
            self.tell(session, session.response(last_message)).await;
        }
        self.start(session, session.turn_end(last_message)).await
    }

    /// Plays a whole turn whose end waits for no reply.
    pub async fn unheeding_turn(&self, session: Session, last_message: &str) {
        self.tell(session, session.turn_start()).await;
        let end = feed(session.hook(&self.home, &["--no-wait"]), session.turn_end(last_message)).await;
        assert_undecided(&end.finish().await);
    }

    /// Asks leave to run a command, and waits for the card.
    pub async fn prompt(&self, session: Session, command: &str) -> (Process, Card) {
        let earlier = self.phone.cards_with(command).await.len();
        let hook = self.start(session, session.request_to_run(command)).await;
        (hook, self.phone.nth_card(earlier, command).await)
    }

    /// Waits until the hub has taken in all that the person has done.
    pub async fn heard(&self) {
        self.phone.polled().await;
    }

    /// Every message so far. One more is sent behind them, so that none is still on its way.
    pub async fn alerts(&self) -> Vec<Card> {
        const MARKER: &str = "That is all so far";
        let earlier = self.phone.cards_with(MARKER).await.len();
        self.home.farhail(&["notify", MARKER]).succeeds().await;
        self.phone.nth_card(earlier, MARKER).await;
        let mut cards = self.phone.cards().await;
        cards.retain(|card| !card.text.contains(MARKER));
        cards
    }

    pub async fn assert_alerts(&self, count: usize) {
        let alerts = self.alerts().await;
        assert_eq!(alerts.len(), count, "{alerts:#?}");
    }

    fn stand_in(&self, script: &str, program: &str) {
        let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/hosts/hooks/stand-ins");
        symlink(scripts.join(script), self.home.bin().join(program)).unwrap();
    }

    fn file(&self, name: &str) -> PathBuf {
        self.home.bin().with_file_name(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.file(name)).unwrap_or_default()
    }
}

pub async fn feed(hook: Invocation, event: Value) -> Process {
    let hook = hook.spawn();
    hook.write_line(&event.to_string()).await;
    hook.close_stdin().await;
    hook
}

/// Runs any program as the owner of `home`, on input that need not be text.
pub async fn run_to_end(home: &Home, command: &mut Command, input: &[u8]) -> Output {
    let own: Vec<_> =
        command.as_std().get_envs().map(|(k, v)| (k.to_owned(), v.unwrap().to_owned())).collect();
    let user = home.bin().parent().unwrap().to_owned();
    command.env_clear().env("PATH", home.bin()).env("HOME", &user).env("FARHAIL_HOME", &home.path).envs(own);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.current_dir(user.join(Home::PROJECT)).kill_on_drop(true).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    // A program that has seen enough may close the pipe.
    let write = async move { stdin.write_all(input).await.ok() };
    let (_, output) =
        in_time("a program to end", async { tokio::join!(write, child.wait_with_output()) }).await;
    let output = output.unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Output {
        code: output.status.code().unwrap_or(-1),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}
