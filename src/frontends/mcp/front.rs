//! What all the MCP connections of one process share.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::Options;
use super::agent::Agent;
use super::context::Situation;
use crate::client::{self, Client, Identity, Session};
use crate::config::Local;
use crate::domain::ids::AgentId;
use crate::domain::time::minutes;
use crate::frontends::setup::SetupPage;
use crate::platform::home::Home;
use crate::platform::termux::Poller;
use crate::protocol;

/// A client with no connection to close counts as running for this long after its last call.
const SESSIONLESS_LEASE: Duration = minutes(10);

pub struct Front {
    pub(super) options: Options,
    home: Home,
    pub settings: Arc<Mutex<Local>>,
    /// Made at the first call, so that start-up touches nothing.
    client: OnceLock<Result<Arc<Client>, protocol::Error>>,
    pub(super) poller: Arc<Poller>,
    pub setup_page: SetupPage,
    sessionless: Mutex<HashMap<AgentId, (Arc<Agent>, Instant)>>,
}

impl Front {
    pub fn new(options: Options, home: Home, settings: Local) -> Arc<Self> {
        let settings = Arc::new(Mutex::new(settings));
        let setup_page = SetupPage::new(options.setup_page.clone(), home.clone(), settings.clone());
        Arc::new(Self {
            setup_page,
            options,
            home,
            settings,
            client: OnceLock::new(),
            poller: Arc::default(),
            sessionless: Mutex::default(),
        })
    }

    pub fn client(&self) -> Result<Arc<Client>, protocol::Error> {
        self.client.get_or_init(|| Client::new(self.home.clone()).map(Arc::new)).clone()
    }

    /// Reads the settings again.
    pub(super) fn situation(&self) -> Situation {
        let mut local = self.settings.lock();
        Situation {
            settings: local.settings().map_err(Into::into),
            settings_path: local.path().into(),
            sets: self.options.sets.clone(),
            is_connected: client::is_connected(&self.home),
        }
    }

    pub(super) fn agent(&self, identity: Identity) -> Result<Arc<Agent>, protocol::Error> {
        Ok(Agent::new(Session::new(
            self.client()?,
            self.settings.clone(),
            identity,
            self.options.sets.presence(),
        )))
    }

    pub(super) fn sessionless_agent(
        self: &Arc<Self>,
        identity: Identity,
    ) -> Result<Arc<Agent>, protocol::Error> {
        let mut agents = self.sessionless.lock();
        if let Some((agent, last_call)) = agents.get_mut(&identity.agent) {
            *last_call = Instant::now();
            return Ok(agent.clone());
        }
        let (id, agent) = (identity.agent.clone(), self.agent(identity)?);
        agents.insert(id.clone(), (agent.clone(), Instant::now()));
        let front = self.clone();
        tokio::spawn(async move {
            let is_idle = |(agent, last_call): &(Arc<Agent>, Instant)| {
                Arc::strong_count(agent) == 1 && last_call.elapsed() > SESSIONLESS_LEASE
            };
            while !front.sessionless.lock().get(&id).is_none_or(is_idle) {
                tokio::time::sleep(minutes(1)).await;
            }
            front.sessionless.lock().remove(&id);
        });
        Ok(agent)
    }
}
