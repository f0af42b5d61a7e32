//! A tool call that a host asks permission for, in a form that is the same for every host.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::form::{Effect, Form};
use super::text::Text;

/// The person approves what these parts show, so together with a change's diff they must hold all of the
/// call's input. The diff can be long, and travels as the details of the question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Request {
    pub kind: RequestKind,
    /// The host's own name for the tool.
    pub tool: String,
    /// The folder in which it would run.
    pub folder: String,
    pub command: Option<ShellCommand>,
    pub change: Option<Change>,
    /// The rest of the input, as lines of `name: value`.
    #[serde(default)]
    pub arguments: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RequestKind {
    Command,
    Edit,
    Read,
    Fetch,
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ShellCommand {
    pub shell: Shell,
    pub text: String,
}

/// Its name is the one that marks a Markdown code block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Shell {
    Powershell,
    #[serde(other)]
    Sh,
}

/// What a call does to files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub files: Vec<String>,
    pub removed: Size,
    pub written: Size,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Size {
    pub lines: usize,
    pub bytes: usize,
}

impl Request {
    /// The Markdown that the person must see before allowing. Everything that the model wrote is in code
    /// blocks, so that it cannot pass for farhail's words.
    pub fn summary(&self) -> String {
        let mut blocks = vec![Text::code(&format!("{} in {}", self.tool, self.folder))];
        if let Some(change) = &self.change {
            blocks.extend([Text::code(&change.files.join("\n")), Text::markdown(change.to_string())]);
        }
        if let Some(ShellCommand { shell, text }) = &self.command {
            blocks.push(Text::code_in(shell.into(), text.trim_end_matches('\n')));
        }
        blocks.extend((!self.arguments.is_empty()).then(|| Text::code(&self.arguments)));
        blocks.into_iter().map(|block| block.source).collect::<Vec<_>>().join("\n")
    }

    /// The summary, and below it what each grant in `form` would cover.
    pub fn card_text(&self, form: &Form) -> Text {
        let mut lines = vec![self.summary()];
        for choice in &form.choices {
            if let Effect::Grant(offer) = &choice.effect {
                lines.push(format!("“{}” covers {}.", choice.label, offer.covers));
            }
        }
        Text::markdown(lines.join("\n"))
    }

    /// The same request with `screen` applied to each text. `screen` is given each in the code block that
    /// shows it, because the block's language decides how a command is parsed for credentials.
    pub fn screened(mut self, screen: impl Fn(&str) -> String) -> Self {
        let apply = |language: &str, text: &mut String| {
            let block = screen(&Text::code_in(language, text).source);
            let inner = block.split_once('\n').and_then(|(_, rest)| Some(rest.rsplit_once('\n')?.0));
            *text = inner.unwrap_or(&block).to_owned();
        };
        let files = self.change.iter_mut().flat_map(|change| &mut change.files);
        for text in [&mut self.tool, &mut self.folder, &mut self.arguments].into_iter().chain(files) {
            apply("", text);
        }
        if let Some(ShellCommand { shell, text }) = &mut self.command {
            apply((*shell).into(), text);
        }
        self
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.removed.lines {
            0 => write!(f, "Writes {}.", self.written),
            _ => write!(f, "Removes {} and writes {}.", self.removed, self.written),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let plural = |count| if count == 1 { "" } else { "s" };
        write!(f, "{} line{} ({} byte{})", self.lines, plural(self.lines), self.bytes, plural(self.bytes))
    }
}
