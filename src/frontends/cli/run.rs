//! `farhail run`: runs a command and reports how it ended.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io;
use std::time::{Duration, Instant};

use clap::Args;
use parking_lot::Mutex;
use same_file::Handle;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

use super::options::AgentOptions;
use super::{Exit, notify, output};
use crate::client::Presence;
use crate::domain::message::{Content, Priority};
use crate::domain::secrets;
use crate::domain::text::Text;
use crate::platform::os::{self, Interrupts};

/// This is large enough to hold all of a private key that ends within the last lines, so that it can be
/// masked.
const TAIL_BYTES: usize = 32 << 10;
const TAIL_LINES: usize = 15;
const LINE_BYTES: usize = 160;
/// A child's own children may keep its pipes open long after it has ended.
const SILENCE: Duration = Duration::from_millis(200);

/// Run a command, then send its outcome, its time and its last lines
#[derive(Args)]
#[command(
    after_help = "Its input, output and exit status pass through.\n\nExample:\n  farhail run -- cargo test"
)]
pub struct Run {
    #[command(flatten)]
    agent: AgentOptions,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Run {
    pub(super) async fn run(self) -> anyhow::Result<Exit> {
        let (started, tail) = (Instant::now(), Mutex::default());
        let words: Vec<_> = self.command.iter().map(|word| word.to_string_lossy()).collect();
        let mut interrupts = Interrupts::catch()?;
        let ended = execute(&self.command, &tail, &mut interrupts).await;
        let (exit, failure) = ended.unwrap_or_else(|error| {
            output::say(format_args!("cannot run {}: {error}", words[0]));
            tail.lock().extend(error.to_string().bytes());
            let code = if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
            (Exit::Code(code), Some(format!("Failed with exit status {code}")))
        });
        let took =
            humantime::format_duration(Duration::from_secs(started.elapsed().as_secs_f64().round() as u64));
        let (title, priority) = match failure {
            None => (format!("✅ Succeeded in {took}"), Priority::Normal),
            Some(failure) => (format!("❌ {failure} after {took}"), Priority::High),
        };
        let command = shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default();
        let shown = format!(
            "{}\n{}",
            secrets::clip(&format!("$ {command}"), 400),
            last_lines(tail.into_inner().make_contiguous())
        );
        let content = Content { title: Some(title), priority, ..Content::new(Text::code(shown.trim_end())) };
        let notice =
            async { anyhow::Ok(self.agent.session(Presence::Passing)?.notify(content.into()).await?) };
        // Exit with the command's status even if the notice fails.
        match notice.await {
            Ok(sent) => drop(notify::report(&sent)),
            Err(error) => output::say(format_args!("the outcome was not sent. {error:#}")),
        }
        Ok(exit)
    }
}

/// Runs the command. Returns how to exit, and what went wrong if anything did.
async fn execute(
    command: &[OsString],
    tail: &Mutex<VecDeque<u8>>,
    interrupts: &mut Interrupts,
) -> io::Result<(Exit, Option<String>)> {
    let ((stdout, to_stdout), (stderr, to_stderr)) = (os::pipe()?, os::pipe()?);
    // If stdout and stderr go to the same place, they share a pipe, which keeps their lines in order.
    let is_merged =
        Handle::stdout().is_ok_and(|stdout| Handle::stderr().is_ok_and(|stderr| stdout == stderr));
    let to_stderr = if is_merged {
        drop(to_stderr);
        to_stdout.try_clone()?
    } else {
        to_stderr
    };
    let mut child =
        Command::new(&command[0]).args(&command[1..]).stdout(to_stdout).stderr(to_stderr).spawn()?;
    let (pid, ended) = (child.id(), CancellationToken::new());
    let mut interrupted = None;
    let waiting = async {
        let _ended = ended.drop_guard_ref();
        loop {
            tokio::select! {
                biased;
                interrupt = interrupts.next() => pid.into_iter().for_each(|pid| interrupted.insert(interrupt).forward(pid)),
                status = child.wait() => return status,
            }
        }
    };
    let (status, stdout, stderr) = tokio::join!(
        waiting,
        tee(stdout, tokio::io::stdout(), tail, &ended),
        tee(stderr, tokio::io::stderr(), tail, &ended)
    );
    let (status, lost) =
        (status?, stdout.and(stderr).err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe));
    let code = os::exit_code(status);
    let exit =
        interrupted.filter(|interrupt| interrupt.ended(status)).map_or(Exit::Code(code), Exit::Interrupted);
    Ok(match (lost, os::signal_name(status)) {
        (Some(error), _) => {
            output::say(format_args!("cannot write the command's output: {error}"));
            (Exit::Code(code.max(1)), Some(format!("Lost its output ({error})")))
        }
        (None, Some(signal)) => (exit, Some(format!("Ended by {signal} (exit status {code})"))),
        (None, None) => (exit, (code != 0).then(|| format!("Failed with exit status {code}"))),
    })
}

/// If our own reader goes away, this returns and closes the pipe, so the child sees a broken pipe as it would
/// without farhail.
async fn tee(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    tail: &Mutex<VecDeque<u8>>,
    ended: &CancellationToken,
) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        let abandoned = async {
            ended.cancelled().await;
            tokio::time::sleep(SILENCE).await;
        };
        let chunk = tokio::select! {
            biased;
            count = from.read(&mut buffer) => &buffer[..count?],
            () = abandoned => &[],
        };
        if chunk.is_empty() {
            return Ok(());
        }
        {
            let mut tail = tail.lock();
            tail.extend(&chunk[chunk.len().saturating_sub(TAIL_BYTES)..]);
            let excess = tail.len().saturating_sub(TAIL_BYTES);
            tail.drain(..excess);
        }
        to.write_all(chunk).await?;
        to.flush().await?;
    }
}

/// Returns the last lines as a terminal would show them: without colours, and with only the last state of a
/// progress bar.
fn last_lines(tail: &[u8]) -> String {
    let text = String::from_utf8_lossy(tail);
    // A full buffer starts in the middle of a line. Drop that part, because a secret whose name was cut off
    // would not be masked.
    let text = match text.trim_end().split_once(['\n', '\r']) {
        _ if tail.len() < TAIL_BYTES => &text,
        Some((_, whole_lines)) => whole_lines,
        None => text.trim_start_matches(|c: char| !c.is_whitespace()),
    };
    let shown = |line: &str| {
        let line = line.rsplit('\r').find(|state| !state.is_empty()).unwrap_or_default();
        strip_ansi_escapes::strip_str(line.replace('\t', "    "))
    };
    // Mask before dropping lines, because a private key is recognised only by its first line.
    let text = secrets::mask_recognisable(&text.trim_end().lines().map(shown).collect::<Vec<_>>().join("\n"));
    let lines: Vec<_> = text.lines().collect();
    let last = &lines[lines.len().saturating_sub(TAIL_LINES)..];
    last.iter().map(|line| secrets::clip(line, LINE_BYTES)).collect::<Vec<_>>().join("\n")
}
