//! Arguments as PostgreSQL reads them, and values that pass through unread.

use std::error::Error;

use bytes::BytesMut;
use naftiko_spec::model::{SqlType, ValueType};
use serde_json::Value;
use tokio_postgres::types::{Format, FromSql, IsNull, Kind, ToSql, Type, to_sql_checked};

use crate::argument::Argument;
use crate::procedure::Input;

type Coded<T> = Result<T, Box<dyn Error + Sync + Send>>;

/// An argument has the type that it would have as a literal in the statement. So text takes the type of its place,
/// and `id = {{n}}` can use an index. Without `argument`, this is the type of a likely one.
pub fn type_of(input: &Input, argument: Option<&Argument>) -> Type {
    match (input.sql_type, argument, input.kind) {
        (Some(SqlType::Boolean), ..) => Type::BOOL,
        (Some(SqlType::Smallint), ..) => Type::INT2,
        (Some(SqlType::Integer), ..) => Type::INT4,
        (Some(SqlType::Bigint), ..) => Type::INT8,
        (Some(SqlType::Real), ..) => Type::FLOAT4,
        (Some(SqlType::Double), ..) => Type::FLOAT8,
        (Some(SqlType::Numeric), ..) => Type::NUMERIC,
        (Some(SqlType::Date), ..) => Type::DATE,
        (Some(SqlType::Time), ..) => Type::TIME,
        (Some(SqlType::TimeWithZone), ..) => Type::TIMETZ,
        (Some(SqlType::Timestamp), ..) => Type::TIMESTAMP,
        (Some(SqlType::TimestampWithZone), ..) => Type::TIMESTAMPTZ,
        (Some(SqlType::Binary), ..) => Type::BYTEA,
        (Some(SqlType::Varchar | SqlType::Array | SqlType::Cursor | SqlType::Other), ..) => Type::UNKNOWN,
        (None, Some(Argument::Integer(value)), _) if i32::try_from(*value).is_err() => Type::INT8,
        (None, Some(Argument::Decimal(_)), _) => Type::NUMERIC,
        (None, Some(Argument::Integer(_)), _) | (None, _, Some(ValueType::Integer | ValueType::Number)) => Type::INT4,
        (None, Some(Argument::Boolean(_)), _) | (None, _, Some(ValueType::Boolean)) => Type::BOOL,
        (None, ..) => Type::UNKNOWN,
    }
}

/// What a domain is made from, or any other type itself.
pub fn base_of(of: &Type) -> &Type {
    if let Kind::Domain(base) = of.kind() { base_of(base) } else { of }
}

impl ToSql for Argument {
    fn to_sql(&self, of: &Type, out: &mut BytesMut) -> Coded<IsNull> {
        match self {
            Argument::Null => return Ok(IsNull::Yes),
            Argument::Boolean(value) => out.extend_from_slice(value.to_string().as_bytes()),
            Argument::Integer(value) => out.extend_from_slice(value.to_string().as_bytes()),
            Argument::Decimal(number) => out.extend_from_slice(number.as_str().as_bytes()),
            Argument::Float(value) => out.extend_from_slice(format!("{value:?}").as_bytes()),
            Argument::Text(text) => out.extend_from_slice(text.as_bytes()),
            Argument::Bytes(bytes) => out.extend_from_slice(bytes),
            Argument::Instant(time) => out.extend_from_slice(time.to_rfc3339().as_bytes()),
            Argument::Json(value) => out.extend_from_slice(literal(value, of).as_bytes()),
        }
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        if matches!(self, Argument::Bytes(_)) { Format::Binary } else { Format::Text }
    }

    to_sql_checked!();
}

/// A list where an array is wanted is an array, and an object where a row is wanted is a row. Elsewhere they are JSON.
fn literal(value: &Value, of: &Type) -> String {
    let is_json = |of: &Type| matches!(*base_of(of), Type::JSON | Type::JSONB);
    let part =
        |value: &Value, of: &Type| format!("\"{}\"", literal(value, of).replace('\\', "\\\\").replace('"', "\\\""));
    match (value, base_of(of).kind()) {
        (Value::Array(items), Kind::Array(element)) => {
            let item = |item: &Value| match item {
                Value::Null => "NULL".to_owned(),
                Value::Array(_) if !is_json(element) => literal(item, of),
                _ => part(item, element),
            };
            format!("{{{}}}", items.iter().map(item).collect::<Vec<_>>().join(","))
        }
        (Value::Object(members), Kind::Composite(fields))
            if members.keys().all(|key| fields.iter().any(|field| field.name() == key)) =>
        {
            let member = |field: &tokio_postgres::types::Field| match members.get(field.name()) {
                None | Some(Value::Null) => String::new(),
                Some(value) => part(value, field.type_()),
            };
            format!("({})", fields.iter().map(member).collect::<Vec<_>>().join(","))
        }
        (Value::Object(members), _) if base_of(of).name() == "hstore" => {
            let quoted = |value: &Value| if value.is_null() { "NULL".to_owned() } else { part(value, &Type::TEXT) };
            let pair = |(key, value): (&String, &Value)| format!("{}=>{}", quoted(&key.as_str().into()), quoted(value));
            members.iter().map(pair).collect::<Vec<_>>().join(",")
        }
        (Value::String(text), _) if !is_json(of) => text.clone(),
        _ => value.to_string(),
    }
}

/// A value in the server's binary form, or NULL. That of JSON and of a cursor's name is their text.
#[derive(Clone, Copy, Debug)]
pub struct Raw<'r>(pub Option<&'r [u8]>);

impl<'r> FromSql<'r> for Raw<'r> {
    fn from_sql(_: &Type, raw: &'r [u8]) -> Coded<Self> {
        Ok(Raw(Some(raw)))
    }

    fn from_sql_null(_: &Type) -> Coded<Self> {
        Ok(Raw(None))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl ToSql for Raw<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Coded<IsNull> {
        out.extend_from_slice(self.0.unwrap_or_default());
        Ok(if self.0.is_some() { IsNull::No } else { IsNull::Yes })
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}
