//! Keeps room for the agents that are running when the hub nears its limit of open files.
//!
//! An agent needs one connection to count as running and another for its calls, so attaching
//! reserves both. Other callers share what is left.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use futures_util::StreamExt;

use crate::platform::os::server::{connection_limit, out_of_files};
use crate::protocol::ATTACHED_HEADER;
use crate::protocol::{self, ATTACH, Call, ErrorCode, Status, Stop};

type Reserved = Arc<AtomicUsize>;

/// A claim on some of the hub's connections, released when it is dropped.
struct Reservation {
    reserved: Reserved,
    connections: usize,
}

impl Reservation {
    fn take(reserved: Reserved, connections: usize, limit: usize) -> Result<Self, protocol::Error> {
        let total = reserved.fetch_add(connections, Ordering::Relaxed) + connections;
        let reservation = Self { reserved, connections };
        if total > limit {
            tracing::warn!("refused a caller, since the hub is near its limit of open files");
            return Err(ErrorCode::Internal.because(out_of_files()));
        }
        Ok(reservation)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.reserved.fetch_sub(self.connections, Ordering::Relaxed);
    }
}

pub fn limit(routes: Router) -> Router {
    routes.route_layer(from_fn_with_state(Reserved::default(), admit))
}

async fn admit(
    State(reserved): State<Reserved>,
    request: Request,
    next: Next,
) -> Result<Response, protocol::Error> {
    // The last sixteenth of the limit is never reserved. It is for parallel calls, status and stop.
    let (path, share) = (request.uri().path(), connection_limit() / 16);
    if path == ATTACH {
        // Agents leave two more sixteenths free for short commands, such as `farhail answer`.
        let reservation = Reservation::take(reserved, 2, 13 * share)?;
        let hold = move |chunk| {
            let _held = &reservation;
            chunk
        };
        return Ok(next.run(request).await.map(|body| Body::from_stream(body.into_data_stream().map(hold))));
    }
    let has_room =
        request.headers().contains_key(ATTACHED_HEADER) || [Status::PATH, Stop::PATH].contains(&path);
    let _reservation = (!has_room).then(|| Reservation::take(reserved, 1, 15 * share)).transpose()?;
    Ok(next.run(request).await)
}
