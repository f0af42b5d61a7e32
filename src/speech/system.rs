//! The system's own voice, which needs no key. Text always goes in on stdin, so that none of it
//! can be taken for an option.

use std::ffi::OsString;
use std::time::Duration;

use tokio::process::Command;

use super::Problem;
use super::audio::{self, Audio, Format};
use super::player::{GRACE, Players};
use super::settings::System;
use crate::platform::session_environment::SessionEnvironment;
use crate::platform::{child, home};

const WINDOWS_SCRIPT: &str = "[Console]::InputEncoding = [Text.Encoding]::UTF8; Add-Type -AssemblyName System.Speech; \
    (New-Object Speech.Synthesis.SpeechSynthesizer).Speak([Console]::In.ReadToEnd())";
/// Extra time for a neural voice to load its model.
const START_UP: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
enum Program {
    Piper,
    Say,
    Powershell,
    TermuxTtsSpeak,
    EspeakNg,
    Espeak,
}

pub struct Engine {
    program: Program,
    command: Command,
}

impl Engine {
    pub fn find(settings: &System, environment: &SessionEnvironment) -> Option<Self> {
        let candidates = [
            (Program::Piper, settings.piper_model.is_some()),
            (Program::Say, cfg!(target_os = "macos")),
            (Program::Powershell, cfg!(windows)),
            (Program::TermuxTtsSpeak, true),
            (Program::EspeakNg, true),
            (Program::Espeak, true),
        ];
        candidates.into_iter().filter(|(_, applies)| *applies).find_map(|(program, _)| {
            let mut command = environment.command(&environment.find(program.into())?);
            command.args(arguments(program, settings));
            Some(Self { program, command })
        })
    }

    pub fn needs_player(&self) -> bool {
        matches!(self.program, Program::Piper | Program::EspeakNg | Program::Espeak)
    }

    /// Speaks `text`, and returns the name of the program that did.
    pub async fn speak(mut self, text: &str, players: &Players<'_>) -> Result<&'static str, Problem> {
        let (name, needs_player) = (self.program.into(), self.needs_player());
        if needs_player {
            players.need(Format::Wav)?;
        }
        // Break up `[[`, which starts a command for `say` and phonemes for espeak. Remove control characters,
        // which start espeak's commands.
        let words = text.replace('[', "[ ").replace(char::is_control, " ");
        let limit = audio::longest_reading(text) + GRACE + START_UP;
        let output = child::run(&mut self.command, words.as_bytes(), limit)
            .await
            .map_err(|error| format!("{name} {error}."))?;
        if needs_player {
            players.play(Audio::whole(Format::Wav, output), text).await?;
        }
        Ok(name)
    }
}

fn arguments(program: Program, settings: &System) -> Vec<OsString> {
    let fixed: &[&str] = match program {
        Program::Piper => &["-f", "-"],
        Program::Say => &["-f", "-"],
        Program::Powershell => &["-NoProfile", "-Command", WINDOWS_SCRIPT],
        Program::TermuxTtsSpeak => &[],
        Program::EspeakNg | Program::Espeak => &["--stdin", "--stdout"],
    };
    let voice = settings.voice.as_ref().map(|voice| OsString::from(&voice.0));
    let rate = settings.rate.map(|rate| OsString::from(rate.to_string()));
    let options = match program {
        Program::Piper => {
            vec![("-m", settings.piper_model.as_deref().map(|model| home::expand(model).into()))]
        }
        Program::Say => vec![("-v", voice), ("-r", rate)],
        Program::EspeakNg | Program::Espeak => vec![("-v", voice), ("-s", rate)],
        Program::TermuxTtsSpeak => vec![("-l", voice)],
        Program::Powershell => Vec::new(),
    };
    let options = options.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten();
    fixed.iter().map(OsString::from).chain(options).collect()
}
