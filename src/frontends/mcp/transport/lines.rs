//! The stdio transport, which carries one message per line. We do not use rmcp's, because it sends no
//! response to a line that it cannot parse.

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
/// This much of each end of an overlong line is kept, so that its id can be found.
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

/// Returns `None` once the host has disconnected.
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
            // Write from a separate task. rmcp may stop polling this future, which would leave the output
            // locked.
            tokio::spawn(write(output.clone(), rejection.response)).await.ok()?.ok()?;
        }
    }
}

/// Reads the next line, or only its first `limit` bytes if it is longer.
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
