//! Gathers a body within the budget.

use bytes::Bytes;

use super::{Charge, Shortage};

/// A peer may announce a length and never send it, so room for it is set aside only after this much has come.
const EARNEST: usize = 256 << 10;

#[derive(Default)]
pub struct Buffer {
    /// Most bodies come as one chunk, which is passed on without a copy.
    only: Bytes,
    joined: Vec<u8>,
    announced: usize,
    charge: Charge,
}

impl Buffer {
    /// `announced` is the length that the head gives, or 0.
    pub fn new(announced: usize) -> Self {
        Buffer { announced, ..Buffer::default() }
    }

    /// Charges all that was announced, so that a crowd of replies queue whole, and do not each get a part.
    pub async fn charge_ahead(&mut self) -> Result<(), Shortage> {
        self.charge.add(self.announced).await
    }

    pub fn size(&self) -> usize {
        self.only.len() + self.joined.len()
    }

    pub async fn push(&mut self, chunk: Bytes) -> Result<(), Shortage> {
        let size = self.size() + chunk.len();
        self.charge.add(size.saturating_sub(self.charge.bytes)).await?;
        if self.size() == 0 {
            self.only = chunk;
            return Ok(());
        }
        if size >= EARNEST && self.announced > self.joined.capacity() {
            self.joined.reserve_exact(self.announced - self.joined.len());
        }
        self.joined.extend_from_slice(&std::mem::take(&mut self.only));
        self.joined.extend_from_slice(&chunk);
        Ok(())
    }

    pub fn finish(self) -> Bytes {
        if self.joined.is_empty() { self.charge.hold(self.only) } else { self.charge.hold(self.joined) }
    }
}
