//! Holds a tool's result to its `outputSchema`, since MCP clients raise an error on one that breaks it.

mod text;

use naftiko_template::as_text;
use serde_json::Value;

pub(crate) use self::text::conform_text;
use crate::CallError;

const MAX_SHOWN_CHARS: usize = 80;

/// A member that cannot be what its schema says.
struct Misfit {
    /// The way to it, from the inside out.
    keys: Vec<String>,
    wanted: String,
    came: String,
}

/// Converts each member that has another type, where nothing is lost by that.
pub fn conform(result: &mut Value, schema: &Value) -> Result<(), CallError> {
    conform_members(result, schema).map_err(Misfit::explain)
}

impl Misfit {
    fn explain(self) -> CallError {
        let Misfit { keys, wanted, came } = self;
        let path: String = keys.into_iter().rev().collect();
        let came: String = came.chars().take(MAX_SHOWN_CHARS).collect();
        CallError::bad_reply(format!(
            "`{}` in the result must be of type {wanted}, and {came} came; in `outputParameters`, declare the type that \
             the upstream really sends",
            path.trim_start_matches('.')
        ))
    }
}

fn conform_members(value: &mut Value, schema: &Value) -> Result<(), Misfit> {
    let within = |key: String, mut misfit: Misfit| {
        misfit.keys.push(key);
        misfit
    };
    match value {
        Value::Object(members) => {
            for (name, schema) in schema.get("properties").and_then(Value::as_object).into_iter().flatten() {
                let Some(member) = members.get_mut(name) else { continue };
                conform_value(member, schema).map_err(|misfit| within(format!(".{name}"), misfit))?;
            }
        }
        Value::Array(items) => {
            let Some(schema) = schema.get("items") else { return Ok(()) };
            for (index, item) in items.iter_mut().enumerate() {
                conform_value(item, schema).map_err(|misfit| within(format!("[{index}]"), misfit))?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// The compiler writes each type as `[type, "null"]`. Any other is an upstream's own, and its business.
fn conform_value(value: &mut Value, schema: &Value) -> Result<(), Misfit> {
    let is_ours = schema["type"][1] == "null" && schema["type"][2].is_null();
    if let Some(wanted) =
        schema["type"][0].as_str().filter(|wanted| is_ours && !value.is_null() && !fits(value, wanted))
    {
        let converted = match wanted {
            "string" => Some(as_text(value).into()),
            _ => value.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(|spelt| fits(spelt, wanted)),
        };
        *value =
            converted.ok_or_else(|| Misfit { keys: Vec::new(), wanted: wanted.to_owned(), came: value.to_string() })?;
    }
    conform_members(value, schema)
}

fn fits(value: &Value, kind: &str) -> bool {
    match kind {
        "string" => value.is_string(),
        "number" => value.is_number(),
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => true,
    }
}
