//! Bare text that seems to stand under one question, and may have been meant for something else.

use super::stage::{Shown, Stage, place};
use crate::domain::delivery::Track;
use crate::domain::form::Form;
use crate::domain::ids::{Digest, MessageId, PostId};
use crate::domain::inbound::{Context, Echo};
use crate::domain::layout::Slot;
use crate::domain::time::{hours, minutes};
use crate::hub::engine::Next;

#[track_caller]
fn assert_asks_which(stage: &mut Stage, text: &str, question: MessageId) {
    stage.say(text);
    assert!(stage.question(question).is_open());
    assert!(stage.flush().text().starts_with("Which is this for?"));
}

/// Echoes a post at a new position, as on ntfy, where each version of a post is a new message.
fn echo(stage: &mut Stage, shown: &Shown) {
    let position = stage.next_position();
    stage.transact(|tx| {
        let token = shown.token.clone();
        tx.echoed(
            &place(),
            &Echo { token, post: shown.post.clone(), position, digest: Digest::of(&0), is_closed: false },
        )
    });
}

#[test]
fn a_number_under_a_chooser_that_has_lapsed() {
    let mut stage = Stage::new();
    stage.ask("a", "Size?", Form::default(), minutes(5));
    let colour = stage.ask("b", "Colour?", Form::default(), hours(9));
    stage.flush();
    stage.say("large");
    stage.flush();
    stage.pass(minutes(5));
    stage.pass(hours(1));
    assert_asks_which(&mut stage, "2", colour);
}

#[test]
fn text_under_a_notice_whose_send_has_no_known_result() {
    for is_resent_first in [false, true] {
        let mut stage = Stage::new();
        let colour = stage.ask("a", "Colour?", Form::default(), hours(1));
        stage.flush();
        stage.notify("b", "Built").unwrap();
        stage.send_one(true);
        let heard = stage.write("ship it", Context::Bare);
        if is_resent_first {
            stage.flush();
        }
        stage.hear(heard);
        assert!(stage.question(colour).is_open());
    }
}

#[test]
fn text_under_the_first_file_of_a_question() {
    let mut stage = Stage::new();
    let colour = stage.ask("a", "Colour?", Form::default(), hours(1));
    let position = stage.next_position();
    stage.transact(|tx| {
        let Next::Send(job) = tx.next_job(&place().account, Track::Text, |_| None)? else {
            panic!("nothing to send")
        };
        let (slot, content) = (Slot::File(Digest::of(&1)), Digest::of(&0));
        let token = tx.begin_post(&job.delivery, &slot, &content)?.unwrap().token;
        tx.confirm_post(&token, PostId("file".into()), Some(position), content)
    });
    assert_asks_which(&mut stage, "what is this?", colour);
}

#[test]
fn text_under_an_edit_that_shows_as_a_new_message_unless_its_card_is_closed() {
    for is_closed in [false, true] {
        let mut stage = Stage::new();
        stage.ask("a", "Size?", Form::default(), minutes(1));
        let size = stage.flush();
        echo(&mut stage, &size);
        let colour = stage.ask("a", "Colour?", Form::default(), hours(1));
        let card = stage.flush();
        echo(&mut stage, &card);
        stage.pass(minutes(1));
        if is_closed {
            let code = stage.question(size.job.message.id).code;
            stage.say(&format!("#{code} large"));
        }
        stage.pass(minutes(5));
        echo(&mut stage, &size);
        stage.say("blue");
        assert_eq!(stage.answer("a", colour).is_some(), is_closed);
    }
}
