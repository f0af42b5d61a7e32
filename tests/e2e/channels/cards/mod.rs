//! A snapshot of each kind of card on each channel, as the channel's server received it.
//!
//! A changed or missing snapshot fails its test. To accept a change, run the tests with
//! `INSTA_UPDATE=always` and read the diff.

mod scenarios;
mod screen;

use crate::support::{Discord, Ntfy, Slack, Telegram};

#[tokio::test]
async fn telegram() {
    insta::assert_snapshot!("telegram", scenarios::on_a_phone::<Telegram>().await);
}

#[tokio::test]
async fn slack() {
    insta::assert_snapshot!("slack", scenarios::on_a_phone::<Slack>().await);
}

#[tokio::test]
async fn discord() {
    insta::assert_snapshot!("discord", scenarios::on_a_phone::<Discord>().await);
}

#[tokio::test]
async fn ntfy() {
    insta::assert_snapshot!("ntfy", scenarios::on_a_phone::<Ntfy>().await);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn desktop() {
    insta::assert_snapshot!("desktop", scenarios::on_any_screen::<crate::support::dunst::Dunst>().await);
}
