//! Sound on its way from a voice to a player.

use std::time::Duration;

use bytes::{BufMut, Bytes};
use futures_util::stream::{self, BoxStream, StreamExt};

use super::Problem;

/// The most audio that is accepted: eleven minutes in OpenAI's raw format.
pub const MOST_BYTES: usize = 32 << 20;
pub const OVERSIZED: &str = "The provider's reply is over the limit of 32 MB.";
const WAV_HEADER: usize = 44;

pub type Chunks<'a> = BoxStream<'a, Result<Bytes, Problem>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Wav,
    Mp3,
    Opus,
    Aac,
    Flac,
}

pub struct Audio<'a> {
    pub format: Format,
    pub chunks: Chunks<'a>,
}

impl<'a> Audio<'a> {
    pub fn whole(format: Format, bytes: Vec<u8>) -> Self {
        Self { format, chunks: stream::iter([Ok(bytes.into())]).boxed() }
    }

    /// Wraps raw 16-bit samples in a WAV header that claims the greatest length, as streamed WAV does. Every
    /// player reads that, while each has its own flags for raw audio.
    pub fn pcm(rate: u32, channels: u16, samples: Chunks<'a>) -> Self {
        const UNKNOWN: u32 = 0x7fff_f000;
        let mut header = Vec::with_capacity(WAV_HEADER);
        header.put_slice(b"RIFF");
        header.put_u32_le(UNKNOWN + 36);
        header.put_slice(b"WAVEfmt \x10\0\0\0\x01\0");
        header.put_u16_le(channels);
        header.put_u32_le(rate);
        header.put_u32_le(rate * u32::from(channels) * 2);
        header.put_u16_le(channels * 2);
        header.put_slice(b"\x10\0data");
        header.put_u32_le(UNKNOWN);
        // Send the header with the first samples, so that no player starts if the provider fails first.
        let mut header = Some(header);
        let chunks =
            samples.map(move |chunk| Ok([header.take().unwrap_or_default(), chunk?.into()].concat().into()));
        Self { format: Format::Wav, chunks: chunks.boxed() }
    }
}

/// Writes the true lengths into a streamed header, for players that take only whole files.
pub fn finish_wav(bytes: &mut [u8]) {
    if bytes.len() >= WAV_HEADER && &bytes[36..40] == b"data" {
        let length = (bytes.len() - WAV_HEADER) as u32;
        bytes[4..8].copy_from_slice(&(length + 36).to_le_bytes());
        bytes[40..44].copy_from_slice(&length.to_le_bytes());
    }
}

/// An upper bound on the sound's length. For a compressed format it assumes a low bit rate and a slow voice.
pub fn longest_duration(format: Format, bytes: &[u8], text: &str) -> Duration {
    let wav_rate = bytes.get(28..32).and_then(|rate| rate.try_into().ok()).map(u32::from_le_bytes);
    let by_size = |rate: u32| Duration::from_secs_f64(bytes.len() as f64 / f64::from(rate.max(2000)));
    match wav_rate.filter(|_| format == Format::Wav) {
        Some(rate) => by_size(rate),
        // Pauses that a provider adds make the sound longer than its text suggests.
        None => by_size(2000).min(longest_reading(text) + by_size(16_000)),
    }
}

/// How long `text` takes to read aloud at a quarter of the usual speed.
pub fn longest_reading(text: &str) -> Duration {
    Duration::from_millis(300 * text.len() as u64)
}
