//! What a statement gave, written straight into JSON text, so that numbers keep their digits.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use naftiko_engine::memory::Charge;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::failure::Failure;
use crate::procedure::Procedure;

/// The first rows of a result, and the number of all that were read.
pub struct Rows {
    /// The objects, with commas between them.
    json: String,
    pub count: usize,
    max_rows: usize,
    max_bytes: usize,
    charge: Charge,
}

impl Rows {
    pub fn new(max_rows: usize, max_bytes: usize) -> Rows {
        Rows { json: String::new(), count: 0, max_rows, max_bytes, charge: Charge::default() }
    }

    /// Counts a row, and has it written only if it is to be kept.
    pub fn add(&mut self, write: impl FnOnce(&mut String) -> Result<(), Failure>) -> Result<(), Failure> {
        self.count += 1;
        if self.is_cut() {
            return Ok(());
        }
        self.json.extend((self.count > 1).then_some(','));
        let before = self.json.len();
        write(&mut self.json)?;
        if self.json.len() <= self.max_bytes {
            // Once here, and once in the document that they are copied to.
            return self.charge.add_now(2 * (self.json.len() - before)).map_err(|it| Failure::Own(it.into()));
        }
        let cure = "select less, lower `maxRows`, or raise `--max-reply-size`";
        Err(Failure::bad_reply(format!("the rows take more than {} bytes; {cure}", self.max_bytes)))
    }

    pub fn is_cut(&self) -> bool {
        self.count > self.max_rows
    }

    pub fn kept(&self) -> usize {
        self.count.min(self.max_rows)
    }

    pub fn write(&self, json: &mut String) {
        json.extend(["[", &self.json, "]"]);
    }
}

/// All that one run of a procedure gave.
pub struct Answer {
    /// For an insert with `generatedKeys`, those.
    pub rows: Rows,
    /// Of a statement that writes.
    pub changed: Option<u64>,
    /// The JSON object of a stored procedure's `outParameters`.
    pub out: Option<String>,
    /// What was left out, apart from rows past `maxRows` in `rows`.
    pub notice: Option<String>,
}

impl Answer {
    pub fn of(rows: Rows) -> Answer {
        Answer { rows, changed: None, out: None, notice: None }
    }

    pub fn document(&self, procedure: &Procedure) -> String {
        let (mut json, has_keys) = (String::from(r#"{"rows":"#), !procedure.generated_keys.is_empty());
        if has_keys {
            json.push_str("[]")
        } else {
            self.rows.write(&mut json)
        }
        json.extend([r#","rowCount":"#, &self.changed.unwrap_or(self.rows.kept() as u64).to_string()]);
        if has_keys {
            json.push_str(r#","generatedKeys":"#);
            self.rows.write(&mut json);
        }
        json.extend(self.out.iter().flat_map(|out| [r#","out":"#, out]));
        json + "}"
    }
}

/// The columns' names, as keys of a JSON object.
pub struct Labels(Vec<String>);

impl Labels {
    pub fn new<L: AsRef<str>>(labels: impl IntoIterator<Item = L>) -> Result<Labels, Failure> {
        let labels: Vec<L> = labels.into_iter().collect();
        let mut seen = HashSet::new();
        if let Some(label) = labels.iter().map(AsRef::as_ref).find(|label| !seen.insert(*label)) {
            return Err(Failure::bad_reply(format!("two columns are named `{label}`; rename one with `AS`")));
        }
        Ok(Labels(labels.iter().map(|label| format!("{}:", Value::from(label.as_ref()))).collect()))
    }

    /// Writes one row. `value` writes the column that it is given the number of.
    pub fn write(
        &self,
        json: &mut String,
        mut value: impl FnMut(usize, &mut String) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        json.push('{');
        for (column, label) in self.0.iter().enumerate() {
            json.extend([if column > 0 { "," } else { "" }, label]);
            value(column, json)?;
        }
        json.push('}');
        Ok(())
    }
}

pub fn write_text(json: &mut String, text: &str) {
    json.push_str(&serde_json::to_string(text).unwrap_or_default());
}

pub fn write_bytes(json: &mut String, bytes: &[u8]) {
    json.extend(["\"", &BASE64_STANDARD.encode(bytes), "\""]);
}

/// For a column that should hold JSON. What does not is kept as text.
pub fn write_json(json: &mut String, text: &str) {
    if serde_json::from_str::<IgnoredAny>(text).is_ok() { json.push_str(text) } else { write_text(json, text) }
}
