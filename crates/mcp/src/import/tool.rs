//! One tool of a server, as a capability declares it.

use indexmap::IndexMap;
use naftiko_openapi::{Names, identifier};
use rmcp::model::Tool;
use serde_json::{Map, Value, json};

use crate::discovery::fingerprint;

const PLAIN_TYPES: [&str; 6] = ["string", "number", "integer", "boolean", "array", "object"];
/// They say how a tool's arguments go together, which a list of inputs cannot.
const JOINT_RULES: [&str; 7] = ["anyOf", "oneOf", "allOf", "if", "not", "dependentRequired", "patternProperties"];

/// `losses` gets the end of a sentence for each thing that the file cannot say.
pub fn declared(tool: &Tool, may_elicit: bool, losses: &mut Vec<String>) -> Value {
    let description = tool.description.as_deref().filter(|text| !text.trim().is_empty());
    let mut entry = json!({"description": description.or(tool.title.as_deref()).unwrap_or(&tool.name)});
    if let Some(it) = &tool.annotations {
        let hints = [
            ("readOnly", it.read_only_hint),
            ("destructive", it.destructive_hint),
            ("idempotent", it.idempotent_hint),
            ("openWorld", it.open_world_hint),
        ];
        add(
            &mut entry,
            "hints",
            hints.into_iter().filter_map(|(key, hint)| Some((key.to_owned(), hint?.into()))).collect(),
        );
    }
    if may_elicit {
        entry["mayElicit"] = true.into();
    }
    add(&mut entry, "inputParameters", inputs(&json!(tool.input_schema), losses));
    if let Some(schema) = &tool.output_schema {
        entry["outputSchema"] = json!(schema);
    }
    entry["fingerprint"] = fingerprint(tool).into();
    entry
}

fn add(entry: &mut Value, key: &str, members: Map<String, Value>) {
    if !members.is_empty() {
        entry[key] = members.into();
    }
}

fn inputs(root: &Value, losses: &mut Vec<String>) -> Map<String, Value> {
    let whole = root["$ref"].as_str().and_then(|reference| target(root, reference)).unwrap_or(root);
    let branches = ["allOf", "anyOf", "oneOf"].iter().flat_map(|key| whole[key].as_array().into_iter().flatten());
    let branches = branches.map(|it| it["$ref"].as_str().and_then(|reference| target(root, reference)).unwrap_or(it));
    let mut accounts = IndexMap::<&str, Vec<&Value>>::new();
    for (name, schema) in branches.filter_map(|it| it["properties"].as_object()).flatten() {
        let known = accounts.entry(name).or_default();
        known.extend((!known.contains(&schema)).then_some(schema));
    }
    accounts.extend(whole["properties"].as_object().into_iter().flatten().map(|(name, it)| (&**name, vec![it])));
    let required: Vec<&str> = whole["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    required.iter().for_each(|name| _ = accounts.entry(name).or_default());
    if let Some(rule) = JOINT_RULES.iter().find(|rule| whole.get(rule).is_some()) {
        losses.push(format!(
            "has an `{rule}` over its arguments, which callers are not shown; the server still checks it"
        ));
    }
    if whole["additionalProperties"].as_object().is_some_and(|it| !it.is_empty())
        || (accounts.is_empty() && whole["additionalProperties"] == true)
    {
        losses.push("takes arguments of any name, and only declared ones are sent; add those that you need".to_owned());
    }
    let mut names = Names::default();
    let input = |(name, schemas): (&str, Vec<&Value>)| {
        let schema = match schemas.as_slice() {
            [] => json!({}),
            [only] => (*only).clone(),
            several => json!({"anyOf": several}),
        };
        if schema["pattern"].as_str().is_some_and(|pattern| pattern.contains(r"\w")) {
            let cure = "remove the pattern if the server takes other letters";
            losses.push(format!(r"has `\w` in the pattern of `{name}`, which JSON Schema keeps to ASCII; {cure}"));
        }
        let (shown, mut input) =
            (names.claim(&identifier(name, "value")), input(schema, root, required.contains(&name)));
        if shown != name {
            input["wireName"] = name.into();
        }
        (shown, input)
    };
    accounts.into_iter().map(input).collect()
}

fn input(mut schema: Value, root: &Value, is_required: bool) -> Value {
    let mut definitions = Definitions { root, names: Names::default(), found: IndexMap::new() };
    definitions.localise(&mut schema);
    let mut schema = if let Value::Object(schema) = schema { schema } else { Map::new() };
    let mut input = json!({});
    if schema.get("type").is_some_and(|kind| PLAIN_TYPES.iter().any(|plain| kind == plain)) {
        input["type"] = schema.shift_remove("type").into();
    }
    if schema.get("description").is_some_and(Value::is_string) {
        input["description"] = schema.shift_remove("description").into();
    }
    input["required"] = is_required.into();
    if !definitions.found.is_empty() {
        schema.insert("$defs".to_owned(), definitions.found.into_values().collect());
    }
    add(&mut input, "schema", schema);
    input
}

fn target<'r>(root: &'r Value, reference: &str) -> Option<&'r Value> {
    root.pointer(&percent_encoding::percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?)
}

/// Gives an input the parts of its tool's schema that it refers to, since it stands by itself in the file.
struct Definitions<'d> {
    root: &'d Value,
    names: Names,
    /// By reference: a name, and a schema.
    found: IndexMap<String, (String, Value)>,
}

impl Definitions<'_> {
    fn localise(&mut self, schema: &mut Value) {
        let Value::Object(keywords) = schema else {
            return schema.as_array_mut().into_iter().flatten().for_each(|item| self.localise(item));
        };
        keywords.retain(|key, _| !matches!(key.as_str(), "$defs" | "definitions" | "$schema"));
        // A tuple, as JSON Schema wrote it before 2020-12.
        if keywords.get("items").is_some_and(Value::is_array) {
            let (items, rest) = (keywords.shift_remove("items"), keywords.shift_remove("additionalItems"));
            keywords.extend(items.map(|it| ("prefixItems".to_owned(), it)));
            keywords.extend(rest.map(|it| ("items".to_owned(), it)));
        }
        for (key, value) in keywords {
            match (key.as_str(), value) {
                ("default" | "const" | "enum" | "examples", _) => {}
                ("$ref", Value::String(reference)) => {
                    self.name_of(reference).into_iter().for_each(|name| *reference = format!("#/$defs/{name}"));
                }
                ("properties" | "patternProperties" | "dependentSchemas", Value::Object(members)) => {
                    members.values_mut().for_each(|member| self.localise(member));
                }
                (_, other) => self.localise(other),
            }
        }
    }

    fn name_of(&mut self, reference: &str) -> Option<String> {
        if let Some((name, _)) = self.found.get(reference) {
            return Some(name.clone());
        }
        let mut schema = target(self.root, reference)?.clone();
        let name = self.names.claim(&identifier(reference.rsplit('/').next()?, "arguments"));
        // It is noted before it is read, since it may refer to itself.
        self.found.insert(reference.to_owned(), (name.clone(), Value::Null));
        self.localise(&mut schema);
        self.found.insert(reference.to_owned(), (name.clone(), schema));
        Some(name)
    }
}
