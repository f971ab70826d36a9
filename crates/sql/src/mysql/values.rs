//! Arguments as MySQL takes them, and its values as JSON.

use std::borrow::Cow;

use mysql_async::consts::{ColumnFlags, ColumnType};
use mysql_async::{Column, Value};
use naftiko_spec::model::SqlType;

use crate::argument::{Argument, TIMESTAMP_FORM, plain_digits};
use crate::failure::Failure;
use crate::procedure::Input;
use crate::rows::{write_bytes, write_json, write_text};

/// What stands in the statement, and the value for the `?` in that.
pub fn bound(argument: &Argument, input: &Input) -> Result<(Cow<'static, str>, Value), Failure> {
    let is_untyped = input.kind.is_none() && matches!(input.sql_type, None | Some(SqlType::Other));
    let value = match argument {
        Argument::Null => Value::NULL,
        // Nearly any text equals the number 0 here. So it is the file that makes an argument a number, and no caller.
        Argument::Boolean(value) if is_untyped => u8::from(*value).to_string().into(),
        Argument::Integer(value) if is_untyped => value.to_string().into(),
        Argument::Decimal(number) if is_untyped => number.as_str().into(),
        Argument::Boolean(value) => Value::Int((*value).into()),
        Argument::Integer(value) => Value::Int(*value),
        Argument::Float(value) => Value::Double(*value),
        Argument::Text(text) => text.into(),
        Argument::Json(value) => value.to_string().into(),
        Argument::Bytes(bytes) => return Ok(("UNHEX(?)".into(), hex::encode(bytes).into())),
        Argument::Instant(time) => {
            // `CONVERT_TZ` leaves a time as it is if that is outside the range of TIMESTAMP.
            let utc = time.naive_utc().format(TIMESTAMP_FORM).to_string();
            return Ok(("CONVERT_TZ(?, '+00:00', @@time_zone)".into(), utc.into()));
        }
        Argument::Decimal(number) => {
            // As text it would be compared as a float.
            let digits = plain_digits(number.as_str()).unwrap_or_default();
            let scale = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
            if (1..=65).contains(&digits.bytes().filter(u8::is_ascii_digit).count()) && scale <= 30 {
                return Ok((format!("CAST(? AS DECIMAL(65, {scale}))").into(), digits.into()));
            }
            let name = &input.name;
            let too_long = || Failure::refused("22003", format!("`{name}` has more digits than MySQL's numbers hold"));
            Value::Double(Argument::exact_float(number).ok_or_else(too_long)?)
        }
    };
    Ok(("?".into(), value))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Plain,
    Boolean,
    Decimal,
    Bits,
    Bytes,
    Json,
    Date,
    /// TIMESTAMP, which the server gives in the session's zone.
    Instant,
}

impl Reading {
    pub fn of(column: &Column, is_mariadb: bool) -> Reading {
        use ColumnType::*;
        const BINARY_CHARACTER_SET: u16 = 63;
        match column.column_type() {
            MYSQL_TYPE_TINY | MYSQL_TYPE_BIT if column.column_length() == 1 => Reading::Boolean,
            MYSQL_TYPE_BIT => Reading::Bits,
            MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => Reading::Decimal,
            MYSQL_TYPE_JSON => Reading::Json,
            MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE => Reading::Date,
            MYSQL_TYPE_TIMESTAMP | MYSQL_TYPE_TIMESTAMP2 => Reading::Instant,
            _ if column.character_set() == BINARY_CHARACTER_SET => Reading::Bytes,
            // MariaDB's JSON is another name for LONGTEXT with a binary collation.
            _ if is_mariadb
                && column.column_length() == u32::MAX
                && column.flags().contains(ColumnFlags::BINARY_FLAG) =>
            {
                Reading::Json
            }
            _ => Reading::Plain,
        }
    }
}

/// `offset` is that of the session's zone, or empty.
pub fn write(json: &mut String, value: &Value, reading: Reading, offset: &str) {
    let number = match (value, reading) {
        (Value::NULL, _) => return json.push_str("null"),
        (Value::Int(0) | Value::UInt(0), Reading::Boolean) => return json.push_str("false"),
        (Value::Int(1) | Value::UInt(1), Reading::Boolean) => return json.push_str("true"),
        (Value::Int(value), _) => value.to_string(),
        (Value::UInt(value), _) => value.to_string(),
        (Value::Float(value), _) => format!("{value:?}"),
        (Value::Double(value), _) => format!("{value:?}"),
        (Value::Bytes(bytes), _) => return write_string(json, bytes, reading),
        (Value::Date(year, month, day, ..), Reading::Date) => {
            return write_text(json, &format!("{year:04}-{month:02}-{day:02}"));
        }
        (Value::Date(year, month, day, hours, minutes, seconds, micros), _) => {
            let time = clock((*hours).into(), *minutes, *seconds, *micros);
            let offset = if reading == Reading::Instant { offset } else { "" };
            return write_text(json, &format!("{year:04}-{month:02}-{day:02}T{time}{offset}"));
        }
        (Value::Time(is_negative, days, hours, minutes, seconds, micros), _) => {
            let time = clock(u64::from(*days) * 24 + u64::from(*hours), *minutes, *seconds, *micros);
            return write_text(json, &format!("{}{time}", if *is_negative { "-" } else { "" }));
        }
    };
    write_json(json, &number);
}

fn write_string(json: &mut String, bytes: &[u8], reading: Reading) {
    let text = || String::from_utf8_lossy(bytes);
    let bits = || bytes.iter().fold(0, |all: u64, byte| all << 8 | u64::from(*byte));
    match reading {
        Reading::Boolean => json.push_str(&(bits() & 1 == 1).to_string()),
        Reading::Bits => json.push_str(&bits().to_string()),
        Reading::Bytes => write_bytes(json, bytes),
        Reading::Decimal => {
            // ZEROFILL puts zeros first, which JSON does not allow.
            let text = text();
            let digits = text.trim_start_matches('0');
            let lead = if digits.is_empty() || digits.starts_with('.') { "0" } else { "" };
            write_json(json, &format!("{lead}{digits}"));
        }
        Reading::Json => write_json(json, &text()),
        Reading::Plain | Reading::Date | Reading::Instant => write_text(json, &text()),
    }
}

fn clock(hours: u64, minutes: u8, seconds: u8, micros: u32) -> String {
    let fraction = format!(".{micros:06}");
    format!("{hours:02}:{minutes:02}:{seconds:02}{}", fraction.trim_end_matches('0').trim_end_matches('.'))
}
