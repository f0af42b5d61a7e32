//! Reads the variables that configure termux-notification-list-mcp's HTTP server. Each has a current name and
//! an earlier one.

use anyhow::{Context, bail};

use crate::config::tokens::Token;
use crate::domain::access::{Access, DEFAULT_NAME, Role};

pub struct Environment {
    pub port: Option<u16>,
    pub origins: Vec<String>,
    /// A login counts as the token `user:password`.
    pub tokens: Vec<Token>,
}

impl Environment {
    pub fn read() -> anyhow::Result<Self> {
        let variable = |current: &str, earlier: &str| {
            let names = [format!("TERMUX_NOTIFICATION_MCP_{current}"), earlier.to_owned()];
            names
                .into_iter()
                .find_map(|name| std::env::var(name).ok().filter(|value| !value.trim().is_empty()))
        };
        let login = match (variable("BASIC_USER", "MCP_BASIC_USER"), variable("BASIC_PASS", "MCP_BASIC_PASS"))
        {
            (Some(user), Some(password)) => Some(format!("{user}:{password}")),
            (Some(_), None) => bail!("MCP_BASIC_USER is set and MCP_BASIC_PASS is not."),
            (None, _) => None,
        };
        let secrets = variable("BEARER_TOKEN", "MCP_AUTH_TOKEN").into_iter().chain(login);
        let origins = variable("ALLOWED_ORIGINS", "ALLOWED_ORIGINS").unwrap_or_default();
        Ok(Self {
            port: variable("HTTP_PORT", "PORT")
                .map(|port| port.trim().parse())
                .transpose()
                .context("PORT is not a port number")?,
            origins: origins
                .split(',')
                .map(str::trim)
                .filter(|origin| !origin.is_empty())
                .map(str::to_owned)
                .collect(),
            tokens: secrets
                .map(|secret| Token::new(Access { name: DEFAULT_NAME.into(), role: Role::Agent }, &secret))
                .collect(),
        })
    }
}
