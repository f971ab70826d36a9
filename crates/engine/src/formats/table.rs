//! Rows under headers, as CSV, HTML and Markdown all have them.

use std::collections::{HashMap, HashSet};

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::SizeBudget;
use crate::heavy::Writer;
use crate::memory::weight;

/// About what one member of a JSON object costs beyond its text.
const CELL_BYTES: usize = 100;

pub(super) struct Table {
    headers: Vec<String>,
    row_bytes: usize,
    rows: Vec<Value>,
}

struct Row<'r>(&'r [String], &'r csv::StringRecord);

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(self.1.iter().chain(std::iter::repeat(""))))
    }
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
        budget: &mut SizeBudget<'_>,
    ) -> Result<(), String> {
        budget.count_row(self.row_bytes)?;
        let cells = cells.into_iter().chain(std::iter::repeat(String::new())).map(Value::String);
        let row = Value::Object(self.headers.iter().cloned().zip(cells).collect());
        budget.spend(size_of::<Value>() + weight(&row))?;
        self.rows.push(row);
        Ok(())
    }

    /// As [`Table::push`], straight to the text of an array.
    pub(super) fn write(
        &self,
        cells: &csv::StringRecord,
        out: &mut Writer<'_>,
        budget: &mut SizeBudget<'_>,
    ) -> Result<(), String> {
        budget.count_row(self.row_bytes)?;
        out.separate().and_then(|()| out.value(&Row(&self.headers, cells))).map_err(|error| budget.refuse(error))
    }

    pub(super) fn finish(self) -> Value {
        Value::Array(self.rows)
    }
}
