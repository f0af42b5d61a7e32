use std::time::Duration;

use super::*;
use crate::domain::time::{hours, minutes};

/// Eight in the morning, UTC.
const MORNING: Time = Time(1_800_000_000_000);
/// What a server with the default settings reports.
const NO_LIMIT: u64 = 17_280;

/// A simulated day: farhail's budget, the server's own count, and a clock.
struct Day {
    budget: Budget,
    reading: Reading,
    now: Time,
}

impl Day {
    fn with_quota(limit: u64) -> Self {
        let reading = Reading { limit, used: 0, is_tier: false };
        let mut day = Self { budget: Budget::default(), reading, now: MORNING };
        day.others_send(0);
        day
    }

    fn others_send(&mut self, count: u64) {
        self.reading.used += count;
        self.budget.correct(self.reading, Overlap::default(), self.now);
    }

    fn wait(&self, purpose: Purpose) -> Duration {
        self.budget.postponement(purpose, self.now).map_or(Duration::ZERO, |it| it.until.since(self.now))
    }

    /// Sends a message if the budget allows it, and returns whether it did.
    fn offer(&mut self, purpose: Purpose) -> bool {
        let is_allowed = self.wait(purpose).is_zero();
        if is_allowed {
            self.budget.count_request(self.now);
            self.budget.count_message(purpose, self.now);
            self.reading.used += 1;
        }
        is_allowed
    }

    /// Sends messages until one must wait, up to 500, and returns how many were sent.
    fn burst(&mut self, purpose: Purpose) -> usize {
        (0..500).take_while(|_| self.offer(purpose)).count()
    }

    fn ask_and_tap(&mut self) {
        assert!(self.offer(Purpose::Question), "held with {} used", self.reading.used);
        self.others_send(1);
        if self.budget.affords_edit(Worth::Courtesy, self.now) {
            self.offer(Purpose::Revision);
        }
    }
}

#[test]
fn a_working_day_fits_whatever_else_is_sent() {
    for chatter in [Purpose::Progress, Purpose::Notice] {
        for asking_minute in [0, 29] {
            let (mut day, mut sent) = (Day::with_quota(250), 0);
            for minute in 0..8 * 60 {
                day.now = MORNING + minutes(minute);
                sent += (0..5).filter(|_| day.offer(chatter)).count();
                if minute % 30 == asking_minute {
                    (0..5).for_each(|_| day.ask_and_tap());
                }
            }
            assert!(day.reading.used <= 250, "{chatter:?}: {}", day.reading.used);
            assert!(sent >= 40, "{chatter:?}: {sent}");
        }
    }
}

#[test]
fn a_quiet_day_is_not_paced() {
    let mut day = Day::with_quota(250);
    for quarter in 0..32 {
        day.now = MORNING + minutes(quarter * 15);
        assert!((0..3).all(|_| day.offer(Purpose::Notice)));
        assert!(day.budget.affords_edit(Worth::Courtesy, day.now));
        day.ask_and_tap();
    }
}

#[test]
fn many_questions_do_not_silence_notices() {
    let mut day = Day::with_quota(250);
    assert!(day.offer(Purpose::Notice));
    (0..40).for_each(|_| day.ask_and_tap());
    assert_eq!(day.wait(Purpose::Notice), minutes(20));
    assert!(!day.budget.affords_edit(Worth::News, day.now));
}

#[test]
fn the_end_of_the_quota_goes_to_questions_and_then_to_answers() {
    let mut day = Day::with_quota(250);
    day.others_send(170);
    assert_eq!(day.budget.shortage(day.now), None);
    day.others_send(50);
    assert!(day.budget.shortage(day.now).unwrap().contains("30 of 250"));
    assert_eq!(day.wait(Purpose::Notice), hours(16));
    day.now = day.now + hours(1);
    assert_eq!(day.burst(Purpose::Question), 25);

    day.now = MORNING + hours(16);
    assert_eq!(day.budget.shortage(day.now), None);
    assert!(day.offer(Purpose::Progress));
}

#[test]
fn each_purpose_leaves_requests_for_the_more_pressing() {
    let mut day = Day::with_quota(NO_LIMIT);
    assert_eq!([Purpose::Progress, Purpose::Revision, Purpose::Notice].map(|it| day.burst(it)), [30, 15, 3]);
    assert_eq!(day.wait(Purpose::Notice), DEFAULT_REFILL);
    assert!(day.offer(Purpose::Question));
}

#[test]
fn what_the_phone_sends_is_charged_to_the_bucket() {
    let mut day = Day::with_quota(NO_LIMIT);
    day.others_send(20);
    assert_eq!(day.burst(Purpose::Progress), 10);

    // An hour's refill covers these 200 messages.
    day.now = day.now + hours(1);
    day.others_send(200);
    assert_eq!(day.burst(Purpose::Progress), 30);
}

#[test]
fn after_a_refusal_listening_goes_first_and_a_question_leaves_room_for_its_tap() {
    let mut day = Day::with_quota(NO_LIMIT);
    day.budget.count_refusal(day.now);
    assert_eq!(day.wait(Purpose::Question), DEFAULT_REFILL * 2);

    day.now = day.now + minutes(1);
    assert!(day.offer(Purpose::Question));
    day.budget.wait_for_listener(day.now);
    assert!(day.wait(Purpose::Question) > DEFAULT_REFILL);
}

#[test]
fn a_larger_bucket_is_learned() {
    let mut day = Day::with_quota(NO_LIMIT);
    assert!((0..70).all(|_| day.offer(Purpose::Question)));
    assert_eq!(day.burst(Purpose::Notice), 38);
}

#[test]
fn a_plan_or_a_faster_refill_is_read_from_the_quota() {
    let mut day = Day::with_quota(NO_LIMIT * 5);
    day.burst(Purpose::Notice);
    assert_eq!(day.wait(Purpose::Notice), Duration::from_secs(1));

    let mut day = Day::with_quota(2500);
    day.reading.is_tier = true;
    day.others_send(0);
    assert_eq!(day.burst(Purpose::Notice), 113);
}

#[test]
fn an_address_whose_messages_are_not_counted_has_no_limits() {
    let mut day = Day::with_quota(250);
    let uncounted = day.reading;
    day.offer(Purpose::Notice);
    day.budget.correct(uncounted, Overlap { before: 1, ..Overlap::default() }, day.now);
    assert_eq!(day.burst(Purpose::Progress), 500);

    day.budget.count_refusal(day.now);
    assert!(!day.offer(Purpose::Progress));
}

#[test]
fn a_message_on_its_way_is_not_counted_twice() {
    let mut day = Day::with_quota(NO_LIMIT);
    let reading = Reading { used: 1, ..day.reading };
    day.budget.correct(reading, Overlap { unconfirmed: 1, ..Overlap::default() }, day.now);
    assert_eq!(day.burst(Purpose::Progress), 30);
}

#[test]
fn a_clock_that_is_set_back_holds_nothing_up() {
    let mut day = Day::with_quota(250);
    day.budget.count_refusal(day.now);
    day.budget.wait_for_listener(day.now);
    day.now = day.now - hours(4);
    assert!(day.offer(Purpose::Question));
    day.now = day.now + minutes(2);
    assert!(day.offer(Purpose::Notice));
}
