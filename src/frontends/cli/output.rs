//! Writing to the terminal. Data goes to stdout, and everything else to stderr.

use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;

use crate::domain::text::spell_out;
use crate::protocol::Advice;

/// A closed pipe, as with `| head`, is not an error.
pub fn print(text: impl Display) -> io::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

pub fn json(value: &impl Serialize) -> io::Result<()> {
    print(serde_json::to_string_pretty(value)?)
}

pub fn say(text: impl Display) {
    let _ = writeln!(io::stderr(), "farhail: {}", inert(&text.to_string()));
}

pub fn warn(advice: &Advice) {
    advice.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
}

/// Makes the control characters in untrusted text visible, so that it cannot redraw the screen.
pub fn inert(text: &str) -> String {
    spell_out(&text.replace("\r\n", "\n"), |_| false)
}

/// Puts a line break and an indent before each line.
pub fn indent(text: &str) -> String {
    inert(text).lines().flat_map(|line| ["\n    ", line]).collect()
}
