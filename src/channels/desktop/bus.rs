//! The freedesktop.org notification service, on the session's D-Bus.

use std::collections::HashMap;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::StreamExt;
use tokio::sync::Mutex;
use zbus::proxy::{CacheProperties, SignalStream};
use zbus::{Proxy, Variant, connection};

use crate::channels::guide::Finding;
use crate::channels::{Batch, Channel, Event, Inbound, Outgoing, Posted, Recipient, Result, Resume};
use crate::domain::abilities::Abilities;
use crate::domain::button::Press;
use crate::domain::failure::Class;
use crate::domain::ids::PostId;
use crate::domain::message::Priority;
use crate::platform::clock;

const SERVICE: &str = "org.freedesktop.Notifications";
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Bus {
    address: String,
    /// One connection both sends and listens, since a daemon may report presses only to the sender.
    proxy: Mutex<Option<Proxy<'static>>>,
    presses: Mutex<Option<SignalStream<'static>>>,
}

/// Runs a D-Bus call with a time limit. Any failure is permanent, since a late notification is of no use.
async fn attempt<T>(work: impl Future<Output = zbus::Result<T>>) -> Result<T> {
    let done = clock::within(PATIENCE, work).await.map(|done| done.map_err(|error| error.to_string()));
    done.unwrap_or(Err("it does not answer".into())).map_err(|cause| {
        Class::Permanent.because(format!("The desktop's notification service failed: {cause}."))
    })
}

impl Bus {
    pub fn new(address: String) -> Self {
        Self { address, proxy: Mutex::default(), presses: Mutex::default() }
    }

    async fn proxy(&self) -> zbus::Result<Proxy<'static>> {
        let mut slot = self.proxy.lock().await;
        if let Some(proxy) = &*slot {
            return Ok(proxy.clone());
        }
        let connection = connection::Builder::address(self.address.as_str()).build().await?;
        let proxy = zbus::proxy::Builder::new(&connection)
            .destination(SERVICE)
            .path("/org/freedesktop/Notifications");
        Ok(slot.insert(proxy.interface(SERVICE).cache_properties(CacheProperties::No).build().await?).clone())
    }

    async fn can(&self, capability: &str) -> zbus::Result<bool> {
        let capabilities: Vec<String> = self.proxy().await?.call("GetCapabilities", &()).await?;
        Ok(capabilities.iter().any(|known| known == capability))
    }

    async fn notify(&self, replaces: u32, outgoing: &Outgoing<'_>) -> zbus::Result<u32> {
        let (post, body) = (outgoing.post, super::body(outgoing.post));
        let body =
            if self.can("body-markup").await? { html_escape::encode_text(&body).into_owned() } else { body };
        let actions: Vec<_> =
            post.buttons.iter().flat_map(|button| [button.press.to_string(), button.label.clone()]).collect();
        let urgency: u8 = match post.priority {
            Priority::Low => 0,
            Priority::Normal => 1,
            Priority::High => 2,
        };
        // A question stays until it is closed; a notice, for the daemon's usual time.
        let (hints, lifetime) = (
            HashMap::from([("urgency", Variant::from(urgency))]),
            if post.footer.is_some() { 0 } else { -1 },
        );
        self.proxy()
            .await?
            .call("Notify", &("farhail", replaces, "", &post.heading, body, actions, hints, lifetime))
            .await
    }
}

#[async_trait]
impl Channel for Bus {
    fn counts_as_phone(&self) -> bool {
        false
    }

    /// The desktop tells of a press only the connection that last showed the notification.
    fn ties_buttons_to_connection(&self) -> bool {
        true
    }

    async fn abilities(&self) -> Result<Abilities> {
        attempt(self.can("actions")).await.map(super::abilities)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Posted> {
        Ok(Posted { id: PostId(attempt(self.notify(0, outgoing)).await?.to_string()), position: None })
    }

    async fn edit(&self, id: &PostId, outgoing: &Outgoing<'_>) -> Result<()> {
        let id: u32 = id.0.parse().unwrap_or_default();
        if !outgoing.post.is_closed {
            return attempt(self.notify(id, outgoing)).await.map(drop);
        }
        // This fails if the notification has gone already, which is fine.
        let _ =
            attempt(async { self.proxy().await?.call::<_, _, ()>("CloseNotification", &(id,)).await }).await;
        Ok(())
    }

    async fn receive(&self, _: &Resume<'_>) -> Result<Batch> {
        let mut presses = self.presses.lock().await;
        let Some(stream) = &mut *presses else {
            *presses =
                Some(attempt(async { self.proxy().await?.receive_signal("ActionInvoked").await }).await?);
            return Ok(Batch::default());
        };
        let Some(signal) = stream.next().await else {
            (*presses, *self.proxy.lock().await) = (None, None);
            return Err(Class::Retry.because("The desktop session has ended."));
        };
        let press = signal.body().deserialize::<(u32, String)>().ok().and_then(|(_, key)| Press::parse(&key));
        let event =
            |press| Event::Inbound(Box::new(Inbound::local_press(super::place().chat, super::NAME, press)));
        Ok(Batch { events: Vec::from_iter(press.map(event)), ..Batch::default() })
    }

    async fn examine(&self, _: &Recipient) -> Vec<Finding> {
        let detail = |abilities: Abilities| {
            if abilities.buttons > 0 { "They work, with buttons." } else { "They work, without buttons." }
        };
        vec![Finding::from_result("notifications", self.abilities().await.map(detail))]
    }
}
