//! The few columns whose JSON, as PostgreSQL writes it, is not what the other databases give.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value;
use tokio_postgres::Column;
use tokio_postgres::types::{Kind, Type};

use super::parameter::{Raw, base_of};
use crate::failure::Failure;
use crate::procedure::Procedure;
use crate::rows::Labels;

type Mend = fn(&str) -> Option<Value>;

/// By the column's label. For most statements there is none, and a row's text is passed on unread.
pub struct Mended(Vec<(String, Mend)>);

impl Mended {
    pub fn new(columns: &[Column], procedure: &Procedure) -> Result<Mended, Failure> {
        Labels::new(columns.iter().map(Column::name))?;
        let mend = |column: &Column| -> Option<(String, Mend)> {
            let of = base_of(column.type_());
            let element = if let Kind::Array(element) = of.kind() { base_of(element) } else { of };
            let is_text = !matches!(*element, Type::JSON | Type::JSONB);
            match *element {
                Type::BYTEA => Some((column.name().to_owned(), base64_of_hex)),
                _ if is_text && procedure.reads_as_json(column.name()) => Some((column.name().to_owned(), parsed)),
                _ => None,
            }
        };
        Ok(Mended(columns.iter().filter_map(mend).collect()))
    }

    pub fn write(&self, row: Raw<'_>, json: &mut String) -> Result<(), Failure> {
        let row = row.0.unwrap_or(b"null");
        if self.0.is_empty() {
            json.push_str(&String::from_utf8_lossy(row));
            return Ok(());
        }
        let mut row =
            naftiko_engine::parse_json(row).map_err(|it| Failure::bad_reply(format!("a row is unfit: {it}")))?;
        for (label, mend) in &self.0 {
            row.get_mut(label).into_iter().for_each(|value| mend_texts(value, *mend));
        }
        json.push_str(&row.to_string());
        Ok(())
    }
}

fn mend_texts(value: &mut Value, mend: Mend) {
    if let Value::Array(items) = value {
        items.iter_mut().for_each(|item| mend_texts(item, mend));
    } else if let Some(mended) = value.as_str().and_then(mend) {
        *value = mended;
    }
}

fn base64_of_hex(text: &str) -> Option<Value> {
    Some(BASE64_STANDARD.encode(hex::decode(text.strip_prefix("\\x")?).ok()?).into())
}

fn parsed(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok()
}
