//! The address and token with which this machine uses another machine's hub.

use std::{env, fs, io};

use serde::Deserialize;

use super::{Result, unreachable};
use crate::config::tokens;
use crate::domain::access::{Access, Role};
use crate::domain::values::{BaseUrl, Id, Secret, parse_flag};
use crate::platform::home::{self, Home};
use crate::protocol::ErrorCode;

const URL_VARIABLE: &str = "FARHAIL_HUB";
pub const TOKEN_VARIABLE: &str = "FARHAIL_TOKEN";
/// Setting this to 1 has the same effect as `connect --behind-proxy`.
const TUNNEL_VARIABLE: &str = "FARHAIL_BEHIND_PROXY";

/// The remote hub to use. It has its own file, so that a mistake in the settings cannot start a local hub.
#[derive(Clone, Debug, Deserialize)]
pub struct Connection {
    pub url: BaseUrl,
    pub token: Secret,
    /// Whether it comes from the file, where `farhail connect` put it after checking the token.
    #[serde(skip)]
    pub(super) is_saved: bool,
}

pub fn is_connected(home: &Home) -> bool {
    variable(URL_VARIABLE).is_some() || home.connection().exists()
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// Refuses a token that is not an agent's. Only the hub knows a token's role, so this runs on the first call.
pub(super) fn check_role(grant: &Access) -> Result<()> {
    let refusal = "that is a person's token, with which agents here could answer their own questions. \
        Make one without --person.";
    (grant.role == Role::Agent).then_some(()).ok_or_else(|| ErrorCode::Forbidden.because(refusal))
}

impl Connection {
    /// Checks what can be checked offline. `is_tunnelled` says that something else encrypts the traffic.
    pub fn new(home: &Home, url: BaseUrl, token: &str, is_tunnelled: bool) -> anyhow::Result<Self> {
        let token = token.trim();
        anyhow::ensure!(
            url.as_str().starts_with("https") || url.is_loopback() || is_tunnelled,
            "the token would cross the network unencrypted. Use https. If a tunnel protects it, give \
             `connect` --behind-proxy, or set {TUNNEL_VARIABLE}=1 beside {URL_VARIABLE}."
        );
        anyhow::ensure!(!token.is_empty(), "no token was given.");
        anyhow::ensure!(
            !url.as_str().ends_with("/mcp") && !url.as_str().ends_with("/sse"),
            "give the address without /mcp or /sse."
        );
        anyhow::ensure!(
            !tokens::list(home)?.iter().any(|own| own.opens_with(token)),
            "that token is this machine's own, and a machine cannot connect to itself. Use it on the other one."
        );
        Ok(Self { url, token: Id(token.into()).into(), is_saved: false })
    }

    pub fn find(home: &Home) -> Result<Option<Self>> {
        if let Some(url) = variable(URL_VARIABLE) {
            let url = url
                .try_into()
                .map_err(|expected| unreachable(format!("{URL_VARIABLE} is not valid: {expected}")))?;
            let token = variable(TOKEN_VARIABLE)
                .ok_or_else(|| unreachable(format!("{URL_VARIABLE} is set and {TOKEN_VARIABLE} is not")))?;
            let is_tunnelled = variable(TUNNEL_VARIABLE).and_then(|value| parse_flag(&value)) == Some(true);
            let refused =
                |error| ErrorCode::Settings.because(format!("{URL_VARIABLE} cannot be used: {error:#}"));
            return Self::new(home, url, &token, is_tunnelled).map(Some).map_err(refused);
        }
        Self::saved(home)
    }

    pub fn saved(home: &Home) -> Result<Option<Self>> {
        let damaged = || {
            unreachable(format!(
                "{} cannot be read. Run `farhail connect` again",
                home.connection().display()
            ))
        };
        match fs::read(home.connection()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => {
                let saved =
                    read.ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).ok_or_else(damaged)?;
                Ok(Some(Self { is_saved: true, ..saved }))
            }
        }
    }

    pub fn save(&self, home: &Home) -> io::Result<()> {
        let json = serde_json::json!({ "url": self.url.as_str(), "token": self.token.expose() });
        home::write_private(&home.connection(), format!("{json:#}\n").as_bytes())
    }
}
