//! One input of an operation.

use serde_json::{Map, Value, json};

use super::document::{Document, elements, prose};
use super::schema;

const STYLES: &[&str] = &["form", "simple", "spaceDelimited", "pipeDelimited", "deepObject", "label", "matrix"];

#[derive(Default)]
pub struct Parameter {
    /// Its name on the wire.
    pub name: String,
    pub place: &'static str,
    pub required: bool,
    pub description: Option<String>,
    pub schema: Map<String, Value>,
    pub is_file: bool,
    pub is_whole_body: bool,
    /// `style`, `explode` and `allowReserved`.
    pub writing: Map<String, Value>,
}

impl Parameter {
    /// From a Parameter Object of either version.
    pub fn read(document: &Document, source: &Value, place: &'static str, notes: &mut Vec<String>) -> Self {
        let content = source["content"].as_object().and_then(|content| content.iter().next());
        let described = source.get("schema").or(content.map(|(_, media)| &media["schema"])).unwrap_or(source);
        let mut schema = schema::convert(document, described, notes);
        if let Some(example) = source.get("example") {
            schema.insert("examples".to_owned(), json!([example]));
        }
        let writing = match content {
            Some((media_type, _)) if media_type.contains("json") => Map::from_iter([("style".into(), json!("json"))]),
            _ if document.is_swagger => collection_format(source, place),
            _ => style(source, notes),
        };
        Parameter {
            name: source["name"].as_str().unwrap_or_default().to_owned(),
            place,
            required: place == "path" || source["required"] == true,
            description: prose(&source["description"]).map(str::to_owned),
            is_file: source["type"] == "file",
            is_whole_body: false,
            schema,
            writing,
        }
    }

    /// Its entry in `inputParameters`, under the name that callers use.
    pub fn entry(mut self, name: &str) -> Value {
        // Alone and `in: body`, a field named `body` would be taken for the whole body.
        let place =
            if self.place == "body" && self.name == "body" && !self.is_whole_body { "form" } else { self.place };
        let mut entry = json!({"name": name, "in": place});
        if name != self.name && self.place != "path" {
            entry["sentAs"] = self.name.into();
        }
        let described = self.schema.shift_remove("description");
        if self.is_file {
            entry["type"] = json!("file");
        } else if let Some(kind) = self.schema.get("type").filter(|kind| kind.is_string()) {
            entry["type"] = kind.clone();
        }
        entry["required"] = self.required.into();
        if let Some(description) = self.description.as_deref().or(described.as_ref().and_then(prose)) {
            entry["description"] = description.into();
        }
        for (key, value) in self.writing {
            entry[key] = value;
        }
        if self.is_file && holds_list(&self.schema) {
            entry["schema"] = json!({"type": "array"});
        } else if !self.is_file && (self.schema.len() > 1 || entry.get("type").is_none()) {
            entry["schema"] = self.schema.into();
        }
        entry
    }
}

fn holds_list(schema: &Map<String, Value>) -> bool {
    let mut branches = schema.get("anyOf").into_iter().flat_map(elements).filter_map(Value::as_object);
    schema.contains_key("items") || branches.any(holds_list)
}

/// From a Parameter Object or an Encoding Object of OpenAPI 3.
pub fn style(source: &Value, notes: &mut Vec<String>) -> Map<String, Value> {
    let mut writing = Map::new();
    match source["style"].as_str() {
        Some(style) if STYLES.contains(&style) => {
            writing.insert("style".to_owned(), style.into());
            writing.insert("explode".to_owned(), matches!(style, "form" | "deepObject").into());
        }
        Some(style) => notes.push(format!("the unknown style `{style}`")),
        None => {}
    }
    if let Some(explode) = source["explode"].as_bool() {
        writing.insert("explode".to_owned(), explode.into());
    }
    if source["allowReserved"] == true && source["in"] == "path" {
        writing.insert("allowReserved".to_owned(), true.into());
    }
    writing
}

fn collection_format(source: &Value, place: &str) -> Map<String, Value> {
    let style = match source["collectionFormat"].as_str() {
        _ if source["type"] != "array" => return Map::new(),
        Some("multi") => return Map::from_iter([("explode".to_owned(), true.into())]),
        Some("ssv") => "spaceDelimited",
        Some("tsv") => "tabDelimited",
        Some("pipes") => "pipeDelimited",
        _ if matches!(place, "path" | "header") => "simple",
        _ => "form",
    };
    Map::from_iter([("style".to_owned(), style.into()), ("explode".to_owned(), false.into())])
}
