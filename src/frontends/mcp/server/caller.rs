//! Works out which agent an HTTP request comes from.

use serde::Deserialize;

use crate::client::Identity;
use crate::domain::access::Access;
use crate::domain::ids::{AgentId, Digest};
use crate::platform::clock;

/// The sender of an HTTP request, identified by its token and an optional label.
#[derive(Clone)]
pub struct HttpCaller {
    pub access: Access,
    pub label: AgentLabel,
}

/// `?agent=NAME` tells apart clients that share a token and have no session.
#[derive(Clone, Deserialize)]
pub struct AgentLabel {
    agent: Option<String>,
}

impl HttpCaller {
    pub(super) fn identity(
        &self,
        conversation: Option<String>,
        connection: Option<&str>,
        name: Option<&str>,
        host: &str,
    ) -> Identity {
        let label = self.label.agent.as_deref();
        let is_shared = conversation.is_none() && connection.is_none() && label.is_none();
        let own = conversation.map_or_else(
            || format!("http:{}", Digest::of(&(connection, label, host))),
            |id| format!("conversation:{id}"),
        );
        let (agent, name) = self.access.brand(&AgentId(own), label.or(name).unwrap_or(host), None);
        Identity { agent, name, is_shared, reads_paths: false, since: clock::now() }
    }
}
