//! The store's file is damaged.

use std::fs;

use super::LeftOpen;
use crate::support::{Phone, Telegram, assert_has, paired};

const PAGE: usize = 4096;

/// Damages the store, expects errors that lead out of the trouble, and puts the store back.
async fn survive(damage: fn(&mut Vec<u8>)) {
    let (phone, home) = paired::<Telegram>().await;
    let open = LeftOpen::ask(&phone, &home).await;
    let path = home.path.join("store.sqlite");
    // A hub may exit with its last changes still in the write-ahead log.
    let checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)";
    rusqlite::Connection::open(&path).unwrap().query_row(checkpoint, [], |_| Ok(())).unwrap();
    let sound = fs::read(&path).unwrap();
    let mut damaged = sound.clone();
    damage(&mut damaged);
    fs::write(&path, &damaged).unwrap();

    let told = [
        home.farhail(&["confirm", "During?"]).exits(1).await.stderr,
        home.farhail(&["doctor"]).exits(1).await.to_string(),
    ];
    home.farhail(&["hub", "stop"]).succeeds().await;
    assert!(fs::read(&path).unwrap() == damaged, "what was left of the store was changed");

    fs::write(&path, sound).unwrap();
    open.assert_answerable(&phone, &home).await;
    for told in told {
        assert_has(&told, "store.sqlite");
        assert_has(told.to_lowercase(), "move");
    }
}

#[tokio::test]
async fn a_store_with_no_header() {
    survive(|bytes| bytes[..100].fill(0xAA)).await;
}

#[tokio::test]
async fn a_store_cut_short() {
    survive(|bytes| bytes.truncate(bytes.len() / 2)).await;
}

#[tokio::test]
async fn a_store_with_ruined_pages() {
    survive(|bytes| bytes[PAGE..PAGE * 12].fill(0xAA)).await;
}

#[tokio::test]
async fn a_fresh_store_takes_no_old_press_for_an_answer() {
    let (phone, home) = paired::<Telegram>().await;
    let old = LeftOpen::ask(&phone, &home).await;
    fs::rename(home.path.join("store.sqlite"), home.path.join("damaged.sqlite")).unwrap();

    let agent = home.agent("alpha").await;
    let call = agent.ask("Erase?", &["Go", "Stop"]).await;
    let card = phone.card("Erase?").await;
    phone.owner().tap(&old.card, "Go").toast().await;
    phone.owner().tap(&card, "Stop");
    assert_eq!(call.answer().await, "Stop");
}
