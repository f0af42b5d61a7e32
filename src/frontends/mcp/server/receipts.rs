//! Marks inbox entries as read only once the result that holds them has been written, so that a
//! cancelled call or a crash loses none.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio_util::sync::CancellationToken;

use crate::frontends::mcp::tool::AgentState;
use crate::protocol::Acknowledge;

pub struct Receipt {
    pub agent: Arc<AgentState>,
    pub to_acknowledge: Acknowledge,
}

impl Receipt {
    pub fn acknowledge(self) {
        let session = self.agent.session.clone();
        self.agent.acknowledging.spawn(async move { session.acknowledge(self.to_acknowledge).await });
    }
}

/// Holds a receipt for each result that is ready but has not been written yet.
#[derive(Clone, Default)]
pub struct Receipts(Arc<Mutex<HashMap<RequestId, Receipt>>>);

impl Receipts {
    pub fn expect(&self, request: RequestId, receipt: Receipt) {
        if !receipt.to_acknowledge.entries.is_empty() {
            self.0.lock().insert(request, receipt);
        }
    }

    pub fn acknowledge_all(&self) {
        self.0.lock().drain().for_each(|(_, receipt)| receipt.acknowledge());
    }
}

/// Wraps a transport to acknowledge each result once it is written. It cancels `ended` when the input ends.
pub struct AcknowledgingTransport<T> {
    pub inner: T,
    pub receipts: Receipts,
    pub ended: CancellationToken,
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for AcknowledgingTransport<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let receipt = match &message {
            JsonRpcMessage::Response(response) => self.receipts.0.lock().remove(&response.id),
            _ => None,
        };
        // Start tracking before the write, because the next call can arrive as soon as the write ends.
        let counted = receipt.as_ref().map(|receipt| receipt.agent.acknowledging.token());
        let (sending, ended) = (self.inner.send(message), self.ended.clone());
        async move {
            sending.await?;
            // A host that has closed its side may never read this.
            receipt.into_iter().filter(|_| !ended.is_cancelled()).for_each(Receipt::acknowledge);
            drop(counted);
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.inner.receive().await;
        if message.is_none() {
            self.ended.cancel();
        }
        message
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}
