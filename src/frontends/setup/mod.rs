//! Pairs a phone and diagnoses problems. The wizard, the set-up page and `doctor` share this code.

mod approval;
pub mod doctor;
mod editor;
mod form;
mod page;
mod pairing;
mod server;
mod testing;
mod trial;

use std::sync::Arc;

use parking_lot::Mutex;

use crate::client::{Client, Identity, Presence, Session};
use crate::config::Local;
use crate::platform::home::Home;
use crate::protocol;

pub use editor::{Editor, Operator, Saved};
pub use pairing::Pairing;
pub use server::{Options as PageOptions, SetupPage, Status as PageStatus};

const NAME: &str = "farhail set-up";

/// All of set-up counts as one agent, separate from any conversation that it runs in. A second agent of the
/// same name would get a number after it.
fn session(home: &Home, local: Local, presence: Presence) -> Result<Arc<Session>, protocol::Error> {
    let identity = Identity::new(Some("set-up".into()), &(), Some(NAME.into()), "");
    let client = Arc::new(Client::new(home.clone())?);
    Ok(Arc::new(Session::new(client, Arc::new(Mutex::new(local)), identity, presence)))
}
