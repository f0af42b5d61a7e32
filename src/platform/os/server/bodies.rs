//! Bodies that record when the server is waiting for its peer.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::BoxError;
use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use tokio::time::Sleep;

use super::connections::Silence;

/// The longest pause within a request's body. There is no limit on an upload's total time.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// A request's body that fails if the peer stops sending for `LONGEST_PAUSE`.
pub struct RequestBody {
    body: Incoming,
    silence: Silence,
    pause: Option<Pin<Box<Sleep>>>,
}

impl RequestBody {
    pub fn new(body: Incoming, silence: Silence) -> Self {
        Self { body, silence, pause: None }
    }
}

impl Body for RequestBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        if let Poll::Ready(frame) = Pin::new(&mut self.body).poll_frame(context) {
            self.pause = None;
            self.silence.end();
            return Poll::Ready(frame.map(|frame| Ok(frame?)));
        }
        self.silence.begin();
        let pause = self.pause.get_or_insert_with(|| Box::pin(tokio::time::sleep(LONGEST_PAUSE)));
        let stalled = || io::Error::new(io::ErrorKind::TimedOut, "the rest of the body did not arrive");
        pause.as_mut().poll(context).map(|()| Some(Err(stalled().into())))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

/// A response's body. Dropping it marks the start of the wait for the peer's next request.
pub struct ResponseBody {
    pub body: axum::body::Body,
    pub silence: Silence,
}

impl Body for ResponseBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        Pin::new(&mut self.body).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for ResponseBody {
    fn drop(&mut self) {
        self.silence.begin();
    }
}
