//! Values with a unit: times, sizes and rates.

use std::time::Duration;

use serde_json::{Value, json};

use crate::key::Key;
use crate::reader::{Definitions, Read, Reader};
use crate::{Code, Node};

#[derive(Clone, Copy, Debug)]
pub struct Period(pub Duration);

#[derive(Clone, Copy, Debug)]
pub struct ByteSize(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rate {
    pub calls: u32,
    pub per: Duration,
}

/// What `KB`, `MB` and `GB` count in. `K` and `KiB` are always 1024, and so on up.
#[derive(Clone, Copy, Debug)]
pub enum Kilobyte {
    /// 1000 bytes, as sizes of data are written.
    Decimal,
    /// 1024 bytes, as sizes of memory are written.
    Binary,
}

/// Reads `512`, `64KiB` or `1.5 MiB`. A size that is too large to count becomes `usize::MAX`.
pub fn parse_size(text: &str, kilobyte: Kilobyte) -> Option<usize> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let kilo: u32 = match kilobyte {
        Kilobyte::Decimal => 1000,
        Kilobyte::Binary => 1024,
    };
    let factor = match unit.trim_end().to_ascii_lowercase().as_str() {
        "" | "b" => 1,
        "k" | "kib" => 1 << 10,
        "m" | "mib" => 1 << 20,
        "g" | "gib" => 1 << 30,
        "kb" => kilo,
        "mb" => kilo.pow(2),
        "gb" => kilo.pow(3),
        _ => return None,
    };
    let number = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0)?;
    Some((number * f64::from(factor)) as usize)
}

fn parse_period(text: &str) -> Option<Duration> {
    // A year is far beyond any use, and keeps deadlines from overflowing.
    let usable = Duration::from_millis(1)..=Duration::from_secs(365 * 86_400);
    humantime::parse_duration(text.trim()).ok().filter(|period| usable.contains(period))
}

fn parse_rate(node: &Node) -> Option<Rate> {
    let (calls, per) = match node.text() {
        Some(text) => text.split_once('/').map(|(calls, per)| (calls.to_owned(), per.trim().to_owned()))?,
        None => (node.text_at("requests")?.to_string(), node.text_at("per")?.to_string()),
    };
    let calls = calls.trim().parse().ok().filter(|calls| *calls > 0)?;
    Some(Rate { calls, per: parse_period(&per).or_else(|| parse_period(&format!("1{per}")))? })
}

macro_rules! units {
    ($($type:ty: $help:literal, $kinds:tt, $parse:expr;)*) => {$(
        impl Read for $type {
            fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
                let parse: fn(&Node) -> Option<Self> = $parse;
                parse(node).or_else(|| {
                    let written = node.text().map_or_else(|| node.describe(), |text| format!("`{text}`"));
                    reader.fail(Code::InvalidValue, node.span, format!("`{}` cannot be {written}", reader.key.name), $help)
                })
            }

            fn schema(_: &Key, _: &mut Definitions) -> Value {
                json!({"type": $kinds})
            }
        }
    )*};
}

units! {
    Period: "write a time with its unit, such as `500ms` or `30s`", "string", |node| parse_period(&node.text()?).map(Period);
    ByteSize: "write a size such as `10MiB`", ["string", "integer"], |node| parse_size(&node.text()?, Kilobyte::Decimal).map(ByteSize);
    Rate: "write calls per period, such as `10/s` or `100/5m`", ["string", "object"], parse_rate;
}
