//! Turns a caller's JSON into the value that is bound.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime};
use naftiko_engine::CallError;
use naftiko_spec::model::{SqlType, ValueType};
use serde_json::{Number, Value};

use crate::procedure::Input;

#[derive(Clone, Debug)]
pub enum Argument {
    Null,
    Boolean(bool),
    Integer(i64),
    /// Any other number, with all its digits.
    Decimal(Number),
    Float(f64),
    Text(String),
    Bytes(Vec<u8>),
    /// A point in time, whatever the zone of the session.
    Instant(DateTime<FixedOffset>),
    /// A list or an object.
    Json(Value),
}

/// The form of a timestamp that all three databases read, and that SQLite's own functions write.
pub const TIMESTAMP_FORM: &str = "%Y-%m-%d %H:%M:%S%.f";

impl Argument {
    pub fn new(input: &Input, value: Option<&Value>) -> Result<Argument, CallError> {
        let Some(value) = value.filter(|value| !value.is_null()) else { return Ok(Argument::Null) };
        let converted = match (input.sql_type.filter(|kind| *kind != SqlType::Other), input.kind) {
            (Some(sql_type), _) => as_sql_type(sql_type, value),
            (None, Some(ValueType::Integer)) => whole_number(value),
            (None, Some(ValueType::Number)) => number(value),
            (None, Some(ValueType::Boolean)) => boolean(value),
            (None, Some(ValueType::String)) => Ok(Argument::Text(text(value))),
            (None, _) => as_it_is(value),
        };
        converted.map_err(|wanted| CallError::bad_arguments(format!("`{}` must be {wanted}", input.name)))
    }
}

/// The error says what the value should have been.
type Converted = Result<Argument, &'static str>;

fn as_sql_type(sql_type: SqlType, value: &Value) -> Converted {
    let written = value.as_str().unwrap_or_default().trim();
    match sql_type {
        SqlType::Boolean => boolean(value),
        SqlType::Smallint | SqlType::Integer | SqlType::Bigint => whole_number(value),
        SqlType::Numeric => number(value),
        SqlType::Real | SqlType::Double => {
            text(value).trim().parse().ok().filter(|it: &f64| it.is_finite()).map(Argument::Float).ok_or("a number")
        }
        SqlType::Varchar => Ok(Argument::Text(text(value))),
        SqlType::Date => {
            let date = written.parse::<NaiveDate>().or(Err("a date such as 2030-01-31"))?;
            Ok(Argument::Text(date.to_string()))
        }
        SqlType::Time => {
            let time = written.parse::<NaiveTime>().or(Err("a time such as 14:30:00"))?;
            Ok(Argument::Text(time.to_string()))
        }
        SqlType::Timestamp => {
            let time = written.replacen(' ', "T", 1).parse::<NaiveDateTime>();
            let time = time.or(Err("a date and time without an offset, such as 2030-01-31T14:30:00"))?;
            Ok(Argument::Text(time.format(TIMESTAMP_FORM).to_string()))
        }
        SqlType::TimestampWithZone => written
            .parse()
            .map(Argument::Instant)
            .or(Err("a date and time with an offset, such as 2030-01-31T14:30:00Z")),
        SqlType::Binary => {
            value.as_str().and_then(|text| BASE64_STANDARD.decode(text).ok()).map(Argument::Bytes).ok_or("base64")
        }
        SqlType::TimeWithZone | SqlType::Array | SqlType::Cursor | SqlType::Other => as_it_is(value),
    }
}

fn as_it_is(value: &Value) -> Converted {
    match value {
        Value::Null => Ok(Argument::Null),
        Value::Bool(_) => boolean(value),
        Value::Number(_) => number(value),
        Value::String(text) => Ok(Argument::Text(text.clone())),
        Value::Array(_) | Value::Object(_) => Ok(Argument::Json(value.clone())),
    }
}

fn text(value: &Value) -> String {
    naftiko_template::as_text(value).into_owned()
}

fn boolean(value: &Value) -> Converted {
    text(value).trim().parse().map(Argument::Boolean).or(Err("true or false"))
}

fn number(value: &Value) -> Converted {
    let number: Number = text(value).trim().parse().or(Err("a number"))?;
    Ok(number.as_i64().map_or(Argument::Decimal(number), Argument::Integer))
}

/// JSON takes `7.0` and `1e3` for whole numbers.
fn whole_number(value: &Value) -> Converted {
    const WANTED: &str = "a whole number";
    match number(value).or(Err(WANTED))? {
        Argument::Decimal(written) => {
            let digits = plain_digits(written.as_str()).filter(|digits| !digits.contains('.')).ok_or(WANTED)?;
            number(&digits.into())
        }
        whole => Ok(whole),
    }
}

/// A JSON number without an exponent and without needless zeros. None if that would take hundreds of digits.
pub fn plain_digits(number: &str) -> Option<String> {
    const MOST_ZEROS: u32 = 400;
    let (sign, number) = number.strip_prefix('-').map_or(("", number), |rest| ("-", rest));
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let exponent = exponent.parse::<i32>().ok().filter(|exponent| exponent.unsigned_abs() <= MOST_ZEROS)?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let zeros = "0".repeat(exponent.unsigned_abs() as usize);
    let digits = if exponent < 0 { [&zeros, whole, fraction].concat() } else { [whole, fraction, &zeros].concat() };
    let (whole, fraction) = digits.split_at(whole.len() + exponent.max(0) as usize);
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    Some(format!("{sign}{whole:0>1}{}{fraction}", if fraction.is_empty() { "" } else { "." }))
}

impl Argument {
    /// A number's nearest float, if that prints as the same number again.
    pub fn exact_float(number: &Number) -> Option<f64> {
        number.as_f64().filter(|float| plain_digits(&float.to_string()) == plain_digits(number.as_str()))
    }
}
