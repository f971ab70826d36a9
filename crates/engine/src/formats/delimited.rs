//! CSV, TSV and PSV.

use serde_json::Value;

use super::table::{Room, Table};

const SAMPLED_ROWS: usize = 100;

pub(super) fn decode(text: &str, declared: u8) -> Result<Value, String> {
    let (text, delimiter) = announced_delimiter(text).unwrap_or_else(|| (text, fitting_delimiter(text, declared)));
    let mut reader = reader(text, delimiter);
    let mut table = Table::new(reader.headers().map_err(|error| error.to_string())?.iter().map(str::to_owned));
    let mut room = Room::default();
    for (index, record) in reader.records().enumerate() {
        let record = record.map_err(|error| error.to_string())?;
        if record.len() == 1 && table.width() > 1 && record.as_slice().trim().is_empty() {
            continue;
        }
        // A surplus value means that the columns have slipped, and every value after the slip would be wrong.
        if record.iter().skip(table.width()).any(|cell| !cell.is_empty()) {
            return Err(format!("row {} has {} values under {} headers", index + 2, record.len(), table.width()));
        }
        table.push(record.iter().map(str::to_owned), &mut room)?;
    }
    Ok(table.finish())
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().delimiter(delimiter).flexible(true).from_reader(text.as_bytes())
}

/// Excel's first line, such as `sep=;`, and the text that follows it.
fn announced_delimiter(text: &str) -> Option<(&str, u8)> {
    let (first, rest) = text.strip_prefix("sep=")?.split_once('\n')?;
    match first.trim_end_matches('\r').as_bytes() {
        [delimiter] => Some((rest, *delimiter)),
        _ => None,
    }
}

/// Spreadsheets in much of the world write semicolons or tabs into what they call CSV.
fn fitting_delimiter(text: &str, declared: u8) -> u8 {
    let gives_even_rows = |delimiter: &u8| {
        let mut reader = reader(text, *delimiter);
        let width = reader.headers().map_or(0, csv::StringRecord::len);
        width > 1 && reader.records().take(SAMPLED_ROWS).all(|record| record.is_ok_and(|record| record.len() == width))
    };
    [b',', b';', b'\t'].into_iter().filter(|_| declared == b',').find(gives_even_rows).unwrap_or(declared)
}
