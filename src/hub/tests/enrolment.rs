//! Recipients that join through their channel, and not through the settings.

use super::stage::{Stage, place};
use crate::domain::form::Form;
use crate::domain::ids::{AccountId, ChatId};
use crate::domain::message::Place;
use crate::domain::time::hours;

fn device() -> Place {
    Place { chat: ChatId("device".into()), ..place() }
}

/// What the device has been sent, once the outbox is empty.
fn sent_to_device(stage: &mut Stage) -> Vec<String> {
    stage.flush();
    let shown = stage.chat.iter().filter(|shown| shown.job.delivery.place == device());
    shown.map(|shown| shown.text().to_owned()).collect()
}

#[test]
fn one_that_joins_gets_open_questions_and_later_messages_but_no_approval_that_is_out() {
    let mut stage = Stage::new();
    stage.ask("a", "Colour?", Form::default(), hours(1));
    stage.ask("a", "Deploy?", Form::yes_or_no(), hours(1));
    stage.flush();
    stage.transact(|tx| tx.set_enrolled(&device(), true));
    stage.restart();
    stage.notify("a", "Built").unwrap();
    assert_eq!(sent_to_device(&mut stage), ["Colour?", "Built"]);
}

#[test]
fn one_that_leaves_is_told_and_gets_no_more() {
    let mut stage = Stage::new();
    stage.transact(|tx| tx.set_enrolled(&device(), true));
    stage.transact(|tx| tx.set_enrolled(&device(), false));
    stage.notify("a", "Built").unwrap();
    let sent = sent_to_device(&mut stage);
    assert!(matches!(&sent[..], [farewell] if farewell.contains("removed")), "{sent:?}");
}

#[test]
fn one_on_an_account_that_the_settings_do_not_name_is_no_destination() {
    let mut stage = Stage::new();
    let stranger = Place { account: AccountId::new("other", &0), ..device() };
    stage.transact(|tx| tx.set_enrolled(&stranger, true));
    assert_eq!(stage.transact(|tx| tx.destinations(None)).len(), 1);
}
