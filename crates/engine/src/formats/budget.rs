//! What the decoding of one reply may take.

use crate::CallError;
use crate::heavy::Meter;
use crate::memory::Charge;

/// Every row repeats the headers, so a small reply could otherwise become a huge result.
const MAX_TABLE_BYTES: usize = 512 << 20;

pub(crate) struct SizeBudget<'m> {
    pub(super) meter: &'m Meter,
    left_for_tables: usize,
    charge: Charge,
    refusal: Option<CallError>,
}

impl<'m> SizeBudget<'m> {
    pub fn new(meter: &'m Meter) -> Self {
        SizeBudget { meter, left_for_tables: MAX_TABLE_BYTES, charge: Charge::default(), refusal: None }
    }

    /// Why decoding was stopped, if that was no fault of the reply.
    pub fn into_refusal(self) -> Option<CallError> {
        self.refusal
    }

    /// Comes before that much is built.
    pub(super) fn spend(&mut self, bytes: usize) -> Result<(), String> {
        self.meter.add(&mut self.charge, bytes).map_err(|error| self.refuse(error))
    }

    /// All tables of one reply count together.
    pub(super) fn count_row(&mut self, bytes: usize) -> Result<(), String> {
        let left = self.left_for_tables.checked_sub(bytes);
        self.left_for_tables = left.ok_or("its tables would take more than 512 MiB as JSON")?;
        Ok(())
    }

    pub(super) fn refuse(&mut self, error: CallError) -> String {
        self.refusal.insert(error).to_string()
    }
}
