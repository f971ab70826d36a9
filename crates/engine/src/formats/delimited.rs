//! CSV, TSV and PSV.

use std::borrow::Cow;

use bytes::Bytes;
use csv::StringRecord;
use serde_json::Value;

use super::SizeBudget;
use super::table::Table;
use crate::heavy::Writer;

const SAMPLED_ROWS: usize = 100;
const MAX_TITLE_ROWS: usize = 5;

pub(super) fn decode(text: &str, declared: u8, budget: &mut SizeBudget<'_>) -> Result<Value, String> {
    each_row(text, declared, |table, row| table.push(row.iter().map(str::to_owned), budget)).map(Table::finish)
}

/// The same as the text of JSON, with no tree on the way.
pub(super) fn decode_to_text(text: &str, declared: u8, budget: &mut SizeBudget<'_>) -> Result<Bytes, String> {
    let mut out = Writer::new(budget.meter, 5 * text.len());
    out.raw("[").map_err(|error| budget.refuse(error))?;
    each_row(text, declared, |table, row| table.write(row, &mut out, budget))?;
    out.raw("]").map_err(|error| budget.refuse(error))?;
    Ok(out.finish())
}

fn each_row(
    text: &str,
    declared: u8,
    mut take: impl FnMut(&mut Table, &StringRecord) -> Result<(), String>,
) -> Result<Table, String> {
    if is_web_page(text) {
        return Err("it is an HTML page, such as one that asks to log in".to_owned());
    }
    let (text, delimiter) = announced_delimiter(text).unwrap_or_else(|| (text, fitting_delimiter(text, declared)));
    let text = &*without_padding(text, delimiter);
    let is_open = has_open_quote(text, delimiter);
    if is_open && declared == b',' {
        return Err("a quote is never closed".to_owned());
    }
    // Many writers of TSV and PSV quote nothing, so there a lone quote is text.
    let rows = || builder(delimiter).quoting(!is_open).from_reader(text.as_bytes()).into_records();
    let mut records = rows().enumerate().skip(title_rows(rows().map_while(Result::ok)));
    let headers = records.next().map(|(_, row)| row).transpose().map_err(|error| error.to_string())?;
    let mut table = Table::new(headers.iter().flatten().map(str::to_owned));
    for (index, record) in records {
        let record = record.map_err(|error| error.to_string())?;
        if record.len() == 1 && table.width() > 1 && record.as_slice().trim().is_empty() {
            continue;
        }
        // A surplus value means that the columns have slipped, and every value after the slip would be wrong.
        if record.iter().skip(table.width()).any(|cell| !cell.is_empty()) {
            return Err(format!("row {} has {} values under {} headers", index + 1, record.len(), table.width()));
        }
        take(&mut table, &record)?;
    }
    Ok(table)
}

fn builder(delimiter: u8) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).flexible(true).has_headers(false);
    builder
}

/// The reader lets such a quote swallow all that follows it, and so would a row that is added at the end.
fn has_open_quote(text: &str, delimiter: u8) -> bool {
    let last_row = || {
        let extended = std::io::Read::chain(text.as_bytes(), &b"\nend"[..]);
        builder(delimiter).from_reader(extended).into_byte_records().last()?.ok()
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

fn is_web_page(text: &str) -> bool {
    let start = text.trim_start().as_bytes();
    let opens_with =
        |tag: &&str| start.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag.as_bytes()));
    ["<!doctype html", "<html", "<head>", "<body"].iter().any(opens_with)
}

/// Spreadsheets in much of the world write semicolons or tabs into what they call CSV.
fn fitting_delimiter(text: &str, declared: u8) -> u8 {
    if declared != b',' {
        return declared;
    }
    let sample = |delimiter| -> Vec<StringRecord> {
        builder(delimiter)
            .from_reader(text.as_bytes())
            .into_records()
            .take(SAMPLED_ROWS + 1)
            .map_while(Result::ok)
            .collect()
    };
    let width = |rows: &[StringRecord]| rows.first().map_or(0, StringRecord::len);
    let is_even = |rows: &[StringRecord]| width(rows) > 1 && rows.iter().all(|row| row.len() == width(rows));
    let by_commas = sample(b',');
    let fits = |delimiter: &u8| {
        let rows = sample(*delimiter);
        if is_even(&by_commas) {
            return is_even(&rows) && rows.len() > 1 && rows.iter().skip(1).flatten().all(has_only_punctuation);
        }
        // Some writers leave out the empty cells at the end of a row.
        is_even(&rows) || (width(&by_commas) == 1 && rows.iter().all(|row| (2..=width(&rows)).contains(&row.len())))
    };
    [b';', b'\t'].into_iter().find(fits).unwrap_or(declared)
}

/// Whether each comma belongs to a number or a sentence, as in `1,5` and `Bergen, Norway`.
fn has_only_punctuation(cell: &str) -> bool {
    let mut sides = cell.split(',').zip(cell.split(',').skip(1));
    sides.all(|(before, after)| {
        after.starts_with(' ') || (before.ends_with(char::is_numeric) && after.starts_with(char::is_numeric))
    })
}

/// Where a space follows each delimiter of the first line, such a space is no part of any value.
fn without_padding(text: &str, delimiter: u8) -> Cow<'_, str> {
    let delimiter = char::from(delimiter);
    let first = text.lines().next().unwrap_or_default();
    let mut later_names = first.split(delimiter).skip(1).peekable();
    if later_names.peek().is_none() || !later_names.all(|name| name.starts_with(' ')) {
        return Cow::Borrowed(text);
    }
    let (mut is_quoted, mut at_start, mut just_closed) = (false, true, false);
    let is_kept = |c: &char| {
        if *c == ' ' && at_start {
            return false;
        }
        // A quote opens a value only at its start, or straight after another, which is how one is escaped.
        let toggles = *c == '"' && (is_quoted || at_start || just_closed);
        is_quoted ^= toggles;
        just_closed = toggles && !is_quoted;
        at_start = !is_quoted && (*c == delimiter || *c == '\n');
        true
    };
    Cow::Owned(text.chars().filter(is_kept).collect())
}

/// How many rows stand before the headers. A spreadsheet writes a title as `Report,,`, and a gap as `,,`.
fn title_rows(rows: impl Iterator<Item = StringRecord>) -> usize {
    let is_title = |row: &StringRecord| row.len() > 1 && row.iter().skip(1).all(str::is_empty);
    let is_name = |cell: &str| !cell.is_empty() && cell.parse::<f64>().is_err();
    let first_other = rows.take(MAX_TITLE_ROWS + 1).enumerate().find(|(_, row)| !is_title(row));
    first_other.filter(|(_, row)| row.len() > 1 && row.iter().all(is_name)).map_or(0, |(position, _)| position)
}
