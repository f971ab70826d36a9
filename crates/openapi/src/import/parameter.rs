//! One input of an operation.

use serde_json::{Map, Value, json};

use super::part::Part;
use super::schema::{Argument, Facts, Layout, SchemaId, Schemas};

const STYLES: &[&str] = &["form", "simple", "spaceDelimited", "pipeDelimited", "deepObject", "label", "matrix"];
/// Marks by which vendors say that a path value may hold slashes.
const RESERVED_MARKS: [&str; 3] = ["allowReserved", "x-multi-segment", "x-ms-skip-url-encoding"];

#[derive(Default)]
pub struct Parameter {
    /// Its name on the wire.
    pub name: String,
    /// The name that callers use, once it has been chosen.
    pub argument: String,
    pub place: &'static str,
    pub required: bool,
    pub schema: Option<SchemaId>,
    pub facts: Facts,
    pub is_file: bool,
    pub is_whole_body: bool,
    /// Further keys of its entry, such as `style` and `explode`.
    pub keys: Map<String, Value>,
}

impl Parameter {
    pub fn new<'a>(argument: &Argument<'_, 'a>, place: &'static str, schemas: &mut Schemas<'a>) -> Self {
        let id = schemas.argument(argument);
        Parameter {
            name: argument.name.to_owned(),
            place,
            required: argument.is_required,
            schema: Some(id),
            facts: schemas.facts(id, argument.is_required),
            ..Parameter::default()
        }
    }

    /// One of which the document says no more than that it is text.
    pub fn text(name: &str, place: &'static str, required: bool) -> Self {
        Parameter { name: name.to_owned(), place, required, ..Parameter::default() }.with("type", "string")
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.keys.insert(key.to_owned(), value.into());
        self
    }

    /// From a Parameter Object of either version.
    pub fn read<'a>(source: Part<'a>, place: &'static str, schemas: &mut Schemas<'a>) -> Self {
        let content = source.get("content").members().next();
        let described = content.map_or(source.get("schema"), |(_, media)| media.get("schema"));
        let description = match (source.get("description").text(), source.get("deprecated").is_true()) {
            (text, true) => Some(format!("Deprecated. {}", text.unwrap_or_default()).trim_end().to_owned()),
            (text, false) => text.map(str::to_owned),
        };
        let argument = Argument {
            owner: Some(source),
            name: source.get("name").text().unwrap_or_default(),
            choices: &[if described.exists() { described } else { source.at(source.value()) }],
            description: description.as_deref(),
            is_required: place == "path" || source.get("required").is_true(),
        };
        let mut parameter = Parameter::new(&argument, place, schemas);
        match content {
            Some((media_type, _)) if media_type.contains("json") => return parameter.with("style", "json"),
            _ if source.document.is_swagger && !described.exists() => parameter.read_collection_format(source),
            _ => parameter.read_style(source),
        }
        // OpenAPI's defaults, where ours differ.
        if place == "query" && parameter.facts.may_be("object") {
            parameter.keys.entry("style").or_insert("form".into());
        }
        if place == "cookie" && (parameter.facts.may_be("object") || parameter.facts.is("array")) {
            parameter.keys.entry("explode").or_insert(true.into());
        }
        if matches!(place, "path" | "query") && RESERVED_MARKS.iter().any(|mark| source.get(mark).is_true()) {
            return parameter.with("allowReserved", true);
        }
        parameter
    }

    /// From a Parameter Object or an Encoding Object of OpenAPI 3.
    pub fn read_style(&mut self, source: Part<'_>) {
        let is_scalar = !self.facts.may_be("object") && !self.facts.may_be("array");
        let style = source.get("style").text().map(|style| if style == "cookie" { "form" } else { style });
        let explode = source.get("explode").flag();
        match style {
            Some("label" | "matrix") | None => {}
            Some(style) if !STYLES.contains(&style) => {
                return source.document.lose(format!("the unknown style `{style}`"));
            }
            Some(_) if is_scalar => return,
            Some(_) => {}
        }
        self.keys.extend(style.map(|style| ("style".to_owned(), style.into())));
        let explode = explode.or(style.map(|style| matches!(style, "form" | "deepObject")));
        self.keys.extend(explode.filter(|_| !is_scalar).map(|explode| ("explode".to_owned(), explode.into())));
    }

    fn read_collection_format(&mut self, source: Part<'_>) {
        let style = match source.get("collectionFormat").text() {
            _ if !self.facts.is("array") || self.facts.holds_file => return,
            Some("multi") => return self.keys.extend([("explode".to_owned(), true.into())]),
            Some("ssv") => "spaceDelimited",
            Some("tsv") => "tabDelimited",
            Some("pipes") => "pipeDelimited",
            _ if matches!(self.place, "path" | "header") => "simple",
            _ => "form",
        };
        self.keys.extend([("style".to_owned(), style.into()), ("explode".to_owned(), false.into())]);
    }

    /// Its entry in `inputParameters`.
    pub fn entry(&self, layout: &mut Layout) -> Value {
        // Alone and `in: body`, a field named `body` would be taken for the whole body.
        let is_like_the_whole = self.place == "body" && self.name == "body" && !self.is_whole_body;
        let mut entry = json!({"name": self.argument, "in": if is_like_the_whole { "form" } else { self.place }});
        if self.argument != self.name && self.place != "path" {
            entry["sentAs"] = self.name.as_str().into();
        }
        if let Some(kind) = if self.is_file { Some("file") } else { self.facts.sole_kind() } {
            entry["type"] = kind.into();
        }
        entry["required"] = self.required.into();
        let written = self.schema.map(|id| layout.write(id));
        if let Some(description) = written.as_ref().and_then(|written| written.description.clone()) {
            entry["description"] = description;
        }
        if let Some(default) = &self.facts.default {
            entry["default"] = default.clone();
        }
        self.keys.iter().for_each(|(key, value)| entry[key] = value.clone());
        if let Some(written) = written.filter(|written| written.schema != json!({"type": entry["type"]})) {
            entry["schema"] = written.schema;
        }
        entry
    }
}
