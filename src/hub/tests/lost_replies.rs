//! A service can show a card and fail to say so. The person must still learn how it ended.

use super::stage::{Stage, place};
use crate::domain::form::Form;
use crate::domain::ids::{Digest, MessageId, Position};
use crate::domain::inbound::Echo;
use crate::domain::time::hours;

fn unconfirmed_card() -> (Stage, MessageId) {
    let mut stage = Stage::new();
    let message = stage.ask("a", "Colour?", Form::default(), hours(1));
    stage.send_one(true);
    (stage, message)
}

fn echo_first_card(stage: &mut Stage) {
    let shown = stage.chat[0].clone();
    stage.transact(|tx| {
        let token = shown.token;
        tx.echoed(
            &place(),
            &Echo {
                token,
                post: shown.post,
                position: Position(1),
                digest: Digest::of(&0),
                is_closed: false,
            },
        )
    });
}

#[test]
fn an_answer_from_its_chat_is_followed_by_the_outcome() {
    let (mut stage, message) = unconfirmed_card();
    let code = stage.question(message).code;
    stage.say(&format!("#{code} blue"));
    assert!(stage.flush().job.subject.is_closed());
}

#[test]
fn an_echo_revives_a_card_that_was_taken_for_unsent() {
    let (mut stage, message) = unconfirmed_card();
    let question = stage.question(message);
    let caller = stage.join("a");
    stage.transact(|tx| tx.withdraw(&caller, &question.id));
    assert!(!stage.send_one(false));

    echo_first_card(&mut stage);
    assert!(stage.send_one(false));
    assert_eq!(stage.chat.len(), 1, "the outcome is an edit, not a second card");
}

#[test]
fn an_echo_does_not_spare_an_open_card_its_retry() {
    let (mut stage, _) = unconfirmed_card();
    echo_first_card(&mut stage);
    assert!(stage.send_one(false));
    assert_eq!(stage.chat.len(), 2);
}
