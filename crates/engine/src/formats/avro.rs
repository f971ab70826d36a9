//! Avro: one bare record, or a container file of them.

use std::sync::Once;

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::schema::{NamesRef, ResolvedSchema};
use apache_avro::types::Value as Avro;
use apache_avro::{BigDecimal, Reader, Schema};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

const CONTAINER_MARK: &[u8] = b"Obj\x01";
/// A few bytes can claim any length, and a container can count records that take no bytes.
const MAX_ALLOCATION_BYTES: usize = 64 << 20;
const MAX_RECORDS: usize = 1_000_000;
/// Writing out a decimal takes time in the square of its length.
const MAX_DECIMAL_BYTES: usize = 1024;

pub(super) fn compile(schema: &str) -> Result<Schema, String> {
    static LIMITS: Once = Once::new();
    LIMITS.call_once(|| _ = apache_avro::util::max_allocation_bytes(MAX_ALLOCATION_BYTES));
    let explain = |error| format!("it is not an Avro schema: {}", describe(error));
    let schema = Schema::parse_str(schema).map_err(explain)?;
    ResolvedSchema::try_from(&schema).map_err(explain)?;
    Ok(schema)
}

pub(super) fn decode(mut bytes: &[u8], schema: &Schema) -> Result<Value, String> {
    if bytes.starts_with(CONTAINER_MARK) {
        return container(bytes);
    }
    let reader = GenericDatumReader::builder(schema).build().map_err(describe)?;
    let record = reader.read_value(&mut bytes).map_err(describe)?;
    if !bytes.is_empty() {
        return Err(format!("{} bytes are left after the record, so the schema is not the writer's", bytes.len()));
    }
    to_json(record, schema, ResolvedSchema::try_from(schema).map_err(describe)?.get_names())
}

/// A container carries the schema that it was written with.
fn container(bytes: &[u8]) -> Result<Value, String> {
    let reader = Reader::new(bytes).map_err(describe)?;
    let schema = reader.writer_schema().clone();
    let resolved = ResolvedSchema::try_from(&schema).map_err(describe)?;
    let records = reader.enumerate().map(|(index, record)| match index {
        MAX_RECORDS.. => Err("it holds more than 1,000,000 records".to_owned()),
        _ => to_json(record.map_err(describe)?, &schema, resolved.get_names()),
    });
    records.collect()
}

fn describe(error: apache_avro::Error) -> String {
    error.to_string()
}

/// The crate's own conversion loses a decimal's scale, which only the schema has, and writes bytes as arrays.
fn to_json(value: Avro, schema: &Schema, names: &NamesRef) -> Result<Value, String> {
    let schema = match schema {
        Schema::Ref { name } => names.get(name).copied().unwrap_or(schema),
        _ => schema,
    };
    match (value, schema) {
        (Avro::Union(index, value), Schema::Union(union)) => {
            to_json(*value, union.variants().get(index as usize).unwrap_or(schema), names)
        }
        (Avro::Record(members), Schema::Record(record)) => {
            let members = members.into_iter().zip(&record.fields);
            members.map(|((name, value), field)| Ok((name, to_json(value, &field.schema, names)?))).collect()
        }
        (Avro::Array(items), Schema::Array(array)) => {
            items.into_iter().map(|item| to_json(item, &array.items, names)).collect()
        }
        (Avro::Map(members), Schema::Map(map)) => {
            let mut members: Vec<_> = members.into_iter().collect();
            members.sort_by(|left, right| left.0.cmp(&right.0));
            members.into_iter().map(|(key, value)| Ok((key, to_json(value, &map.types, names)?))).collect()
        }
        (Avro::Decimal(digits), Schema::Decimal(decimal)) => {
            exact_number(&BigDecimal::new(digits.into(), decimal.scale as i64))
        }
        (Avro::BigDecimal(decimal), _) => exact_number(&decimal),
        (Avro::Bytes(bytes) | Avro::Fixed(_, bytes), _) => Ok(BASE64_STANDARD.encode(bytes).into()),
        (Avro::Float(number), _) => Ok(json!(number)),
        (Avro::Double(number), _) => Ok(json!(number)),
        (other, _) => Value::try_from(other).map_err(describe),
    }
}

fn exact_number(decimal: &BigDecimal) -> Result<Value, String> {
    if decimal.as_bigint_and_exponent().0.bits() > 8 * MAX_DECIMAL_BYTES as u64 {
        return Err(format!("a decimal is longer than {MAX_DECIMAL_BYTES} bytes"));
    }
    serde_json::from_str(&decimal.to_string()).map_err(|error| error.to_string())
}
