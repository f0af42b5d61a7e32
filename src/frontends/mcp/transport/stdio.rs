//! Serves MCP over stdin and stdout until the host exits.

use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceExt;

use super::lines;
use crate::frontends::mcp::server::{AcknowledgingTransport, Server, ServerState};
use crate::platform::clock;
use crate::platform::os::{self, Interrupts};

pub async fn serve_stdio(state: Arc<ServerState>) -> anyhow::Result<()> {
    let mut interrupts = Interrupts::catch()?;
    let server = Server::new(state);
    let (agents, ended) = (server.agents.clone(), server.closing.clone());
    let inner = lines::transport();
    let transport = AcknowledgingTransport { inner, receipts: server.receipts.clone(), ended: ended.clone() };
    let serving = async {
        match server.serve(transport).await {
            Ok(running) => drop(running.waiting().await?),
            // A host may start a server and close it without sending anything. That is not an error.
            Err(_) if ended.is_cancelled() => {}
            Err(error) => return Err(error.into()),
        }
        anyhow::Ok(())
    };
    tokio::select! {
        served = serving => served?,
        _ = interrupts.next() => {}
        () = os::parent_death() => {}
    }
    let agents: Vec<_> = agents.lock().values().cloned().collect();
    for agent in agents {
        clock::within(Duration::from_secs(1), agent.wait_for_acknowledgements()).await;
        agent.session.leave().await;
    }
    Ok(())
}
