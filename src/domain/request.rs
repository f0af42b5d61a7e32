//! A tool call that a host asks permission for, in a form that is the same for every host.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::risk::Risks;
use super::text::{Text, counted};

/// The person approves what these parts show, so together with a change's diff they must hold all of the
/// call's input. The diff can be long, and travels as the details of the question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Request {
    pub kind: RequestKind,
    /// The host's own name for the tool.
    pub tool: String,
    /// The folder in which it would run.
    pub folder: String,
    /// The agent's project. A card gives paths within it as relative ones.
    #[serde(default)]
    pub project: String,
    #[serde(default)]
    pub risks: Risks,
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
    /// blocks, so that it cannot pass for farhail's words. What matters most comes first, because a lock
    /// screen shows only a line or two.
    pub fn summary(&self) -> String {
        let mut blocks = Vec::new();
        if let Some(ShellCommand { shell, text }) = &self.command {
            blocks.push(Text::code_in(shell.into(), text.trim_end_matches('\n')));
        }
        if let Some(change) = &self.change {
            let files: Vec<_> = change.files.iter().map(|file| self.file_line(file)).collect();
            blocks.extend([Text::code(&files.join("\n")), Text::markdown(change.to_string())]);
        }
        let tool = matches!(self.kind, RequestKind::Other | RequestKind::Read | RequestKind::Fetch);
        let lines: Vec<_> = [
            tool.then(|| self.tool.clone()),
            (self.folder != self.project).then(|| format!("in {}", self.relative(&self.folder))),
            (!self.arguments.is_empty()).then(|| self.arguments.clone()),
        ]
        .into_iter()
        .flatten()
        .collect();
        if !lines.is_empty() {
            blocks.insert(if tool { 0 } else { blocks.len() }, Text::code(&lines.join("\n")));
        }
        blocks.into_iter().map(|block| block.source).collect::<Vec<_>>().join("\n")
    }

    /// A word or two on what is asked, or else the risks.
    pub fn title(&self) -> String {
        if !self.risks.is_empty() {
            return format!(
                "⚠ {}",
                self.risks.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
            );
        }
        match self.kind {
            RequestKind::Command => "run",
            RequestKind::Edit => "edit",
            RequestKind::Read => "read",
            RequestKind::Fetch => "fetch",
            RequestKind::Other => "use a tool",
        }
        .into()
    }

    /// Some hosts put a word or two before the path, as in `Move A to B`.
    fn file_line(&self, file: &str) -> String {
        match self.relative(file) {
            line if file.starts_with(char::is_alphabetic) && self.project.len() > 1 => {
                line.replace(&format!(" {}/", self.project), " ")
            }
            path => path.into(),
        }
    }

    fn relative<'a>(&self, path: &'a str) -> &'a str {
        relative(path, &self.project)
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
        let texts = [&mut self.tool, &mut self.folder, &mut self.project, &mut self.arguments];
        for text in texts.into_iter().chain(files) {
            apply("", text);
        }
        if let Some(ShellCommand { shell, text }) = &mut self.command {
            apply((*shell).into(), text);
        }
        self
    }
}

/// `path` without the `project` in front, if it is within that.
pub fn relative<'a>(path: &'a str, project: &str) -> &'a str {
    let rest = path.strip_prefix(project).and_then(|rest| rest.strip_prefix(['/', '\\']));
    // After a second separator, the rest would look like an absolute path.
    rest.filter(|rest| !project.is_empty() && !rest.is_empty() && !rest.starts_with('/')).unwrap_or(path)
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
        write!(f, "{} ({})", counted(self.lines, "line"), counted(self.bytes, "byte"))
    }
}
