//! CSV, TSV and PSV.

use serde_json::Value;

use super::table::{Room, Table};

pub(super) fn decode(text: &str, delimiter: u8) -> Result<Value, String> {
    let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).flexible(true).from_reader(text.as_bytes());
    let mut table = Table::new(reader.headers().map_err(|error| error.to_string())?.iter().map(str::to_owned));
    let mut room = Room::default();
    for (index, record) in reader.records().enumerate() {
        let record = record.map_err(|error| error.to_string())?;
        // A surplus value means that the columns have slipped, and every value after the slip would be wrong.
        if record.iter().skip(table.width()).any(|cell| !cell.is_empty()) {
            return Err(format!("row {} has {} values under {} headers", index + 2, record.len(), table.width()));
        }
        table.push(record.iter().map(str::to_owned), &mut room)?;
    }
    Ok(table.finish())
}
