//! What the hub guarantees, whichever channel or client is used.

mod crashes;
mod faults;
mod files;
mod intake;
mod outbox;
mod process;
mod routing;
mod secrets;
mod teams;
