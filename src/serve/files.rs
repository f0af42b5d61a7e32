//! Files over the network, streamed to and from the hub.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::routing::put;
use axum::{Extension, Json, Router};

use crate::api::{self, FILES, Holder, Named};
use crate::client::Client;
use crate::core::ids::FileId;
use crate::core::message::Attachment;
use crate::tokens::{Grant, Role};

pub fn router(client: Arc<Client>) -> Router {
    Router::new().route(&format!("{FILES}/{{id}}"), put(upload).get(download)).with_state(client)
}

async fn upload(
    State(hub): State<Arc<Client>>,
    Extension(grant): Extension<Grant>,
    Path(id): Path<FileId>,
    Query(named): Query<Named>,
    body: Body,
) -> Result<Json<Attachment>, api::Error> {
    let holder = Holder { token: Some(grant.name) };
    hub.relay_upload(&id, &named, &holder, reqwest::Body::wrap_stream(body.into_data_stream()))
        .await
        .map(Json)
}

/// The person may see every file, and an agent only those of its own token.
async fn download(
    State(hub): State<Arc<Client>>,
    Extension(grant): Extension<Grant>,
    Path(id): Path<FileId>,
) -> Result<Body, api::Error> {
    let holder = Holder { token: (grant.role != Role::Person).then_some(grant.name) };
    Ok(Body::from_stream(hub.open_file(&id, &holder).await?.bytes_stream()))
}
