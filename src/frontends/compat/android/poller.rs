//! Polls the screen in one loop that all watchers share. The loop runs only while there is a watcher.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, broadcast};
use tokio::time::Instant;

use super::notification::Notification;
use super::source;

const PAUSE: Duration = Duration::from_secs(2);

pub struct Look {
    pub began: Instant,
    pub seen: Result<Vec<Notification>, String>,
}

#[derive(Default)]
pub struct Poller {
    /// This is `Some` while the loop runs.
    looks: Mutex<Option<broadcast::Sender<Arc<Look>>>>,
    hurry: Notify,
}

impl Poller {
    /// Subscribing also triggers a poll at once.
    pub fn subscribe(self: &Arc<Self>) -> broadcast::Receiver<Arc<Look>> {
        let mut looks = self.looks.lock();
        if let Some(looks) = &*looks {
            self.hurry.notify_one();
            return looks.subscribe();
        }
        let (sender, receiver) = broadcast::channel(4);
        *looks = Some(sender.clone());
        tokio::spawn(self.clone().run(sender));
        receiver
    }

    async fn run(self: Arc<Self>, looks: broadcast::Sender<Arc<Look>>) {
        while self.looks.lock().take_if(|looks| looks.receiver_count() == 0).is_none() {
            let began = Instant::now();
            let _ = looks.send(Arc::new(Look { began, seen: source::read().await }));
            let _ = tokio::time::timeout(PAUSE, self.hurry.notified()).await;
        }
    }
}
