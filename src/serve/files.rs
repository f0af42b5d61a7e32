//! Files over the network, streamed to and from the hub.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::routing::put;
use axum::{Json, Router};

use crate::api::{self, FILES, Named};
use crate::client::Client;
use crate::core::ids::FileId;
use crate::core::message::Attachment;

pub fn router(client: Arc<Client>) -> Router {
    Router::new().route(&format!("{FILES}/{{id}}"), put(upload).get(download)).with_state(client)
}

async fn upload(
    State(hub): State<Arc<Client>>,
    Path(id): Path<FileId>,
    Query(named): Query<Named>,
    body: Body,
) -> Result<Json<Attachment>, api::Error> {
    hub.relay_upload(&id, &named, reqwest::Body::wrap_stream(body.into_data_stream())).await.map(Json)
}

async fn download(State(hub): State<Arc<Client>>, Path(id): Path<FileId>) -> Result<Body, api::Error> {
    Ok(Body::from_stream(hub.open_file(&id).await?.bytes_stream()))
}
