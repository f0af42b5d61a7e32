//! MCP through `farhail serve`, in raw HTTP. The official clients are tested in `interop`.

mod access;
mod legacy;
mod malformed;
mod silence;
mod streamable;
mod variables;

use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::support::{Agent, Events, Serve, http};

/// A request with no credentials.
fn anonymous(serve: &Serve, method: Method, path: &str) -> RequestBuilder {
    let request = http().request(method, format!("{}{path}", serve.url));
    request.header("accept", "application/json, text/event-stream").timeout(crate::support::DEADLINE)
}

fn authorized(serve: &Serve, method: Method, path: &str) -> RequestBuilder {
    anonymous(serve, method, path).bearer_auth(&serve.token)
}

async fn send(request: RequestBuilder) -> Response {
    request.send().await.unwrap()
}

async fn status(request: RequestBuilder) -> u16 {
    send(request).await.status().as_u16()
}

fn header(response: &Response, name: &str) -> String {
    let values: Vec<_> = response.headers().get_all(name).iter().map(|it| it.to_str().unwrap()).collect();
    values.join(", ")
}

fn initialize() -> Value {
    let client = json!({"name": Agent::HOST, "version": "1.0.0"});
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params})
}

fn initialized() -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/initialized"})
}

fn tool_call(tool: &str, arguments: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
}

/// An `initialize` for `/mcp` that still lacks its credentials.
fn knock(serve: &Serve) -> RequestBuilder {
    anonymous(serve, Method::POST, "/mcp").json(&initialize())
}

/// An initialized session on `/mcp`.
struct Session<'a> {
    serve: &'a Serve,
    id: String,
}

impl<'a> Session<'a> {
    async fn open(serve: &'a Serve) -> Self {
        let response = send(knock(serve).bearer_auth(&serve.token)).await;
        let session = Self { serve, id: header(&response, "mcp-session-id") };
        assert!(Events::of(response).named("message").await["result"]["serverInfo"].is_object());
        assert_eq!(status(session.request(Method::POST).json(&initialized())).await, 202);
        session
    }

    fn request(&self, method: Method) -> RequestBuilder {
        authorized(self.serve, method, "/mcp").header("mcp-session-id", &self.id)
    }

    async fn start(&self, tool: &str, arguments: Value) -> Events {
        Events::of(send(self.request(Method::POST).json(&tool_call(tool, arguments))).await)
    }

    async fn call(&self, tool: &str, arguments: Value) -> Value {
        self.start(tool, arguments).await.named("message").await["result"].take()
    }
}

/// An initialized connection on `/sse`.
struct Legacy {
    events: Events,
    /// The path that takes its messages.
    endpoint: String,
}

impl Legacy {
    async fn open(serve: &Serve) -> Self {
        let response = send(authorized(serve, Method::GET, "/sse")).await;
        let endpoint = format!("/messages?sessionId={}", header(&response, "mcp-session-id"));
        let mut legacy = Self { events: Events::of(response), endpoint };
        assert_eq!(legacy.events.next().await, Some(("endpoint".into(), legacy.endpoint.clone())));
        assert_eq!(legacy.post(serve, &initialize()).await, 202);
        assert!(legacy.events.named("message").await["result"]["serverInfo"].is_object());
        assert_eq!(legacy.post(serve, &initialized()).await, 202);
        legacy
    }

    async fn post(&self, serve: &Serve, message: &Value) -> u16 {
        status(authorized(serve, Method::POST, &self.endpoint).json(message)).await
    }

    async fn call(&mut self, serve: &Serve, tool: &str, arguments: Value) -> Value {
        assert_eq!(self.post(serve, &tool_call(tool, arguments)).await, 202);
        self.events.named("message").await["result"].take()
    }
}
