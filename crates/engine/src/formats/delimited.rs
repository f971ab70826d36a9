//! CSV, TSV and PSV.

use serde_json::Value;

use super::table::{SizeBudget, Table};

const SAMPLED_ROWS: usize = 100;

pub(super) fn decode(text: &str, declared: u8) -> Result<Value, String> {
    let (text, delimiter) = announced_delimiter(text).unwrap_or_else(|| (text, fitting_delimiter(text, declared)));
    let is_open = has_open_quote(text, delimiter);
    if is_open && declared == b',' {
        return Err("a quote is never closed".to_owned());
    }
    // Many writers of TSV and PSV quote nothing, so there a lone quote is text.
    let mut reader = builder(delimiter).quoting(!is_open).from_reader(text.as_bytes());
    let mut table = Table::new(reader.headers().map_err(|error| error.to_string())?.iter().map(str::to_owned));
    let mut budget = SizeBudget::default();
    for (index, record) in reader.records().enumerate() {
        let record = record.map_err(|error| error.to_string())?;
        if record.len() == 1 && table.width() > 1 && record.as_slice().trim().is_empty() {
            continue;
        }
        // A surplus value means that the columns have slipped, and every value after the slip would be wrong.
        if record.iter().skip(table.width()).any(|cell| !cell.is_empty()) {
            return Err(format!("row {} has {} values under {} headers", index + 2, record.len(), table.width()));
        }
        table.push(record.iter().map(str::to_owned), &mut budget)?;
    }
    Ok(table.finish())
}

fn builder(delimiter: u8) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).flexible(true);
    builder
}

/// The reader lets such a quote swallow all that follows it, and so would a row that is added at the end.
fn has_open_quote(text: &str, delimiter: u8) -> bool {
    let last_row = || {
        let extended = std::io::Read::chain(text.as_bytes(), &b"\nend"[..]);
        builder(delimiter).has_headers(false).from_reader(extended).into_byte_records().last()?.ok()
    };
    text.contains('"') && last_row().is_some_and(|row| row.as_slice() != b"end")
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
        let mut reader = builder(*delimiter).from_reader(text.as_bytes());
        let width = reader.headers().map_or(0, csv::StringRecord::len);
        width > 1 && reader.records().take(SAMPLED_ROWS).all(|record| record.is_ok_and(|record| record.len() == width))
    };
    [b',', b';', b'\t'].into_iter().filter(|_| declared == b',').find(gives_even_rows).unwrap_or(declared)
}
