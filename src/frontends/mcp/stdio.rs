//! MCP over stdin and stdout, for as long as the host lives.

use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceExt;

use super::receipts::Acknowledging;
use super::server::Server;
use super::{Front, lines};
use crate::platform::clock;
use crate::platform::os::{self, Interrupts};

pub async fn serve_stdio(front: Arc<Front>) -> anyhow::Result<()> {
    let mut interrupts = Interrupts::catch()?;
    let server = Server::new(front);
    let (agents, ended) = (server.agents.clone(), server.closing.clone());
    let inner = lines::transport();
    let transport = Acknowledging { inner, receipts: server.receipts.clone(), ended: ended.clone() };
    let serving = async {
        match server.serve(transport).await {
            Ok(running) => drop(running.waiting().await?),
            // A host may start a server, and close it without a word.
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
        clock::within(Duration::from_secs(1), agent.settled()).await;
        agent.session.leave().await;
    }
    Ok(())
}
