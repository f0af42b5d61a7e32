//! Running the binary: to its end, in the background, or on a terminal.

use std::fs::File;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, ioctl_tiocsctty, kill_process, setsid};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::sync::Mutex;

use super::wait::{Watched, eventually, in_time};

/// A command line that has not been started.
pub struct Invocation(Command);

/// A running command, killed when dropped.
pub struct Process {
    child: Child,
    stdin: Mutex<Option<Box<dyn AsyncWrite + Unpin>>>,
    terminal: Option<OwnedFd>,
    pub stdout: Stream,
    /// On a terminal, all that the terminal shows.
    pub stderr: Stream,
}

/// What a process has written to one of its outputs.
#[derive(Clone, Default)]
pub struct Stream(Watched<Captured>);

#[derive(Default)]
struct Captured {
    bytes: Vec<u8>,
    ended: bool,
}

#[derive(Debug)]
pub struct Output {
    /// As a shell reports it: 128 plus the signal for a killed process.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Invocation {
    pub(super) fn new(command: std::process::Command) -> Self {
        let mut command = Command::from(command);
        command.kill_on_drop(true).stdout(Stdio::piped());
        Self(command)
    }

    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.0.env(name, value.to_string());
        self
    }

    /// Runs it inside a host's conversation. All commands in one conversation are one agent.
    pub fn in_session(self, id: &str) -> Self {
        self.env("CLAUDE_CODE_SESSION_ID", id)
    }

    /// Runs it with empty input, and checks its exit code.
    pub async fn exits(self, code: i32) -> Output {
        let process = self.spawn();
        process.close_stdin().await;
        process.exits(code).await
    }

    pub async fn succeeds(self) -> Output {
        self.exits(0).await
    }

    pub fn spawn(mut self) -> Process {
        self.0.stdin(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.0.spawn().unwrap();
        let (stdin, stderr) = (child.stdin.take().unwrap(), child.stderr.take().unwrap());
        Process::new(child, stdin, stderr)
    }

    /// Starts it as `$(farhail ...)` would in a terminal: only stdout is a pipe.
    pub fn spawn_on_terminal(mut self) -> Process {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        fcntl_setfd(&master, FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&master).unwrap();
        pty::unlockpt(&master).unwrap();
        let name = pty::ptsname(&master, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let terminal = rustix::fs::open(name, flags, Mode::empty()).unwrap();
        tcsetwinsize(&master, Winsize { ws_row: 50, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        // As its controlling terminal, this one turns Ctrl-C into a signal and is its `/dev/tty`.
        let controlling = terminal.try_clone().unwrap();
        let take_control = move || Ok(setsid().and_then(|_| ioctl_tiocsctty(&controlling))?);
        #[expect(unsafe_code, reason = "the closure makes two system calls and does not allocate")]
        unsafe {
            self.0.pre_exec(take_control);
        }
        self.0.stdin(terminal.try_clone().unwrap()).stderr(terminal);
        let end = || tokio::fs::File::from(File::from(master.try_clone().unwrap()));
        let mut process = Process::new(self.0.spawn().unwrap(), end(), end());
        process.terminal = Some(master);
        process
    }
}

impl Process {
    fn new(
        mut child: Child,
        stdin: impl AsyncWrite + Unpin + 'static,
        stderr: impl AsyncRead + Unpin + Send + 'static,
    ) -> Self {
        Self {
            stdin: Mutex::new(Some(Box::new(stdin))),
            terminal: None,
            stdout: Stream::capture(child.stdout.take().unwrap()),
            stderr: Stream::capture(stderr),
            child,
        }
    }

    pub async fn write_line(&self, line: &str) {
        self.write(&format!("{line}\n")).await;
    }

    pub async fn write(&self, text: &str) {
        self.write_bytes(text.as_bytes()).await;
    }

    pub async fn write_bytes(&self, bytes: &[u8]) {
        let mut stdin = self.stdin.lock().await;
        let stdin = stdin.as_mut().expect("stdin is open");
        let written = in_time("stdin to be read", stdin.write_all(bytes));
        written.await.unwrap();
        stdin.flush().await.unwrap();
    }

    /// Types at a prompt that reads key by key, once it does. Any sooner, the terminal would echo.
    pub async fn press(&self, keys: &str) {
        eventually("a prompt to read keys", async || (!self.echoes()).then_some(())).await;
        self.write(keys).await;
    }

    fn echoes(&self) -> bool {
        let terminal = self.terminal.as_ref().expect("it runs on a terminal");
        tcgetattr(terminal).unwrap().local_modes.contains(LocalModes::ECHO)
    }

    pub async fn close_stdin(&self) {
        self.stdin.lock().await.take();
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id().unwrap().try_into().unwrap()).unwrap()
    }

    /// Waits for the address of the page that it serves.
    pub async fn link(&self) -> url::Url {
        let find = |text: &str| {
            let (whole_lines, _) = text.rsplit_once('\n')?;
            whole_lines.split_whitespace().find(|word| word.starts_with("http://"))?.parse().ok()
        };
        self.stdout.expect("the page's link", find).await
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    /// Waits for the process to end and for its outputs to close, so a hub that kept its
    /// starter's pipes would fail here.
    pub async fn finish(mut self) -> Output {
        let status = in_time("farhail to exit", self.child.wait()).await.unwrap();
        let by_signal = status.signal().map(|signal| 128 + signal);
        Output {
            code: status.code().or(by_signal).unwrap(),
            stdout: self.stdout.whole().await,
            stderr: self.stderr.whole().await,
        }
    }

    pub async fn exits(self, code: i32) -> Output {
        let output = self.finish().await;
        assert_eq!(output.code, code, "{output:#?}");
        output
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let (stdout, stderr) = (self.stdout.text(), self.stderr.text());
            eprintln!("--- stdout\n{stdout:.4000}\n--- stderr\n{stderr:.4000}");
        }
    }
}

impl Stream {
    pub(super) fn capture(mut source: impl AsyncRead + Unpin + Send + 'static) -> Self {
        let stream = Self::default();
        let captured = stream.0.clone();
        tokio::spawn(async move {
            let mut buffer = vec![0; 1 << 16];
            // A terminal ends with an error rather than with an empty read.
            while let Ok(count @ 1..) = source.read(&mut buffer).await {
                captured.update(|it| it.bytes.extend(&buffer[..count]));
            }
            captured.update(|it| it.ended = true);
        });
        stream
    }

    pub fn text(&self) -> String {
        self.0.read(|it| String::from_utf8_lossy(&it.bytes).into())
    }

    /// Waits until `find` finds something in the text, and fails at once if the stream ends first.
    pub async fn expect<R>(&self, what: &str, find: impl Fn(&str) -> Option<R>) -> R {
        let look = |it: &Captured| {
            let found = find(&String::from_utf8_lossy(&it.bytes));
            (found.is_some() || it.ended).then_some(found)
        };
        let found = self.0.expect(what, look).await;
        found.unwrap_or_else(|| panic!("the output ended before {what}"))
    }

    pub async fn shows(&self, phrase: &str) {
        let find = |text: &str| text.contains(phrase).then_some(());
        self.expect(&format!("{phrase:?}"), find).await;
    }

    async fn whole(&self) -> String {
        let ended = |it: &Captured| it.ended.then_some(());
        self.0.expect("an output to close", ended).await;
        self.text()
    }
}

impl std::fmt::Display for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.stdout, self.stderr)
    }
}
