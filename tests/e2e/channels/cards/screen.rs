//! Writes down what a channel shows, as text that is the same on every run.

use regex_lite::Regex;

#[cfg(target_os = "linux")]
use crate::support::dunst::{Dunst, Notification};
use crate::support::{Card, Home, Invocation, Phone, paired};

/// Somewhere that cards appear: a phone or the desktop.
pub trait Screen: Sized {
    /// An empty screen, and a home that sends to it.
    async fn open() -> (Self, Home);

    /// Gives a command the environment that it needs to find this screen.
    fn reach(&self, command: Invocation) -> Invocation {
        command
    }

    /// Waits for a message that contains `phrase`, then describes every message so far.
    async fn transcript_after(&self, phrase: &str) -> String;
}

impl<P: Phone> Screen for P {
    async fn open() -> (Self, Home) {
        paired().await
    }

    async fn transcript_after(&self, phrase: &str) -> String {
        self.card(phrase).await;
        let transcript: String = self.cards().await.iter().map(describe).collect();
        normalise(&transcript.replace(&self.url(), "SERVER"))
    }
}

#[cfg(target_os = "linux")]
impl Screen for Dunst {
    async fn open() -> (Self, Home) {
        (Self::start().await, Home::unconfigured())
    }

    fn reach(&self, command: Invocation) -> Invocation {
        command.on(&self.bus)
    }

    async fn transcript_after(&self, phrase: &str) -> String {
        self.notification(phrase).await;
        let describe = |Notification { summary, body, urgency, buttons, .. }| {
            let buttons = buttons.iter().map(|label| format!("button: [{label}]"));
            entry(&format!("{summary}\n{body}"), buttons.chain([format!("urgency: {urgency}")]))
        };
        normalise(&self.notifications().into_iter().map(describe).collect::<String>())
    }
}

fn describe(card: &Card) -> String {
    let styles = card.styled.iter().map(|(style, text)| format!("style: {style:?} {text:?}"));
    let buttons = card.buttons.iter().map(|button| format!("button: [{}] {}", button.label, button.action));
    let file = card.attachment.iter().map(|file| {
        let kind = if file.shown_as_image { "image" } else { "file" };
        format!("{kind}: {}", file.name)
    });
    entry(&card.text, styles.chain(buttons).chain(file).chain([format!("priority: {:?}", card.priority)]))
}

/// One message: its text behind a margin, then a line for each of its other properties.
fn entry(text: &str, properties: impl Iterator<Item = String>) -> String {
    let text = text.lines().map(|line| if line.is_empty() { "│".into() } else { format!("│ {line}") });
    text.chain(properties).map(|line| line + "\n").collect::<String>() + "\n"
}

/// Replaces the random parts: each question's code, the nonce in each button's data, and the id
/// that ntfy gives each button.
fn normalise(transcript: &str) -> String {
    let nonce = Regex::new(r"[\w-]+:(pick|tick|untick|done):").unwrap();
    let button_id = Regex::new(r#""id":"\w+""#).unwrap();
    let heading = Regex::new(r"(?m)^│ (#\w+) ").unwrap();
    let normalised = nonce.replace_all(transcript, "NONCE:$1:");
    let mut normalised = button_id.replace_all(&normalised, r#""id":"ID""#).into_owned();
    // Only codes from headings are replaced, so a wrong code elsewhere on a card shows in the diff.
    for found in heading.captures_iter(transcript) {
        normalised = normalised.replace(&found[1], "#CODE");
    }
    normalised
}
