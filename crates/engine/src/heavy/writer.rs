//! Writes JSON within the budget.

use std::io;

use bytes::Bytes;
use serde::Serialize;

use super::Meter;
use crate::CallError;
use crate::memory::Charge;

pub(crate) struct Writer<'m> {
    json: Vec<u8>,
    charge: Charge,
    meter: &'m Meter,
}

impl<'m> Writer<'m> {
    /// Room that is never written to costs no memory, while each growth leaves a copy behind. So guess high.
    pub fn new(meter: &'m Meter, likely_bytes: usize) -> Self {
        Writer { json: Vec::with_capacity(likely_bytes), charge: Charge::default(), meter }
    }

    /// Text that is JSON already.
    pub fn raw(&mut self, json: &str) -> Result<(), CallError> {
        self.meter.add(&mut self.charge, json.len())?;
        self.json.extend_from_slice(json.as_bytes());
        Ok(())
    }

    pub fn value(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), CallError> {
        serde_json::to_writer(self, value).map_err(|error| {
            io::Error::from(error).downcast().unwrap_or_else(|other| CallError::internal(other.to_string()))
        })
    }

    /// Comes before each element or member.
    pub fn separate(&mut self) -> Result<(), CallError> {
        if matches!(self.json.last(), Some(b'[' | b'{')) { Ok(()) } else { self.raw(",") }
    }

    /// Starts a member.
    pub fn key(&mut self, key: &str) -> Result<(), CallError> {
        self.separate()?;
        self.value(key)?;
        self.raw(":")
    }

    pub fn finish(mut self) -> Bytes {
        if self.json.len() < self.json.capacity() / 2 {
            self.json.shrink_to_fit();
        }
        self.charge.hold(self.json)
    }
}

impl io::Write for Writer<'_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.meter.add(&mut self.charge, bytes.len()).map_err(io::Error::other)?;
        self.json.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
