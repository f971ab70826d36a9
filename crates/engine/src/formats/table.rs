//! Rows under headers, as CSV, HTML and Markdown all have them.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

/// Every row repeats the headers, so a small reply could otherwise become a huge result.
const MAX_RESULT_BYTES: usize = 512 << 20;
/// About what one member of a JSON object costs beyond its text.
const CELL_BYTES: usize = 100;

/// What is left of the budget that all tables of one reply share.
pub(super) struct SizeBudget(usize);

impl Default for SizeBudget {
    fn default() -> Self {
        SizeBudget(MAX_RESULT_BYTES)
    }
}

pub(super) struct Table {
    headers: Vec<String>,
    row_bytes: usize,
    rows: Vec<Value>,
}

impl Table {
    /// A repeated header gets a suffix (`name`, `name_2`), so that no column hides another.
    pub(super) fn new(names: impl IntoIterator<Item = String>) -> Self {
        let mut taken = HashSet::new();
        let mut repeats: HashMap<String, usize> = HashMap::new();
        let mut headers = Vec::new();
        for name in names {
            let mut header = name.clone();
            while !taken.insert(header.clone()) {
                let count = repeats.entry(name.clone()).or_insert(1);
                *count += 1;
                header = format!("{name}_{count}");
            }
            headers.push(header);
        }
        let row_bytes = headers.iter().map(|header| header.len() + CELL_BYTES).sum();
        Table { headers, row_bytes, rows: Vec::new() }
    }

    pub(super) fn width(&self) -> usize {
        self.headers.len()
    }

    /// Pads a short row with empty text and drops cells that have no header.
    pub(super) fn push(
        &mut self,
        cells: impl IntoIterator<Item = String>,
        budget: &mut SizeBudget,
    ) -> Result<(), String> {
        budget.0 = budget.0.checked_sub(self.row_bytes).ok_or("its tables would take more than 512 MiB as JSON")?;
        let cells = cells.into_iter().chain(std::iter::repeat(String::new())).map(Value::String);
        self.rows.push(Value::Object(self.headers.iter().cloned().zip(cells).collect()));
        Ok(())
    }

    pub(super) fn finish(self) -> Value {
        Value::Array(self.rows)
    }
}
