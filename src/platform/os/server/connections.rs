//! Counts a server's connections. At the limit, it closes the one that has been silent longest.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

/// A connection is not closed for a shorter silence, since its request may be on the way.
const SHORTEST_SILENCE: Duration = Duration::from_millis(250);
/// How many connections past the limit may be open, only to be told that there is no room.
const MOST_SURPLUS: usize = 8;
const RECHECK: Duration = Duration::from_millis(5);

#[derive(Default)]
pub struct Connections(Mutex<Table>);

#[derive(Default)]
struct Table {
    open: HashMap<u64, (Silence, CancellationToken)>,
    last_id: u64,
}

/// One connection's place in the count, which is freed on drop.
pub struct Connection {
    /// Whether it is past the limit, and must be refused.
    pub is_surplus: bool,
    pub silence: Silence,
    /// Fires when it must close to make room for another.
    pub evicted: CancellationToken,
    id: u64,
    connections: Arc<Connections>,
}

/// When the server began to wait for the peer. It is `None` while the peer is waiting for the server.
#[derive(Clone, Default)]
pub struct Silence(Arc<Mutex<Option<Instant>>>);

impl Silence {
    pub fn begin(&self) {
        self.0.lock().get_or_insert_with(Instant::now);
    }

    pub fn end(&self) {
        *self.0.lock() = None;
    }

    fn length(&self) -> Option<Duration> {
        self.0.lock().map(|since| since.elapsed())
    }
}

impl Connections {
    pub async fn admit(self: &Arc<Self>, limit: usize) -> Connection {
        let began = Instant::now();
        loop {
            let open = self.0.lock().open.len();
            if open < limit {
                return self.add(false);
            }
            match self.most_silent() {
                Some((silence, evicted)) if silence >= SHORTEST_SILENCE => {
                    evicted.cancel();
                    // Let the evicted connection's task run and close it.
                    tokio::task::yield_now().await;
                }
                Some(_) if began.elapsed() < SHORTEST_SILENCE => tokio::time::sleep(RECHECK).await,
                _ if open < limit + MOST_SURPLUS => return self.add(true),
                _ => tokio::time::sleep(RECHECK).await,
            }
        }
    }

    fn most_silent(&self) -> Option<(Duration, CancellationToken)> {
        let table = self.0.lock();
        let silent = table.open.values().filter_map(|(silence, evicted)| Some((silence.length()?, evicted)));
        silent.max_by_key(|(length, _)| *length).map(|(length, evicted)| (length, evicted.clone()))
    }

    fn add(self: &Arc<Self>, is_surplus: bool) -> Connection {
        let (silence, evicted) = (Silence::default(), CancellationToken::new());
        silence.begin();
        let mut table = self.0.lock();
        table.last_id += 1;
        let id = table.last_id;
        table.open.insert(id, (silence.clone(), evicted.clone()));
        Connection { is_surplus, silence, evicted, id, connections: self.clone() }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.connections.0.lock().open.remove(&self.id);
    }
}
