//! Keeps the hub told that a client is running.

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

/// Short enough that a dead link is found well before a service forgets a button press.
const RENEW_HOLD_MS: u64 = 8000;

pub struct Link {
    pub client: Arc<Client>,
    pub settings: Arc<Mutex<Local>>,
    pub identity: Identity,
    pub process: Option<ClientProcess>,
}

impl Link {
    /// Also returns what to warn of. No setting or secret of this machine goes to another.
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

    /// By an open connection the hub knows when we end, and we know when it does. A lost hub is
    /// restarted at once, because a service keeps a button press only for minutes.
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

    /// Over a network a closed connection proves nothing and a dead one may never close. So the
    /// client holds a lease, and renewing it is also how a silent link is found.
    async fn renew(self: Arc<Self>) {
        let mut was_down = false;
        while let Ok((caller, _)) = self.caller() {
            let renew = Renew { hold_ms: if was_down { 0 } else { RENEW_HOLD_MS } };
            let is_down =
                !matches!(self.client.call_if_running(ForAgent { caller, call: renew }).await, Ok(Some(_)));
            // Calls that were made while it was down may hang on even now that it is up.
            if std::mem::replace(&mut was_down, is_down) || is_down {
                self.client.redial.notify_waiters();
            }
            if is_down {
                clock::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}
