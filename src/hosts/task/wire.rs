//! A host's process, and the lines of JSON that go to and from it.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use futures_util::StreamExt;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdout, Command};
use tokio::sync::mpsc;
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};

use crate::domain::text::excerpt;
use crate::platform::child::Supervised;
use crate::platform::process::Process;
use crate::platform::{clock, os};

/// A line can hold a tool's whole output, or an image.
const LONGEST_LINE: usize = 64 << 20;
/// Some hosts print a banner. This many lines in a row that are not JSON are no protocol.
const MOST_STRAY_LINES: usize = 1000;
const KEPT_BYTES: usize = 600;
/// How long a host gets to end by itself, which also ends the commands that it has started.
const FAREWELL: Duration = Duration::from_secs(3);

pub struct Wire {
    name: String,
    process: Supervised,
    outbox: Option<mpsc::UnboundedSender<Value>>,
    stdout: FramedRead<ChildStdout, AnyDelimiterCodec>,
    stderr: Option<ChildStderr>,
    /// The end of what it has printed besides messages.
    remarks: Vec<u8>,
    stray_lines: usize,
}

impl Wire {
    pub fn start(name: &str, mut command: Command, umask: u32) -> anyhow::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // farhail's own files are private, and the agent's should be as the person's usually are.
        let own_mask = os::set_umask(umask);
        let spawned = Supervised::spawn(&mut command);
        os::set_umask(own_mask);
        let mut process = spawned.with_context(|| format!("{name} could not be run"))?;
        let child = &mut process.child;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).context("it has no pipes")?;
        // Writing has a task of its own, because a host may write a lot before it reads again.
        let (outbox, mut messages) = mpsc::unbounded_channel::<Value>();
        tokio::spawn(async move {
            while let Some(message) = messages.recv().await
                && stdin.write_all(format!("{message}\n").as_bytes()).await.is_ok()
            {}
        });
        let stdout = FramedRead::new(
            stdout,
            AnyDelimiterCodec::new_with_max_length(vec![b'\n'], Vec::new(), LONGEST_LINE),
        );
        let (name, stderr) = (name.to_owned(), child.stderr.take());
        Ok(Self { name, process, outbox: Some(outbox), stdout, stderr, remarks: Vec::new(), stray_lines: 0 })
    }

    pub fn process(&self) -> Option<Process> {
        Process::with_id(self.process.child.id()?)
    }

    pub fn send(&self, message: Value) {
        let _ = self.outbox.as_ref().map(|outbox| outbox.send(message));
    }

    /// The next message. The error says how the host has failed. Cancelling it loses nothing.
    pub async fn receive(&mut self) -> anyhow::Result<Value> {
        let mut chunk = [0; 1024];
        loop {
            tokio::select! {
                biased;
                line = self.stdout.next() => match line {
                    Some(Ok(line)) => match serde_json::from_slice(&line) {
                        Ok(message @ Value::Object(_)) => {
                            self.stray_lines = 0;
                            return Ok(message);
                        }
                        _ => {
                            self.stray_lines += 1;
                            self.remark(&[&line[..], b"\n"].concat());
                            ensure!(self.stray_lines < MOST_STRAY_LINES, self.failure("prints what is not its protocol"));
                        }
                    },
                    Some(Err(_)) => return Err(self.failure("printed a line without an end")),
                    None => return Err(self.exit().await),
                },
                Some(read) = async { self.stderr.as_mut()?.read(&mut chunk).await.ok() } => match read {
                    0 => self.stderr = None,
                    _ => self.remark(&chunk[..read]),
                },
                // A child of the host's may keep its output open after it has died.
                _ = self.process.child.wait() => return Err(self.exit().await),
            }
        }
    }

    async fn exit(&mut self) -> anyhow::Error {
        let mut rest = Vec::new();
        if let Some(stderr) = self.stderr.as_mut() {
            clock::within(Duration::from_millis(200), stderr.take(1 << 20).read_to_end(&mut rest)).await;
        }
        self.remark(&rest);
        match clock::within(FAREWELL, self.process.child.wait()).await {
            Some(Ok(status)) => self.failure(&format!("exited with status {}", os::exit_code(status))),
            _ => self.failure("closed its output"),
        }
    }

    fn remark(&mut self, bytes: &[u8]) {
        self.remarks.extend_from_slice(bytes);
        self.remarks.drain(..self.remarks.len().saturating_sub(KEPT_BYTES));
    }

    /// Says what the host did, with the last that it printed.
    pub fn failure(&self, what: &str) -> anyhow::Error {
        let remarks = strip_ansi_escapes::strip_str(String::from_utf8_lossy(&self.remarks));
        // The cut may have left half of a credential, which could no longer be masked.
        let is_cut = self.remarks.len() == KEPT_BYTES;
        match excerpt(remarks.trim_start_matches(|c: char| is_cut && !c.is_whitespace()), KEPT_BYTES) {
            said if said.is_empty() => anyhow!("{} {what}", self.name),
            said => anyhow!("{} {what}. It said: {said}", self.name),
        }
    }

    /// Closes the host's input, and kills whatever of it does not end then.
    pub async fn close(mut self) {
        self.outbox = None;
        clock::within(FAREWELL, async { while self.receive().await.is_ok() {} }).await;
    }
}
