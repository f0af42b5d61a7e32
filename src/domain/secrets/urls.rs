//! Credentials in a URL. Its host is never masked.

use std::ops::Range;

use url::Url;

use super::names::Confidence;
use super::scan::Options;
use super::{Finding, Kind, run_length, values};

const LONGEST_LOGIN: usize = 2048;
/// The hosts and paths of webhooks, whose last path segment is the secret.
const WEBHOOKS: [(&str, &str); 5] = [
    ("hooks.slack.com", "/services/"),
    ("hooks.slack.com", "/workflows/"),
    ("hooks.slack.com", "/triggers/"),
    ("discord.com", "/api/webhooks/"),
    ("discordapp.com", "/api/webhooks/"),
];

/// Reads the URL that starts with `scheme`, and returns where its host ends. What follows is
/// ordinary text to the other rules.
pub fn find(text: &str, scheme: Range<usize>, options: Options, findings: &mut Vec<Finding>) -> usize {
    let start = scheme.end + "://".len();
    let rest = &text[start..];
    let ends = |&(at, c): &(usize, char)| {
        c.is_whitespace() || "\"'`\\".contains(c) || at >= LONGEST_LOGIN || rest[at..].starts_with("://")
    };
    let rest = &rest[..rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)];
    let mut found = |range: Range<usize>| {
        findings.push(Finding { range: start + range.start..start + range.end, kind: Kind::Value })
    };

    let login = login(&text[scheme], rest);
    if let Some(login) = login {
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        // The user name may itself be a token.
        if values::is_credential(user, Confidence::Possible) {
            found(0..user.len());
        }
        let password = if options.is_cautious { values::before_operators(password) } else { password };
        if values::is_credential(password, Confidence::Certain) {
            found(user.len() + 1..user.len() + 1 + password.len());
        }
    }
    let host_start = login.map_or(0, |login| login.len() + 1);
    let host_end = host_start + host_length(&rest[host_start..]);
    let (host, path) = (&rest[host_start..host_end], &rest[host_end..]);
    if WEBHOOKS.iter().any(|&(known, prefix)| host == known && path.starts_with(prefix)) {
        let path = &path[..run_length(path, |byte| byte.is_ascii_alphanumeric() || b"/-_".contains(&byte))];
        let last = path.rsplit('/').next().unwrap_or_default();
        if values::is_credential(last, Confidence::Possible) {
            found(host_end + path.len() - last.len()..host_end + path.len());
        }
    }
    start + host_end
}

/// The length of the host. It may hold nearly any character, but in `db:1433;user=sa` it ends at the `;`.
fn host_length(text: &str) -> usize {
    let host = text.split(['/', '?', '#']).next().unwrap_or_default();
    let ends_in_domain = host.rsplit(['=', ';']).next().is_some_and(values::starts_with_host);
    host.find(';').filter(|_| !ends_in_domain).unwrap_or(host.len())
}

/// What comes before the `@` and the host, where `rest` is all that follows `://`.
fn login<'a>(scheme: &str, rest: &'a str) -> Option<&'a str> {
    let authority = rest.split(['/', '?', '#']).next()?;
    if !rest.contains('@') {
        return None;
    }
    let end = match Url::parse(&format!("any://{authority}")) {
        Ok(url) if url.username().is_empty() && url.password().is_none() => return None,
        // A password with a bare `#` or `/` makes the URL invalid, and is still a password.
        Err(_) if !authority.contains('@') => {
            rest.find('@').filter(|&at| !scheme.starts_with("http") || !rest[..at].contains('/'))?
        }
        // A list of hosts also makes the URL invalid.
        Ok(_) | Err(_) => authority.rfind('@')?,
    };
    // Programs disagree on which `@` ends the login, so a host after an earlier `@` stays visible too.
    let earlier = rest[..end].match_indices('@').find(|(at, _)| values::starts_with_host(&rest[at + 1..end]));
    let is_user = |at: usize| !rest[..at].contains(':');
    Some(&rest[..earlier.map(|(at, _)| at).filter(|&at| !is_user(at)).unwrap_or(end)])
}
