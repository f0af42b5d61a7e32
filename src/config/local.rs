//! Combines a client's own sources of settings: its flags, its environment and its file.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::bail;

use super::addresses::withhold_credentials;
use super::{Changes, Error, Layer, Overlay, Settings, Source, compat};
use crate::platform::home::{self, Home};

/// Each variable and the setting that it sets. If two set the same one, the later wins.
const VARIABLES: &[(&str, &[&str])] = &[
    ("TELEGRAM_BOT_TOKEN", TELEGRAM_PAIR[0]),
    ("TELEGRAM_CHAT_ID", TELEGRAM_PAIR[1]),
    ("TELEGRAM_API_URL", &["telegram", "apiUrl"]),
    ("NTFY_SERVER_URL", &["ntfy", "serverUrl"]),
    ("NTFY_TOPIC", &["ntfy", "topic"]),
    ("NTFY_TOKEN", &["ntfy", "token"]),
    ("NTFY_USER", &["ntfy", "user"]),
    ("NTFY_PASSWORD", &["ntfy", "password"]),
    ("OPENAI_API_KEY", &["keys", "openai", "apiKey"]),
    ("OPENAI_BASE_URL", &["keys", "openai", "baseUrl"]),
    ("FAL_API_KEY", &["keys", "fal", "apiKey"]),
    ("FAL_KEY", &["keys", "fal", "apiKey"]),
    ("FAL_BASE_URL", &["keys", "fal", "baseUrl"]),
];
const TELEGRAM_PAIR: [&[&str]; 2] = [&["telegram", "botToken"], &["telegram", "chatId"]];
const FILE_VARIABLES: [&str; 2] = ["FARHAIL_CONFIG", compat::FILE_VARIABLE];

/// The hub must not inherit these variables from whichever client happens to start it.
pub fn is_settings_variable(name: &str) -> bool {
    compat::is_token_variable(name)
        || FILE_VARIABLES.contains(&name)
        || VARIABLES.iter().any(|(known, _)| *known == name)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Provenance {
    File,
    Environment,
    Flag,
}

#[derive(Clone)]
pub struct Local {
    hub_file: Source,
    /// This is set if the client may read a different file than the hub does.
    own: Option<Source>,
    named: Option<PathBuf>,
    /// Whether a named file that does not exist is an error.
    must_exist: bool,
    /// If this is set, it is used instead of every other source.
    pinned: Option<Layer>,
    /// If true, saved credentials are not sent to a server that a flag or variable names.
    withholds_credentials: bool,
    /// Whether a Telegram bot in the file or the flags wins over one in the variables.
    prefers_own_bot: bool,
    variables: Layer,
    flags: Layer,
}

impl Local {
    /// Reads the settings for a command that has neither `--config` nor flags for settings.
    pub fn of(home: &Home) -> Self {
        Self::from_sources(home, None, Layer::default())
    }

    pub fn from_sources(home: &Home, file: Option<PathBuf>, flags: Layer) -> Self {
        let variable = |name: &str| env::var(name).ok().filter(|value| !value.trim().is_empty());
        let named = file.or_else(|| FILE_VARIABLES.into_iter().find_map(variable).map(PathBuf::from));
        let named = named.and_then(|path| std::path::absolute(home::expand(&path)).ok());
        let own = named.clone().map(|path| Source::new(path, Vec::new()));
        let mut variables = Layer::default();
        for (name, path) in VARIABLES {
            variable(name).into_iter().for_each(|value| variables.set(path, value.into()));
        }
        Self {
            hub_file: Source::of(home),
            own,
            named,
            must_exist: true,
            pinned: None,
            withholds_credentials: false,
            prefers_own_bot: false,
            variables,
            flags,
        }
    }

    /// Returns the settings to send with the next call to the hub, and a warning if there is one.
    pub fn overlay(&mut self) -> Result<(Overlay, Option<String>), Error> {
        if self.pinned.is_some() {
            return Ok((Overlay { file: self.pinned.clone(), overrides: Layer::default() }, None));
        }
        let (mut overlay, warning) = self.read_sources()?;
        if self.withholds_credentials {
            let saved = self.saved()?;
            let kept = withhold_credentials(&saved, &overlay.overrides);
            if kept != saved {
                overlay.file = Some(kept);
            }
        }
        Ok((overlay, warning))
    }

    fn read_sources(&mut self) -> Result<(Overlay, Option<String>), Error> {
        let Some(own) = &mut self.own else {
            return Ok((Overlay { file: None, overrides: self.overrides(None) }, None));
        };
        own.refresh();
        self.hub_file.refresh();
        let missing = self.named.as_ref().filter(|path| !path.exists() && !own.is_saving());
        if let Some(path) = missing.filter(|_| self.must_exist) {
            return Err(Error::Unreadable { path: path.clone(), cause: "it does not exist".into() });
        }
        let warning = own
            .warning()
            .or(missing.map(|path| format!("The settings file {} does not exist.", path.display())));
        let file = own.layer()?.clone();
        let overrides = self.overrides(Some(&file));
        Ok((
            Overlay { file: Some(file).filter(|file| self.hub_file.layer() != Ok(file)), overrides },
            warning,
        ))
    }

    fn overrides(&self, file: Option<&Layer>) -> Layer {
        let mut overrides = self.variables.clone();
        // If only one of the two Telegram variables is set, it probably belongs to some project's own bot, so
        // both are ignored.
        let has_bot = [file, Some(&self.flags)]
            .into_iter()
            .flatten()
            .any(|layer| layer.get(TELEGRAM_PAIR[0]).is_some());
        if TELEGRAM_PAIR.iter().any(|path| overrides.get(path).is_none()) || self.prefers_own_bot && has_bot {
            TELEGRAM_PAIR.iter().for_each(|path| drop(overrides.take(path)));
        }
        overrides.merge(self.flags.clone());
        // The variables for speech providers win over the flags too.
        if let Some(keys) = self.variables.get(&["keys"]) {
            overrides.set(&["keys"], keys.clone());
        }
        overrides
    }

    /// Returns the settings that the hub will use for this client.
    pub fn settings(&mut self) -> Result<Settings, Error> {
        self.layer()?.settings().map_err(|error| self.name_variable(error))
    }

    /// Adds the name of the variable that caused a bad value. Otherwise the person would search the file for
    /// it.
    fn name_variable(&self, error: Error) -> Error {
        let Error::Value { key, .. } = &error else { return error };
        let is_cause = |(name, path): &&(&str, &[&str])| {
            path.join(".") == *key && env::var_os(name).is_some() && self.flags.get(path).is_none()
        };
        match VARIABLES.iter().rfind(is_cause) {
            Some((name, _)) => Error::Variable { name, error: Box::new(error) },
            None => error,
        }
    }

    pub fn layer(&mut self) -> Result<Layer, Error> {
        let (overlay, _) = self.overlay()?;
        self.hub_file.refresh();
        Ok(overlay.onto(overlay.file.as_ref().map_or_else(|| self.hub_file.layer(), Ok)?))
    }

    pub fn warning(&self) -> Option<String> {
        self.file().warning()
    }

    /// Returns the source of the value that is in effect.
    pub fn provenance(&mut self, path: &[&str]) -> Option<Provenance> {
        let value = self.layer().ok()?.get(path)?.clone();
        let sources = [(&self.variables, Provenance::Environment), (&self.flags, Provenance::Flag)];
        Some(
            sources
                .into_iter()
                .find(|(layer, _)| layer.get(path) == Some(&value))
                .map_or(Provenance::File, |(_, source)| source),
        )
    }

    pub fn variable_for(&self, path: &[&str]) -> Option<&serde_json::Value> {
        self.variables.get(path)
    }

    /// Makes a named file that does not exist a warning rather than an error.
    pub fn allowing_missing_file(self) -> Self {
        Self { must_exist: false, ..self }
    }

    /// Reads `files` while no file is named and the hub's does not exist. The later file wins.
    pub fn falling_back_to(mut self, files: Vec<PathBuf>) -> Self {
        self.own.get_or_insert_with(|| Source::new(self.hub_file.main().into(), files));
        self
    }

    pub fn preferring_own_bot(self) -> Self {
        Self { prefers_own_bot: true, ..self }
    }

    /// Use this in a process whose flags and variables an agent may have chosen.
    pub fn withholding_credentials(self) -> Self {
        Self { withholds_credentials: true, ..self }
    }

    /// Returns whether a saved credential is being withheld because it belongs to another server.
    pub fn is_withholding(&mut self) -> bool {
        let (Ok(saved), Ok((overlay, _))) = (self.saved(), self.read_sources()) else { return false };
        self.withholds_credentials && withhold_credentials(&saved, &overlay.overrides) != saved
    }

    /// Returns a copy that always gives exactly these settings.
    pub fn pinned_to(&self, layer: Layer) -> Self {
        Self { pinned: Some(layer), ..self.clone() }
    }

    /// Returns a copy that reads this process's file and ignores its flags and variables.
    pub fn file_alone(&self) -> Self {
        Self { variables: Layer::default(), flags: Layer::default(), ..self.clone() }
    }

    /// Returns a copy that reads only the hub's file.
    pub fn hub_file_alone(&self) -> Self {
        Self { own: None, named: None, ..self.file_alone() }
    }

    /// Returns the contents of the file, without the flags and variables.
    pub fn saved(&mut self) -> Result<Layer, Error> {
        let file = self.own.as_mut().unwrap_or(&mut self.hub_file);
        file.refresh();
        file.layer().cloned()
    }

    /// Fails if a source is broken at present, even while its last good contents are still in use.
    pub fn check(&mut self) -> anyhow::Result<()> {
        self.settings()?;
        match self.warning() {
            Some(problem) => bail!(problem),
            None => Ok(()),
        }
    }

    /// Names the flag or variable, if any, that gives a dotted key a value other than `saved`.
    pub fn overrider(&mut self, key: &str, saved: Option<&serde_json::Value>) -> Option<String> {
        let value = self.overlay().ok()?.0.overrides.at(key).filter(|&value| Some(value) != saved)?.clone();
        let is_cause = |(name, path): &&(&str, &[&str])| {
            path.join(".") == key && env::var(name).is_ok_and(|set| value == set)
        };
        Some(match VARIABLES.iter().rfind(is_cause).filter(|_| self.variables.at(key) == Some(&value)) {
            Some((name, _)) => format!("variable {name}"),
            None => format!("flag for {key}"),
        })
    }

    /// Returns the settings as they will be after this command has exited and its flags no longer apply.
    pub fn without_flags(&self) -> Self {
        Self { flags: Layer::default(), ..self.clone() }
    }

    /// If the file does not exist yet, it is created with the contents of the fallback files.
    pub fn save(&mut self, home: &Home, changes: &Changes) -> anyhow::Result<()> {
        home.create()?;
        self.layer()?;
        super::save::save(self.target(), self.file().layer()?, changes)
    }

    fn file(&self) -> &Source {
        self.own.as_ref().unwrap_or(&self.hub_file)
    }

    /// Returns the file that `save` writes.
    pub fn target(&self) -> &Path {
        self.file().main()
    }

    /// Returns the file in effect, or the one to create if there is none.
    pub fn path(&self) -> &Path {
        self.file().path()
    }

    /// Returns every file that may hold settings.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.own.iter().chain([&self.hub_file]).flat_map(Source::paths)
    }
}
