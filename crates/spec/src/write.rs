//! JSON values to YAML text.

use serde_json::{Number, Value};
use serde_yaml::Value as Yaml;

/// YAML that [`crate::yaml::to_json`] reads back as `value`, every digit included.
pub fn to_yaml(value: &Value) -> Result<String, String> {
    let (mut marker, json) = ("verbatim".to_owned(), value.to_string());
    while json.contains(&marker) {
        marker.push('x');
    }
    let mut writer = Writer { marker, verbatim: Vec::new() };
    let text = serde_yaml::to_string(&writer.convert(value)).map_err(|error| error.to_string())?;
    let mut verbatim = writer.verbatim.iter();
    let pieces = text.split(&writer.marker).flat_map(|piece| [piece, verbatim.next().map_or("", String::as_str)]);
    Ok(pieces.collect())
}

/// serde_yaml rounds long numbers and leaves some number-like text unquoted, so those go in afterwards.
struct Writer {
    marker: String,
    verbatim: Vec<String>,
}

impl Writer {
    fn convert(&mut self, value: &Value) -> Yaml {
        match value {
            Value::Null => Yaml::Null,
            Value::Bool(flag) => Yaml::Bool(*flag),
            Value::Number(number) => self.hold(number.to_string()),
            Value::String(text) => self.text(text),
            Value::Array(items) => Yaml::Sequence(items.iter().map(|item| self.convert(item)).collect()),
            Value::Object(members) => {
                Yaml::Mapping(members.iter().map(|(key, member)| (self.key(key), self.convert(member))).collect())
            }
        }
    }

    fn key(&mut self, key: &str) -> Yaml {
        if key == "<<" { self.hold("'<<'".to_owned()) } else { Yaml::String(key.to_owned()) }
    }

    fn text(&mut self, text: &str) -> Yaml {
        if text.trim() == text && text.parse::<Number>().is_ok() {
            self.hold(format!("'{text}'"))
        } else {
            Yaml::String(text.to_owned())
        }
    }

    fn hold(&mut self, text: String) -> Yaml {
        self.verbatim.push(text);
        Yaml::String(self.marker.clone())
    }
}
