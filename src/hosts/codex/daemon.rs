//! Codex's terminal interface runs its sessions in a shared daemon. No hook can end a turn there, but a
//! request on the daemon's socket can.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::hosts::hook::Record;
use crate::platform::process::Process;
use crate::platform::websocket::{self, WebSocket};
use crate::platform::{net, os};
use crate::protocol::VERSION;

const SOCKET: &str = "app-server-control/app-server-control.sock";
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Daemon {
    socket: WebSocket,
    last_id: u64,
}

#[derive(Deserialize)]
struct Response {
    id: u64,
    /// The daemon's own requests have ids too.
    method: Option<String>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    message: String,
}

impl Daemon {
    /// Connects to the daemon that runs this session, if one does.
    pub async fn of(record: &Record) -> Option<Self> {
        record.host.filter(|&host| is_daemon(host))?;
        // A rollout is `sessions/YEAR/MONTH/DAY/NAME` within Codex's folder.
        let path = record.transcript.as_ref()?.ancestors().nth(5)?.join(SOCKET);
        let http = os::client_of_socket(&path, net::builder(false).no_proxy())?;
        let response =
            websocket::request(http.get("http://localhost/")).timeout(PATIENCE).send().await.ok()?;
        let mut daemon = Self { socket: WebSocket::over("Codex", response).await.ok()?, last_id: 0 };
        daemon
            .call("initialize", json!({ "clientInfo": { "name": "farhail", "version": VERSION } }))
            .await
            .ok()?;
        daemon.socket.send(&json!({ "method": "initialized" })).await.ok()?;
        Some(daemon)
    }

    pub async fn interrupt(&mut self, thread: &str) -> anyhow::Result<()> {
        // An empty id means whichever turn is under way.
        self.call("turn/interrupt", json!({ "threadId": thread, "turnId": "" })).await
    }

    pub async fn start_turn(&mut self, thread: &str, text: &str) -> anyhow::Result<()> {
        self.call("turn/start", json!({ "threadId": thread, "input": [{ "type": "text", "text": text }] }))
            .await
    }

    async fn call(&mut self, method: &str, params: Value) -> anyhow::Result<()> {
        self.last_id += 1;
        self.socket.send(&json!({ "id": self.last_id, "method": method, "params": params })).await?;
        loop {
            match self.socket.receive::<Response>(PATIENCE).await? {
                Response { id, method, .. } if id != self.last_id || method.is_some() => {}
                Response { error: Some(error), .. } => anyhow::bail!("Codex refused: {}", error.message),
                Response { error: None, .. } => return Ok(()),
            }
        }
    }
}

pub fn is_daemon(process: Process) -> bool {
    process.arguments().iter().any(|argument| argument == "--managed-daemon")
}

/// A terminal interface that may be showing this session. Nothing links the two, so it is one that runs in
/// the same folder with the same home.
pub fn terminal(record: &Record) -> Option<Process> {
    let homes = |environment: Vec<String>| {
        let mut homes: Vec<_> = environment
            .into_iter()
            .filter(|it| it.starts_with("HOME=") || it.starts_with("CODEX_HOME="))
            .collect();
        homes.sort();
        homes
    };
    let own_homes = homes(record.host.filter(|&host| is_daemon(host))?.details().environment);
    let is_interface = |arguments: &[String]| {
        arguments.first().is_some_and(|program| Path::new(program).file_stem() == Some("codex".as_ref()))
            && !arguments.iter().any(|argument| argument == "app-server")
    };
    Process::all().filter(|process| is_interface(&process.arguments())).find(|process| {
        let details = process.details();
        details.folder.as_ref() == Some(&record.folder) && homes(details.environment) == own_homes
    })
}
