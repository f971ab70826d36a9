//! The Connect protocol's errors and stream framing: a flag byte, a big-endian length of four bytes, then JSON.

use bytes::{Buf, Bytes, BytesMut};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// The content type of a streaming call, in both directions. Unary calls use `application/json`.
pub const STREAM_CONTENT_TYPE: &str = "application/connect+json";

const HEADER_LEN: usize = 5;
const MESSAGE: u8 = 0;
const END_OF_STREAM: u8 = 2;
const MAX_FRAME_LEN: usize = 64 << 20;

/// A failed call. `code` is a name such as `not_found`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message} ({code})")]
#[serde(default)]
pub struct RpcError {
    pub code: String,
    pub message: String,
}

#[derive(Serialize, Deserialize)]
struct EndOfStream {
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<RpcError>,
}

#[derive(Debug, PartialEq)]
pub enum Frame<T> {
    Message(T),
    /// The last frame of a reply, with the error if the call failed.
    End(Option<RpcError>),
}

#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("a frame of {0} bytes is too large")]
    TooLarge(usize),
    #[error("a frame has the unsupported flags {0:#04x}")]
    Flags(u8),
    #[error("a frame holds bad JSON: {0}")]
    Json(#[from] serde_json::Error),
}

/// One message of a stream. A streaming call's request is framed too.
pub fn encode(message: &impl Serialize) -> Result<Bytes, FrameError> {
    frame(MESSAGE, message)
}

/// The last frame of a reply.
pub fn encode_end(error: Option<RpcError>) -> Result<Bytes, FrameError> {
    frame(END_OF_STREAM, &EndOfStream { error })
}

fn frame(flags: u8, content: &impl Serialize) -> Result<Bytes, FrameError> {
    let mut bytes = vec![flags, 0, 0, 0, 0];
    serde_json::to_writer(&mut bytes, content)?;
    let len = bytes.len() - HEADER_LEN;
    let len = u32::try_from(len).map_err(|_| FrameError::TooLarge(len))?;
    bytes[1..HEADER_LEN].copy_from_slice(&len.to_be_bytes());
    Ok(bytes.into())
}

/// Turns the chunks of a body, split anywhere, into frames.
#[derive(Debug, Default)]
pub struct Decoder {
    buffer: BytesMut,
}

impl Decoder {
    pub fn push(&mut self, chunk: &[u8]) {
        self.buffer.extend_from_slice(chunk);
    }

    /// The next whole frame, or `None` until more has been pushed.
    pub fn next_frame<T: DeserializeOwned>(&mut self) -> Result<Option<Frame<T>>, FrameError> {
        let Some(&[flags, len @ ..]) = self.buffer.first_chunk::<HEADER_LEN>() else { return Ok(None) };
        let len = u32::from_be_bytes(len) as usize;
        if len > MAX_FRAME_LEN {
            return Err(FrameError::TooLarge(len));
        }
        if self.buffer.len() < HEADER_LEN + len {
            return Ok(None);
        }
        self.buffer.advance(HEADER_LEN);
        let json = self.buffer.split_to(len);
        match flags {
            MESSAGE => Ok(Some(Frame::Message(serde_json::from_slice(&json)?))),
            END_OF_STREAM => Ok(Some(Frame::End(serde_json::from_slice::<EndOfStream>(&json)?.error))),
            other => Err(FrameError::Flags(other)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_survive_being_split_at_every_byte() {
        let error = RpcError { code: "not_found".into(), message: "gone".into() };
        let first = encode(&"é").unwrap();
        assert_eq!(first, "\0\0\0\0\x04\"é\"");
        let mut decoder = Decoder::default();
        let mut frames = Vec::new();
        for byte in [first, encode_end(Some(error.clone())).unwrap()].concat() {
            decoder.push(&[byte]);
            frames.extend(decoder.next_frame::<String>().unwrap());
        }
        assert_eq!(frames, [Frame::Message("é".into()), Frame::End(Some(error))]);
    }

    #[test]
    fn a_body_that_is_not_framed_is_refused() {
        let mut decoder = Decoder::default();
        decoder.push(b"<html>Bad gateway</html>");
        assert!(matches!(decoder.next_frame::<String>(), Err(FrameError::TooLarge(_))));
    }
}
