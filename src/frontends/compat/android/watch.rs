//! Collects the notifications that appear for one agent, from the start of its watch until its time limit.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use super::notification::Notification;
use super::poller::Poller;
use crate::platform::clock;

/// This limits the memory used by a client that never collects its notifications.
const MOST_GATHERED: usize = 1000;
/// `start` waits this long for the first poll, so that anything that appears after it returns counts as new.
const FIRST_LOOK: Duration = Duration::from_millis(1500);

pub enum Event<'a> {
    New(&'a Notification),
    Failed(&'a str),
}

#[derive(Default)]
pub struct Watch {
    state: watch::Sender<State>,
    task: Mutex<Option<AbortOnDropHandle<()>>>,
}

#[derive(Default)]
struct State {
    is_on: bool,
    /// When it was last started, and for how long.
    term: Option<(Instant, Duration)>,
    /// This is `None` until the first successful poll.
    on_screen: Option<Vec<Notification>>,
    gathered: VecDeque<Notification>,
    problem: Option<String>,
}

impl Watch {
    pub fn is_on(&self) -> bool {
        self.state.borrow().is_on
    }

    pub fn lasts(&self, span: Duration) -> bool {
        let state = self.state.borrow();
        state.is_on && state.term.is_some_and(|(began, limit)| limit.saturating_sub(began.elapsed()) >= span)
    }

    /// Starting a watch that is already running sets a new time limit and misses no notification.
    pub async fn start(&self, poller: &Arc<Poller>, limit: Duration, tell: impl Fn(Event) + Send + 'static) {
        let (began, mut looks, state) = (Instant::now(), poller.subscribe(), self.state.clone());
        state.send_modify(|state| {
            state.term = Some((began, limit));
            if !std::mem::replace(&mut state.is_on, true) {
                (state.on_screen, state.problem) = (None, None);
            }
        });
        let watching = async move {
            let following = async {
                let tell = tell;
                loop {
                    match looks.recv().await {
                        Ok(look) if look.began >= began => {
                            state.send_modify(|state| state.take_in(&look.seen, &tell))
                        }
                        Ok(_) | Err(RecvError::Lagged(_)) => {}
                        Err(RecvError::Closed) => return,
                    }
                }
            };
            clock::within(limit, following).await;
            state.send_modify(|state| state.is_on = false);
        };
        *self.task.lock() = Some(AbortOnDropHandle::new(tokio::spawn(watching)));
        self.until(FIRST_LOOK, |state| state.on_screen.is_some()).await;
    }

    pub fn stop(&self) {
        self.task.lock().take();
        self.state.send_modify(|state| state.is_on = false);
    }

    /// Returns the new notifications, waiting up to `wait` for one. It fails if there are none and the screen
    /// cannot be read.
    pub async fn collect(&self, wait: Duration) -> Result<Vec<Notification>, String> {
        self.until(wait, |state| !state.gathered.is_empty()).await;
        let mut collected = Ok(Vec::new());
        self.state.send_modify(|state| match &state.problem {
            Some(problem) if state.gathered.is_empty() => collected = Err(problem.clone()),
            _ => collected = Ok(state.gathered.drain(..).collect()),
        });
        collected
    }

    async fn until(&self, limit: Duration, is_ready: impl Fn(&State) -> bool) {
        let mut changes = self.state.subscribe();
        clock::within(limit, async {
            drop(changes.wait_for(|state| is_ready(state) || state.problem.is_some() || !state.is_on).await)
        })
        .await;
    }
}

impl State {
    fn take_in(&mut self, seen: &Result<Vec<Notification>, String>, tell: &impl Fn(Event)) {
        self.problem = seen.as_ref().err().cloned();
        let now = match seen {
            Ok(now) => now,
            Err(problem) => return tell(Event::Failed(problem)),
        };
        let Some(before) = self.on_screen.replace(now.clone()) else { return };
        for new in now.iter().filter(|notification| !before.iter().any(|old| old.says_the_same(notification)))
        {
            tell(Event::New(new));
            if self.gathered.len() == MOST_GATHERED {
                self.gathered.pop_front();
            }
            self.gathered.push_back(new.clone());
        }
    }
}
