//! Plays sound through whichever installed player works, as it arrives where the player allows it.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use tokio::io::AsyncWriteExt;
use tokio::sync::watch;

use super::Problem;
use super::audio::Format::{Aac, Flac, Mp3, Opus, Wav};
use super::audio::{self, Audio, Format};
use crate::platform::child::{self, Supervised};
use crate::platform::clock;
use crate::platform::session_environment::SessionEnvironment;

/// A player that is still running this long after its sound should have ended is stuck.
pub const GRACE: Duration = Duration::from_secs(5);
/// The limit on a download, so that a provider that never finishes cannot block the speech queue.
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(300);
const FILE_VARIABLE: &str = "FARHAIL_SOUND";
const ANY: &[Format] = &[Wav, Mp3, Opus, Aac, Flac];

struct Player {
    /// The program to look for on `PATH`.
    name: &'static str,
    formats: &'static [Format],
    input: Input,
}

enum Input {
    Stdin(&'static [&'static str]),
    /// The file's path is the only argument.
    File,
    /// This command, with the file's path in `FILE_VARIABLE`.
    Script(&'static [&'static str]),
}

/// The known players, with those that start fastest first.
const PLAYERS: &[Player] = &[
    Player { name: "afplay", formats: &[Wav, Mp3, Aac, Flac], input: Input::File },
    Player { name: "pw-play", formats: &[Wav], input: Input::Stdin(&["/dev/stdin"]) },
    Player { name: "paplay", formats: &[Wav], input: Input::Stdin(&[]) },
    Player { name: "aplay", formats: &[Wav], input: Input::Stdin(&["-q", "-"]) },
    Player {
        name: "mpv",
        formats: ANY,
        input: Input::Stdin(&["--no-video", "--no-terminal", "--cache=no", "-"]),
    },
    Player {
        name: "ffplay",
        formats: ANY,
        input: Input::Stdin(&["-nodisp", "-autoexit", "-loglevel", "error", "-probesize", "4096", "-"]),
    },
    Player { name: "mpg123", formats: &[Mp3], input: Input::Stdin(&["-q", "-"]) },
    Player { name: "play", formats: &[Wav], input: Input::Stdin(&["-q", "-t", "wav", "-"]) },
    Player {
        name: "termux-media-player",
        formats: ANY,
        // It returns at once, so the script polls until the sound has ended.
        input: Input::Script(&[
            "sh",
            "-c",
            "termux-media-player play \"$FARHAIL_SOUND\" && while termux-media-player info | grep -q Playing; do sleep 0.3; done",
        ]),
    },
    #[cfg(windows)]
    Player {
        name: "powershell",
        formats: &[Wav],
        input: Input::Script(&[
            "powershell",
            "-NoProfile",
            "-Command",
            "(New-Object Media.SoundPlayer $env:FARHAIL_SOUND).PlaySync()",
        ]),
    },
];

pub struct Players<'a> {
    environment: &'a SessionEnvironment,
    installed: Vec<(&'static Player, PathBuf)>,
}

/// What has arrived so far. It is all kept, so that a second player can start from the beginning.
#[derive(Default)]
struct Sound {
    bytes: Vec<u8>,
    is_complete: bool,
}

impl<'a> Players<'a> {
    pub fn find(environment: &'a SessionEnvironment) -> Self {
        let installed = PLAYERS.iter().filter_map(|player| Some((player, environment.find(player.name)?)));
        Self { environment, installed: installed.collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.installed.is_empty()
    }

    pub fn can_play(&self, format: Format) -> bool {
        self.installed.iter().any(|(player, _)| player.formats.contains(&format))
    }

    pub fn need(&self, format: Format) -> Result<(), Problem> {
        let lack = || {
            if self.is_empty() {
                super::NO_PLAYER.into()
            } else {
                format!("No installed player takes {format}. Install mpv or ffplay.")
            }
        };
        self.can_play(format).then_some(()).ok_or_else(lack)
    }

    pub async fn play(&self, mut audio: Audio<'_>, text: &str) -> Result<(), Problem> {
        self.need(audio.format)?;
        let (sound, format) = (watch::Sender::new(Sound::default()), audio.format);
        let receiving = async {
            while let Some(chunk) = audio.chunks.next().await.transpose()? {
                if sound.borrow().bytes.len() + chunk.len() > audio::MOST_BYTES {
                    return Err(audio::OVERSIZED.to_owned());
                }
                sound.send_modify(|sound| sound.bytes.extend(chunk));
            }
            sound.send_modify(|sound| sound.is_complete = true);
            if sound.borrow().bytes.is_empty() { Err("The voice produced no sound.".into()) } else { Ok(()) }
        };
        let receiving = async {
            clock::within(LONGEST_DOWNLOAD, receiving).await.ok_or("The provider's reply does not end.")?
        };
        let playing = async {
            let _ = sound.subscribe().wait_for(|sound| !sound.bytes.is_empty()).await;
            let mut problems = Vec::new();
            for (player, path) in self.installed.iter().filter(|(player, _)| player.formats.contains(&format))
            {
                match self.attempt(player, path, format, &sound, text).await {
                    Ok(()) => return Ok(()),
                    Err(error) => problems.push(format!("The player {} {error}.", player.name)),
                }
            }
            Err(problems.join(" "))
        };
        tokio::try_join!(receiving, playing).map(drop)
    }

    async fn attempt(
        &self,
        player: &Player,
        path: &std::path::Path,
        format: Format,
        sound: &watch::Sender<Sound>,
        text: &str,
    ) -> Result<(), child::Error> {
        let limit = async || {
            let mut changes = sound.subscribe();
            let whole = changes.wait_for(|sound| sound.is_complete).await;
            whole.map_or(GRACE, |sound| audio::longest_duration(format, &sound.bytes, text) + GRACE)
        };
        let mut command = self.environment.command(path);
        let Input::Stdin(arguments) = player.input else {
            let limit = limit().await;
            let mut bytes = sound.borrow().bytes.clone();
            audio::finish_wav(&mut bytes);
            let file = tempfile::Builder::new().suffix(&format!(".{format}")).tempfile()?.into_temp_path();
            std::fs::write(&file, bytes)?;
            match player.input {
                Input::Script([shell, arguments @ ..]) => {
                    command = self.environment.command(shell.as_ref());
                    command.args(arguments).env(FILE_VARIABLE, &file)
                }
                _ => command.arg(&file),
            };
            return child::run(&mut command, &[], limit).await.map(drop);
        };
        let Supervised { mut child, _group } =
            Supervised::spawn(command.args(arguments).stdin(Stdio::piped()).stderr(Stdio::piped()))?;
        let feeding = feed(child.stdin.take(), sound.subscribe());
        let stuck = async {
            let limit = limit().await;
            clock::sleep(limit).await;
            limit
        };
        tokio::select! {
            (output, _) = async { tokio::join!(child.wait_with_output(), feeding) } => child::judge(output?).map(drop),
            limit = stuck => Err(child::Error::Stuck(limit)),
        }
    }
}

/// Writes the sound to the player's stdin as it arrives. Stops early if the player exits.
async fn feed(stdin: Option<tokio::process::ChildStdin>, mut sound: watch::Receiver<Sound>) -> Option<()> {
    let (mut stdin, mut sent) = (stdin?, 0);
    loop {
        let more = Bytes::copy_from_slice(
            &sound.wait_for(|sound| sound.is_complete || sound.bytes.len() > sent).await.ok()?.bytes[sent..],
        );
        if more.is_empty() {
            return Some(());
        }
        stdin.write_all(&more).await.ok()?;
        sent += more.len();
    }
}
