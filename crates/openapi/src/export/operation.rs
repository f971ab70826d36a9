//! One route as an Operation Object.

use naftiko_plan::{Input, InputSource, Method, Route};
use serde_json::{Map, Value, json};

use super::components::{Components, problem};
use super::variables;

/// `path` is the route's, perhaps with other names for the variables.
pub fn describe(route: &Route, method: Method, path: &str, id: &str, components: &mut Components) -> Value {
    let source = &route.operation;
    let mut operation = json!({"operationId": id});
    for (key, text) in [("summary", &source.title), ("description", &source.description)] {
        if let Some(text) = text {
            operation[key] = json!(**text);
        }
    }
    if !source.namespace.is_empty() {
        operation["tags"] = json!([*source.namespace]);
    }

    let mut parameters = Vec::new();
    let fills = |input: &Input, variable: &str| {
        input.sources.iter().any(|source| matches!(source, InputSource::RouteVariable(own) if **own == *variable))
    };
    for (own, shown) in variables(&route.path).zip(variables(path)) {
        let input = source.inputs.iter().find(|input| fills(input, own));
        let mut parameter = json!({"name": shown, "in": "path", "required": true, "schema": {"type": "string"}});
        input.inspect(|input| add_schema(&mut parameter, input, components));
        parameters.push(parameter);
    }
    let mut body = Body::default();
    let takes_body = !matches!(method, Method::Get | Method::Head | Method::Options);
    for input in source.inputs.iter().filter(|input| !variables(&route.path).any(|own| fills(input, own))) {
        let (place, name) = match documented_source(input, takes_body) {
            Some(InputSource::Query(name)) => ("query", name),
            Some(InputSource::Header(name)) => ("header", name),
            Some(InputSource::Cookie(name)) => ("cookie", name),
            Some(source) => {
                body.add(source, input, components);
                continue;
            }
            None => continue,
        };
        if !parameters.iter().any(|known| known["in"] == place && known["name"] == **name) {
            let mut parameter = json!({"name": **name, "in": place, "required": input.required});
            add_schema(&mut parameter, input, components);
            parameters.push(parameter);
        }
    }
    if !parameters.is_empty() {
        operation["parameters"] = parameters.into();
    }
    if let Some(body) = body.into_value() {
        operation["requestBody"] = body;
    }
    operation["responses"] = responses(route, components);
    operation
}

/// Of the places where an input is looked for, the one that callers are told of.
fn documented_source(input: &Input, takes_body: bool) -> Option<&InputSource> {
    let mut sources = input.sources.iter().filter(|source| !matches!(source, InputSource::RouteVariable(_)));
    let is_parameter = |source: &&InputSource| matches!(source, InputSource::Query(_) | InputSource::Header(_));
    sources.clone().find(is_parameter).filter(|_| !takes_body).or_else(|| sources.next())
}

fn add_schema(parameter: &mut Value, input: &Input, components: &mut Components) {
    let mut schema = components.schema_of(input);
    if let Some(description) = schema.as_object_mut().and_then(|keywords| keywords.shift_remove("description")) {
        parameter["description"] = description;
    }
    // Objects, and lists of them, arrive as JSON text.
    if schema["type"] == "object" || schema["items"]["type"] == "object" {
        parameter.as_object_mut().map(|members| members.shift_remove("schema"));
        parameter["content"] = json!({"application/json": {"schema": schema}});
    } else {
        parameter["schema"] = schema;
    }
}

#[derive(Default)]
struct Body {
    whole: Option<Value>,
    fields: Map<String, Value>,
    required_fields: Vec<String>,
    /// Inputs that a JSONPath picks out, which a schema cannot say.
    picked: Vec<String>,
    required: bool,
}

impl Body {
    fn add(&mut self, source: &InputSource, input: &Input, components: &mut Components) {
        self.required |= input.required;
        match source {
            InputSource::BodyField(name) => {
                let is_new = self.fields.insert(name.to_string(), components.schema_of(input)).is_none();
                self.required_fields.extend((is_new && input.required).then(|| name.to_string()));
            }
            InputSource::BodyPath(_) => self.picked.push(format!("It holds `{}`.", input.name)),
            _ => self.whole = Some(components.schema_of(input)),
        }
    }

    fn into_value(self) -> Option<Value> {
        let has_fields = !self.fields.is_empty();
        let fields = json!({"type": "object", "properties": self.fields, "required": self.required_fields});
        let schema = match self.whole {
            Some(whole) if has_fields => json!({"allOf": [whole, fields]}),
            Some(whole) => whole,
            None if has_fields => fields,
            None if self.picked.is_empty() => return None,
            None => json!({}),
        };
        let mut body = json!({"required": self.required, "content": {"application/json": {"schema": schema}}});
        if !self.picked.is_empty() {
            body["description"] = self.picked.join(" ").into();
        }
        Some(body)
    }
}

fn responses(route: &Route, components: &mut Components) -> Value {
    let operation = &route.operation;
    let content = match (&operation.output_schema, binary_media_type(route)) {
        (_, Some(media_type)) => json!({media_type: {}}),
        (Some(Value::Object(schema)), _) => json!({"application/json": {"schema": components.adopt(schema.clone())}}),
        // The reply passes through, so its shape and even its type are the upstream's.
        _ => json!({"application/json": {"schema": {}}, "*/*": {}}),
    };
    let mut responses = json!({
        "2XX": {"description": "The result, with the upstream's status.", "content": content},
        "204": {"description": "The upstream succeeded, and had nothing to say."},
        "400": problem("An argument is missing or wrong."),
        "502": problem("The upstream was not reached, or its reply was unusable."),
        "504": problem("The upstream was too slow."),
        "default": problem("The upstream's own status and body, or a refusal of this server."),
    });
    if operation.asks {
        let description = "A question, in `inputRequests`. POST `inputResponses` to the `Location` to go on.";
        responses["202"] = json!({"description": description, "headers": {"Location": {"schema": {"type": "string"}}}});
    }
    responses
}

fn binary_media_type(route: &Route) -> Option<String> {
    route.binary_media_type.as_ref().or(route.operation.binary_media_type.as_ref()).map(ToString::to_string)
}
