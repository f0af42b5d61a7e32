//! Setting a topic up and checking it, without publishing anything.

use reqwest::{Method, StatusCode};

use super::api::Api;
use super::errors;
use crate::channels::Result;
use crate::channels::guide::{Field, Finding, Guide, Health, Hyperlink, Invitation, Link};

pub const GUIDE: Guide = Guide {
    service: "ntfy",
    title: "ntfy",
    summary: "no account; the quickest",
    explanation: "Install the ntfy app from your phone's store. farhail makes a long random topic, which works as a password.",
    fields: &[
        Field::optional("topic", "Topic", true),
        Field::optional("token", "Access token", true),
        Field::optional("user", "User", false),
        Field::optional("password", "Password", true),
    ],
    address_key: "serverUrl",
    link: Link::Secret { key: "topic" },
};

pub async fn invite(api: &Api) -> Result<Invitation> {
    may_write(api).await?;
    let url = format!("{}/{}", api.base, api.topic());
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let app = format!("ntfy://{rest}{}", if scheme == "http" { "?secure=false" } else { "" });
    Ok(Invitation {
        instructions: format!(
            "In the ntfy app, subscribe to this topic on {}:\n{}\nThen tap the button on the question that is waiting there.",
            api.base,
            api.topic()
        ),
        links: vec![
            Hyperlink { label: "In a browser", url: url.clone() },
            Hyperlink { label: "In the Android app", url: app },
        ],
        obstacle: None,
    })
}

/// Access is checked before the priority, so a refusal of the priority means that all is well.
async fn may_write(api: &Api) -> Result<()> {
    let request = api.request(Method::POST, &format!("{}?priority=none", api.topic()))?;
    match api.http.within(api.http.timeout(0), request.send()).await?.status() {
        StatusCode::BAD_REQUEST => Ok(()),
        status => Err(errors::classify(status, &[])),
    }
}

pub async fn examine(api: &Api) -> Vec<Finding> {
    let writing = may_write(api).await;
    let mut findings =
        vec![Finding::from_result("sending", writing.as_ref().map(|()| "farhail may publish to the topic."))];
    if writing.is_ok() {
        findings.push(match api.buttons_work().await {
            Ok(false) => Health::Fail.of(
                "reply topic",
                format!("Cards have no buttons. On the server, run `ntfy access everyone {} write-only`, and let farhail's user read that topic.", api.topic.reply_pattern()),
            ),
            probed => Finding::from_result("reply topic", probed.map(|_| "Buttons work.")),
        });
    }
    if api.topic.is_short() && api.is_anonymous() {
        findings.push(Health::Note.of(
            "topic",
            "Its name is short, and whoever guesses it can answer. `farhail setup ntfy` makes a long one.",
        ));
    }
    findings
}
