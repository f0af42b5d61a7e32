//! `farhail serve`: the one client that faces a network. It checks who is calling, and passes the
//! call to this machine's hub.

mod files;
mod openapi;
mod relay;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use axum::body::HttpBody;
use axum::extract::{DefaultBodyLimit, Request};
use axum::http::StatusCode;
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use parking_lot::Mutex;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::json;
use tokio::net::{TcpListener, TcpSocket};

use crate::client::Client;
use crate::config::Local;
use crate::frontends::mcp::{self, ServerState};
use crate::frontends::web::Guard;
use crate::platform::net;
use crate::platform::os::server::Server;
use crate::protocol::{self, ErrorCode};

pub use openapi::openapi;

/// Each client needs three file descriptors: its own connection, its agent's attachment to the hub, and its
/// call to the hub.
const FILES_PER_CONNECTION: usize = 3;

pub struct Tls {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

pub struct Listener {
    tcp: TcpListener,
    tls: Option<tokio_rustls::TlsAcceptor>,
}

impl Listener {
    pub fn bind(address: SocketAddr, tls: Option<Tls>) -> anyhow::Result<Self> {
        let tls = tls.map(acceptor).transpose()?;
        Ok(Self { tcp: listen(address).with_context(|| format!("cannot listen on {address}"))?, tls })
    }

    pub fn url(&self) -> std::io::Result<String> {
        Ok(format!("{}://{}", if self.tls.is_some() { "https" } else { "http" }, self.tcp.local_addr()?))
    }

    pub async fn serve(self, state: Arc<ServerState>, guard: Guard) -> anyhow::Result<()> {
        let routes = mcp::router(state.clone()).merge(relay::calls(state.client()?, state.settings.clone()));
        let routes = routes
            .route_layer(axum::middleware::map_request(refuse_oversized))
            .merge(files::router(state.client()?));
        let guarded = routes.route("/page", get(relay::page)).layer(DefaultBodyLimit::max(mcp::BODY_BYTES));
        let open = Router::new()
            .route(
                "/health",
                get(async || {
                    Json(json!({ "status": "ok", "timestamp": format!("{:.3}", jiff::Timestamp::now()) }))
                }),
            )
            .route("/openapi.json", get(async || Json(openapi())))
            .fallback(async || (StatusCode::NOT_FOUND, Json(json!({ "error": "Not Found" }))));
        let app = guard.protect(guarded, open);
        let server = Server::new(app).with_files_per_connection(FILES_PER_CONNECTION);
        // Turn off Nagle's algorithm. Results are small and sent one at a time, so it would only delay them.
        let tcp = self.tcp.tap_io(|tcp| drop(tcp.set_nodelay(true)));
        let never = match self.tls {
            None => server.run(tcp).await,
            Some(tls) => server.run_with(tcp, move |stream| tls.accept(stream)).await,
        };
        match never {}
    }
}

/// With the default backlog of 128, a burst of connections makes other clients wait for seconds.
fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this would let another program take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(2048)
}

/// Builds a separate server for the page that `farhail serve` offers at `/page`.
pub fn local_page(client: Arc<Client>, settings: Local, token: &str) -> Router {
    let routes = relay::calls(client.clone(), Arc::new(Mutex::new(settings)))
        .merge(files::router(client))
        .route("/", get(relay::page));
    Guard::for_page(token).protect(routes, Router::new())
}

/// Refuses an oversized body by its declared length, so that the client does not have to send it first.
async fn refuse_oversized(request: Request) -> Result<Request, protocol::Error> {
    let fits = request.body().size_hint().lower() <= mcp::BODY_BYTES as u64;
    fits.then_some(request).ok_or_else(|| ErrorCode::TooLarge.because("The body is over the limit of 10 MB."))
}

fn acceptor(Tls { certificate, key }: Tls) -> anyhow::Result<tokio_rustls::TlsAcceptor> {
    let chain = CertificateDer::pem_file_iter(&certificate).and_then(Iterator::collect);
    let chain = chain.with_context(|| format!("cannot read the certificate {}", certificate.display()))?;
    let key = PrivateKeyDer::from_pem_file(&key)
        .with_context(|| format!("cannot read the key {}", key.display()))?;
    let config =
        rustls::ServerConfig::builder_with_provider(net::crypto()).with_safe_default_protocol_versions()?;
    Ok(Arc::new(
        config
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .context("the certificate and key do not work together")?,
    )
    .into())
}
