//! The stdio transport: one message to a line. rmcp's own leaves a line that it cannot parse unanswered.

use std::io;
use std::sync::Arc;

use futures_util::{sink, stream};
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::sink_stream::SinkStreamTransport;
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Stdin, Stdout};
use tokio::sync::Mutex;

use super::incoming::{self, Rejection};

const LINE_BYTES: usize = 16 << 20;
/// How much of each end of a longer line is kept, to find its id.
const END_BYTES: usize = 64 << 10;

type Output = Arc<Mutex<Stdout>>;

pub fn transport() -> impl Transport<RoleServer, Error = io::Error> {
    let output = Arc::new(Mutex::new(tokio::io::stdout()));
    let sent = sink::unfold(output.clone(), async |output: Output, message: ServerJsonRpcMessage| {
        write(output.clone(), message).await.map(|()| output)
    });
    let received =
        stream::unfold((BufReader::new(tokio::io::stdin()), output), async |(mut input, output)| {
            Some((next_message(&mut input, &output).await?, (input, output)))
        });
    SinkStreamTransport::new(Box::pin(sent), Box::pin(received))
}

async fn write(output: Output, message: impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(&message)?;
    line.push(b'\n');
    let mut output = output.lock().await;
    output.write_all(&line).await?;
    output.flush().await
}

/// `None` once the host has gone.
async fn next_message(input: &mut BufReader<Stdin>, output: &Output) -> Option<ClientJsonRpcMessage> {
    loop {
        let line = read_line(input, LINE_BYTES).await?;
        let rejection = if line.len() == LINE_BYTES && !line.ends_with(b"\n") {
            Rejection::too_long(&[&line[..END_BYTES], &skip_line(input).await].concat(), LINE_BYTES)
        } else if line.trim_ascii().is_empty() {
            continue;
        } else {
            match incoming::parse(&line) {
                Ok(incoming) => return Some(incoming.message),
                Err(rejection) => rejection,
            }
        };
        if rejection.is_awaited {
            // As a task, so that the output does not stay locked while rmcp is not reading.
            tokio::spawn(write(output.clone(), rejection.response)).await.ok()?.ok()?;
        }
    }
}

/// The next line, or its first `limit` bytes.
async fn read_line(input: &mut BufReader<Stdin>, limit: usize) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    let count = input.take(limit as u64).read_until(b'\n', &mut line).await.ok()?;
    (count > 0).then_some(line)
}

/// Reads past the rest of a line, and returns its last bytes.
async fn skip_line(input: &mut BufReader<Stdin>) -> Vec<u8> {
    let mut end = Vec::new();
    while !end.ends_with(b"\n")
        && let Some(more) = read_line(input, END_BYTES).await
    {
        end.drain(..end.len().saturating_sub(END_BYTES));
        end.extend(more);
    }
    end
}
