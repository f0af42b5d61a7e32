//! Lets the hub know that this client is still running.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::{Method, Response};
use tokio_util::task::AbortOnDropHandle;

use super::{Client, Identity, Result, open};
use crate::config::Local;
use crate::platform::clock;
use crate::platform::session_environment::SessionEnvironment;
use crate::protocol::{self, Caller, ClientProcess, ForAgent, Renew};

/// How long the hub holds each renewal. It is short, so that a dead link is found well before a chat service
/// discards a button press.
const RENEW_HOLD_MS: u64 = 8000;

pub struct Link {
    pub client: Arc<Client>,
    pub settings: Arc<Mutex<Local>>,
    pub identity: Identity,
    pub process: Option<ClientProcess>,
}

impl Link {
    /// Describes this client to the hub, and returns any warning about its settings. A hub on another machine
    /// gets none of this machine's settings or secrets.
    pub fn caller(&self) -> Result<(Caller, Option<String>)> {
        let Identity { agent, name, .. } = self.identity.clone();
        let caller = Caller { agent, name, client: self.process.clone(), ..Caller::default() };
        if self.client.connection().is_some() {
            return Ok((Caller { hostname: Some(super::identity::hostname()), ..caller }, None));
        }
        let (overlay, warning) = self.settings.lock().overlay()?;
        Ok((Caller { overlay: overlay.into(), environment: SessionEnvironment::here().0, ..caller }, warning))
    }

    /// The client counts as running until the handle is dropped.
    pub async fn attach(self: Arc<Self>) -> Result<AbortOnDropHandle<()>> {
        Ok(AbortOnDropHandle::new(match self.client.connection() {
            Some(_) => tokio::spawn(self.renew()),
            None => tokio::spawn(self.clone().hold_open(self.connect().await?)),
        }))
    }

    async fn connect(&self) -> Result<Response> {
        let caller = self.caller()?.0;
        self.client
            .persist(Duration::ZERO, || {
                open(self.client.request(Method::POST, protocol::ATTACH).json(&caller))
            })
            .await
    }

    /// Keeps a connection open, so that each side notices when the other exits. A lost hub is restarted at
    /// once, because chat services keep a button press only for minutes.
    async fn hold_open(self: Arc<Self>, first: Response) {
        let mut connection = Ok(first);
        loop {
            match &mut connection {
                Ok(response) => while let Ok(Some(_)) = response.chunk().await {},
                Err(_) => clock::sleep(Duration::from_secs(5)).await,
            }
            connection = self.connect().await;
        }
    }

    /// Keeps renewing a lease with a remote hub, which also detects a dead link. An open connection would not
    /// do: over a network, a live one may be cut and a dead one may never close.
    async fn renew(self: Arc<Self>) {
        let mut was_down = false;
        while let Ok((caller, _)) = self.caller() {
            let renew = Renew { hold_ms: if was_down { 0 } else { RENEW_HOLD_MS } };
            let is_down =
                !matches!(self.client.call_if_running(ForAgent { caller, call: renew }).await, Ok(Some(_)));
            // Retry the calls in flight. One that was made during an outage may hang even after it.
            if std::mem::replace(&mut was_down, is_down) || is_down {
                self.client.redial.notify_waiters();
            }
            if is_down {
                clock::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}
