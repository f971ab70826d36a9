//! Inputs and outputs.

use serde_json::{Value, json};

use super::SqlType;
use crate::key::{Form, Key, extension, key, label, recent};
use crate::reader::{Definitions, Read, Reader};
use crate::record::{choice, record};
use crate::{Node, Pairs, Text, shorthand};

choice! {
    Place {
        Query = "query",
        Path = "path",
        Header = "header",
        Cookie = "cookie",
        Body = "body",
        Form = "form",
        FormData = "formData",
        Environment = "environment",
    }
}

choice! {
    #[derive(serde::Serialize, serde::Deserialize)]
    ValueType else UnknownType {
        String = "string",
        Number = "number" | "float" | "double",
        Integer = "integer" | "int" | "long",
        Boolean = "boolean" | "bool",
        Array = "array",
        Object = "object",
        File = "file" | "binary",
        Null = "null",
    }
}

choice! {
    /// How an array or object is written, as OpenAPI names the ways.
    Style {
        Form = "form",
        Simple = "simple",
        SpaceDelimited = "spaceDelimited",
        PipeDelimited = "pipeDelimited",
        TabDelimited = "tabDelimited",
        DeepObject = "deepObject",
        Label = "label",
        Matrix = "matrix",
        Json = "json",
    }
}

const PLACES: Form = Form::OneOf(&["query", "header", "path", "cookie", "body", "environment"]);
const STYLES: Form = Form::OneOf(&["form", "spaceDelimited", "pipeDelimited"]);
const INPUT_TYPES: Form = Form::OneOf(&["string", "number", "integer", "boolean", "array", "object"]);
const OUTPUT_TYPES: Form = Form::OneOf(&["string", "number", "boolean", "array", "object"]);
const TYPED: &[&str] = &["tool", "function", "route"];
const INPUTS: &[&str] = &["tool", "function", "operation"];
/// The inputs of an upstream's operation that has no HTTP request of its own.
const NAMED: &[&str] = &["operation"];
const DESCRIBED: &[&str] = &["tool", "function", "route", "prompt"];
const PLACED: &[&str] = &["consumes", "route"];

record! {
    /// An input of an upstream operation, a tool, a route or a prompt.
    Parameter("a parameter", around = shorthand::parameter) {
        /// Its name.
        name: Text = key("name").required().form(Form::Identifier),
        /// A short title.
        label: Option<Text> = label().official_in(&["prompt"]),
        /// Where it travels in an HTTP request.
        place: Option<Place> = key("in").official_in(PLACED).demanded_in(PLACED).form(PLACES),
        /// Its JSON type. `file` is one file of a multipart body.
        kind: Option<ValueType> = key("type").official_in(TYPED).later_in(NAMED).demanded_in(TYPED).waived_in(INPUTS).form(INPUT_TYPES),
        /// What it means, for the caller.
        description: Option<Text> = key("description").official_in(DESCRIBED).later_in(NAMED).demanded_in(DESCRIBED),
        /// Whether it must be given. True by default in prompts and paths, and before beta10 on tools and functions.
        required: Option<bool> = key("required").official_in(&["tool", "function", "prompt"]).later_in(&["consumes", "operation"]),
        /// A template that fixes its value, so that it is no input. On a route, a constant or a JSONPath into the body.
        value: Option<Node> = key("value").official_in(PLACED).form(Form::Text),
        /// Another name for `value`.
        template: Option<Node> = extension("template"),
        /// A regular expression that it must match.
        pattern: Option<Text> = key("pattern").official_in(&["route"]),
        /// The value to use when the caller gives none.
        default: Option<Node> = recent("default").official_in(INPUTS),
        /// The values that it may take.
        choices: Vec<Node> = recent("enum").official_in(INPUTS),
        /// Values that show a caller what to give.
        examples: Option<Node> = recent("examples").official_in(INPUTS),
        /// A JSON Schema format, such as `date`.
        format: Option<Node> = recent("format").official_in(INPUTS),
        /// The least that a number may be.
        minimum: Option<Node> = recent("minimum").official_in(INPUTS),
        /// The most that a number may be.
        maximum: Option<Node> = recent("maximum").official_in(INPUTS),
        /// The schema of each element of an array.
        items: Option<Node> = recent("items").official_in(INPUTS),
        /// The schemas of an object's members.
        properties: Option<Node> = recent("properties").official_in(INPUTS),
        /// Whether an object may have other members, or their schema.
        additional_properties: Option<Node> = recent("additionalProperties").official_in(INPUTS),
        /// The members that an object must have.
        required_properties: Option<Node> = recent("requiredProperties").official_in(INPUTS),
        /// Its full JSON Schema, for nested values, or the name of one in `definitions`. It may have `$defs`.
        schema: Option<Node> = recent("schema").official_in(INPUTS),
        /// The name under which it is sent upstream, where that is not `name`.
        sent_as: Option<Text> = recent("sentAs").later("wireName").official_in(&["consumes", "operation"]),
        /// The JDBC type as which a procedure's input is bound. Text is converted to it first.
        sql_type: Option<SqlType> = recent("sqlType").official_in(NAMED),
        /// Its place among the parameters of a stored procedure, from 1.
        position: Option<u32> = recent("position").official_in(NAMED),
        /// A name by which a statement may mention it as `:name`, as in beta10.
        placeholder: Option<Text> = recent("placeholder").official_in(NAMED),
        /// How an array or object is written upstream. `json` sends it as JSON text.
        style: Option<Style> = recent("style").official_in(&["consumes"]).form(STYLES),
        /// Whether each member of an array or object gets its own `name=value`. True by default in a query.
        explode: Option<bool> = recent("explode").official_in(&["consumes"]),
        /// Whether slashes in a path value, and `:/?@` and the like in a query value, are sent as they are.
        allow_reserved: Option<bool> = extension("allowReserved"),
        /// The media type of its part of a multipart body. In a form, a JSON type sends each object as JSON text.
        content_type: Option<Text> = extension("contentType"),
        /// Whether it is the whole body, as JSON, which a caller may give in place of the other fields of the body.
        whole_body: Option<bool> = extension("wholeBody"),
    }
}

record! {
    /// A part of a result.
    Output("an output", around = shorthand::output) {
        /// Its key in the result.
        name: Option<Text> = key("name").demanded_in(&["consumes"]).form(Form::Identifier),
        /// Its JSON type.
        kind: Option<ValueType> = key("type").demanded().form(OUTPUT_TYPES),
        /// What it means, for the caller.
        description: Option<Text> = extension("description"),
        /// A JSONPath into the reply.
        mapping: Option<Text> = key("mapping").official_in(&["tool", "function", "route", "resource"]),
        /// A template for its value, or a JSONPath where it starts with `$`.
        value: Option<Node> = key("value").demanded_in(&["consumes"]),
        /// A constant.
        constant: Option<Node> = key("const"),
        /// The reply header that holds its value.
        header: Option<Text> = extension("header"),
        /// The length at which text is cut.
        max_length: Option<u32> = extension("maxLength"),
        /// The members of an object.
        properties: Option<Pairs<Output>> = key("properties"),
        /// The shape of each element of an array.
        items: Option<Items> = key("items").keyed().or_list().filled(),
        /// The shape of each value of an object whose keys vary.
        values: Option<Box<Output>> = extension("values"),
        /// The name of a schema in `definitions`, whose shape it takes.
        schema: Option<Text> = recent("schema"),
        /// Beside `schema`: the JSONPath for each of its parts, such as `authors[].name`.
        mappings: Pairs<Text> = recent("mappings"),
    }
}

#[derive(Clone, Debug)]
pub enum Items {
    One(Box<Output>),
    /// The members of each element, as orchestrated outputs list them.
    Members(Vec<Output>),
}

impl Read for Items {
    fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
        let names_members = !node.is_map()
            || (node.entries().iter().all(|entry| entry.value.is_map()) && node.get("properties").is_none());
        if names_members {
            Read::read(node, reader).map(Items::Members)
        } else {
            Read::read(node, reader).map(Items::One)
        }
    }

    fn schema(key: &Key, definitions: &mut Definitions) -> Value {
        json!({"anyOf": [Output::schema(key, definitions), Vec::<Output>::schema(key, definitions)]})
    }
}

impl Output {
    pub fn children(&self) -> impl Iterator<Item = &Output> {
        let items = match &self.items {
            Some(Items::One(item)) => std::slice::from_ref(&**item),
            Some(Items::Members(members)) => members,
            None => &[],
        };
        self.properties
            .iter()
            .flat_map(|pairs| &pairs.0)
            .map(|(_, output)| output)
            .chain(items)
            .chain(self.values.as_deref())
    }
}
