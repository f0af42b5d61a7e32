//! Follows one agent from its first hook until the hub has heard of its end.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::Notify;

use super::review::Review;
use super::{Monitor, PAUSE, changes};
use crate::domain::activity::{Activity, Phase, TurnEnd, TurnResult};
use crate::domain::changes::Totals;
use crate::domain::ids::RequestId;
use crate::domain::time::{Time, minutes};
use crate::hosts::hook::{Ending, Hooks, Record, RecordFile, hooks_of};
use crate::platform::clock;
use crate::platform::process::end_of;
use crate::protocol::AgentOrders;

/// How often an agent that is at work is checked for what no hook reports. The pauses grow with its silence.
const SHORTEST_GLANCE: Duration = Duration::from_secs(1);
const LONGEST_GLANCE: Duration = Duration::from_secs(10);
const IDLE_GLANCE: Duration = minutes(10);
/// Reports that add only tool calls are at least this far apart.
const PACE: Duration = Duration::from_millis(100);
/// A host's last hook may still be running when the host has gone.
const LAST_WORDS: Duration = Duration::from_millis(300);
/// A host writes the time of a reset to its transcript a little after it has run its hook.
const RESET_DELAY: Duration = Duration::from_secs(3);

/// What the rest of the monitor shares with one follower.
#[derive(Default)]
pub struct Mailbox {
    bell: Notify,
    /// The latest orders, once there are any.
    orders: RefCell<Option<AgentOrders>>,
    /// The hub's orders leave the agent out, so the hub has to be told of it again.
    is_forgotten: Cell<bool>,
    pub has_reported: Cell<bool>,
    pub is_at_work: Cell<bool>,
    pub is_busy_task: Cell<bool>,
}

pub struct Follower<'a> {
    monitor: &'a Monitor,
    file: RecordFile,
    mailbox: Rc<Mailbox>,
    review: Review,
    /// The name and activity that the hub has, and since when.
    reported: Option<(String, Activity, Time)>,
    /// The latest order to stop for which the host has been interrupted.
    enforced: Option<RequestId>,
    /// The latest turn whose result has been completed.
    completed: Option<Time>,
    /// The counts that the person was last given.
    counted: Option<Totals>,
}

impl Mailbox {
    pub fn ring(&self) {
        self.bell.notify_one();
    }

    pub fn deliver(&self, orders: Option<AgentOrders>) {
        match orders {
            None => self.is_forgotten.set(true),
            orders if *self.orders.borrow() == orders => return,
            orders => *self.orders.borrow_mut() = orders,
        }
        self.ring();
    }
}

impl<'a> Follower<'a> {
    pub fn new(monitor: &'a Monitor, file: RecordFile, mailbox: Rc<Mailbox>) -> Self {
        Self {
            monitor,
            file,
            mailbox,
            review: Review::new(),
            reported: None,
            enforced: None,
            completed: None,
            counted: None,
        }
    }

    pub async fn run(mut self) -> RecordFile {
        while let Some(record) = self.refresh().await {
            let Some(hooks) = hooks_of(&record) else { break };
            if self.enforce_stop(&record, hooks).await || self.complete_result(&record, hooks).await {
                continue;
            }
            let retry = self.report(&record).await;
            let phase = record.activity.phase;
            if phase.has_ended() && retry.is_none() {
                // The session may have been resumed meanwhile.
                let locked = self.file.lock_politely().await;
                if locked
                    .filter(|it| it.record.as_ref() == Some(&record))
                    .is_some_and(|it| it.retire(&self.monitor.folder).is_ok())
                {
                    break;
                }
            }
            let silence = clock::now().since(record.last_sign_of_life);
            let glance = if phase == Phase::Idle {
                IDLE_GLANCE
            } else {
                (silence / 2).clamp(SHORTEST_GLANCE, LONGEST_GLANCE)
            };
            tokio::select! {
                () = self.mailbox.bell.notified() => {}
                () = clock::sleep(retry.unwrap_or(glance)) => {}
                () = end_of(record.host), if !phase.has_ended() => clock::sleep(LAST_WORDS).await,
                () = end_of(record.listener) => {}
                () = end_of(self.review.terminal()), if !phase.has_ended() => {}
            }
        }
        self.file
    }

    /// Brings the record up to date. Returns `None` once there is none.
    async fn refresh(&mut self) -> Option<Record> {
        let is_usable = |record: &Record| hooks_of(record).is_some();
        let mut locked = self.file.lock_politely().await?;
        if !locked.record.as_ref().is_some_and(is_usable) {
            // A hook makes the file before it has the lock. If it stays unreadable, it is damaged.
            drop(locked);
            clock::within(PAUSE, self.mailbox.bell.notified()).await;
            locked = self.file.lock_politely().await?;
        }
        let Some(record) = locked.record.as_mut().filter(|record| is_usable(record)) else {
            if locked.delete().is_err() {
                clock::sleep(PAUSE).await;
            }
            return None;
        };
        if let Some(orders) = self.mailbox.orders.borrow().clone() {
            record.take_orders(orders);
        }
        self.review.apply(record, hooks_of(record)?, self.monitor.settings().hooks.stall_after.0);
        self.mailbox.is_at_work.set(record.activity.phase == Phase::Working);
        self.mailbox.is_busy_task.set(record.activity.is_task && record.activity.phase.is_in_turn());
        let mut record = record.clone();
        if let Err(error) = locked.save() {
            tracing::error!(%error, "an agent's record cannot be written");
            // No hook will see the order, so the person must not be told that it is in force.
            record.activity.stop = None;
        }
        Some(record)
    }

    /// Returns whether the record has changed.
    async fn enforce_stop(&mut self, record: &Record, hooks: &dyn Hooks) -> bool {
        let activity = &record.activity;
        let stop = activity.stop.as_ref().filter(|stop| stop.is_in_force && activity.phase.is_in_turn());
        if stop.is_none_or(|stop| self.enforced.replace(stop.id.clone()).as_ref() == Some(&stop.id)) {
            return false;
        }
        if !hooks.interrupt(record).await {
            return false;
        }
        self.change_turn(activity.turn, |record| {
            if record.activity.phase.is_in_turn() {
                record.end_turn(&Ending::new(TurnEnd::Aborted, ""), Duration::ZERO, clock::now());
            }
        })
        .await;
        true
    }

    /// Adds to a turn's result what takes too long for a hook. Returns whether it has tried.
    async fn complete_result(&mut self, record: &Record, hooks: &dyn Hooks) -> bool {
        let turn = record.activity.turn;
        let Some(result) = record.activity.result.as_ref() else { return false };
        if self.completed.replace(turn) == Some(turn) {
            return false;
        }
        let is_news = result.is_notable
            || result.is_awaited
            || record.orders.is_away
            || self.monitor.client.home().is_away();
        let (mut changes, mut resets_at) = (result.changes, result.resets_at);
        match result.end {
            TurnEnd::Finished if is_news && changes.is_none() => {
                // A turn that has changed nothing does not repeat the counts of an earlier one.
                let totals = changes::totals(record).await;
                changes = totals.filter(|_| std::mem::replace(&mut self.counted, totals) != totals);
            }
            TurnEnd::Limited if resets_at.is_none() => {
                resets_at = clock::within(RESET_DELAY, await_reset(record, hooks)).await
            }
            _ => return false,
        }
        let complete = |result: &mut TurnResult| (result.changes, result.resets_at) = (changes, resets_at);
        self.change_turn(turn, |record| record.activity.result.iter_mut().for_each(complete)).await;
        true
    }

    /// Changes the record, unless another turn has begun.
    async fn change_turn(&self, turn: Time, change: impl FnOnce(&mut Record)) {
        if let Some(mut locked) = self.file.lock_politely().await {
            locked.record.as_mut().filter(|record| record.activity.turn == turn).map(change);
            let _ = locked.save();
        }
    }

    /// Tells the hub of any change. Returns when to try again, if that is needed.
    async fn report(&mut self, Record { agent, name, activity, .. }: &Record) -> Option<Duration> {
        self.reported.take_if(|_| self.mailbox.is_forgotten.take());
        if let Some((known_name, known, at)) = &self.reported {
            let is_otherwise_same = known_name == name
                && *activity == Activity { calls: activity.calls.clone(), ..known.clone() };
            if is_otherwise_same && known.calls == activity.calls {
                return None;
            } else if is_otherwise_same && clock::now().since(*at) < PACE {
                return Some(PACE);
            }
        }
        if !self.monitor.report(agent, name, Some(activity.clone())).await {
            return Some(PAUSE);
        }
        self.reported = Some((name.clone(), activity.clone(), clock::now()));
        if !self.mailbox.has_reported.replace(true) {
            self.monitor.progress.notify_one();
        }
        None
    }
}

async fn await_reset(record: &Record, hooks: &dyn Hooks) -> Time {
    loop {
        match hooks.limit_reset(record) {
            Some(time) => return time,
            None => clock::sleep(PACE).await,
        }
    }
}
