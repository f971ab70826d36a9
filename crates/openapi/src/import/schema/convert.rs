//! One schema, keyword by keyword.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::{
    ONE_SCHEMA, SCHEMA_LISTS, SCHEMA_MAPS, Schema, Schemas, Use, combine, demand, is_note, reference_to, repair,
};
use crate::import::part::Part;

const NUMBERS: &[&str] = &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
const COUNTS: &[&str] =
    &["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains"];
const TEXTS: &[&str] = &["description", "format", "contentMediaType", "contentEncoding"];
const IN_A_REPLY: &[&str] =
    &["type", "properties", "items", "additionalProperties", "allOf", "anyOf", "oneOf", "enum", "const"];
const UNCHECKED: &[&str] = &["$recursiveRef", "dependencies", "unevaluatedItems", "additionalItems"];
/// A longer list of values is no short account of a reply.
const MAX_REPLY_CHOICES: usize = 12;
const MAX_INHERITANCE: usize = 6;
/// A keyword that is a `$ref`, such as `properties`, is written in place, and may lead back to itself.
const MAX_DEPTH: usize = 48;

impl<'a> Schemas<'a> {
    pub(super) fn object(&mut self, source: Part<'a>, purpose: Use) -> Schema {
        if self.depth >= MAX_DEPTH {
            self.document.lose(format!("the parts of a schema that are more than {MAX_DEPTH} levels deep"));
            return Schema::new();
        }
        self.depth += 1;
        let schema = self.keywords(source, purpose);
        self.depth -= 1;
        schema
    }

    fn keywords(&mut self, source: Part<'a>, purpose: Use) -> Schema {
        let (written, mut own) = (source.written, Schema::new());
        // Only the schema itself is a base. What it holds is not.
        let inner = if purpose == Use::Base { Use::Request } else { purpose };
        for (key, value) in written.as_object().into_iter().flatten() {
            let shuts_out_subtypes =
                key == "oneOf" || key == "anyOf" || (key == "additionalProperties" && value == false);
            if (purpose == Use::Reply && !IN_A_REPLY.contains(&&**key)) || (purpose == Use::Base && shuts_out_subtypes)
            {
                continue;
            }
            match self.keyword(source, key, source.at(value), inner) {
                Some(("anyOf", branches)) if own.contains_key("anyOf") => {
                    demand(&mut own, Schema::from_iter([("anyOf".to_owned(), branches)]));
                }
                Some(("allOf", Value::Array(parts))) => {
                    let parts =
                        parts.into_iter().filter_map(|part| if let Value::Object(it) = part { Some(it) } else { None });
                    parts.filter(|part| !part.is_empty()).for_each(|part| demand(&mut own, part));
                }
                Some((key, value)) => _ = own.insert(key.to_owned(), value),
                None => {}
            }
        }
        // One part may demand what another marks as the server's.
        let parts = own.get_mut("allOf").and_then(Value::as_array_mut).into_iter().flatten();
        for names in parts.filter_map(|part| part.get_mut("required")?.as_array_mut()) {
            names.retain(|name| !is_marked(source, name.as_str().unwrap_or_default(), "readOnly", 0));
        }
        repair::mend(&mut own, written);
        // OpenAPI 3.0's way to put a description beside a `$ref`.
        if own.keys().all(|key| key == "allOf" || is_note(key))
            && let Some([Value::Object(only)]) =
                own.get_mut("allOf").and_then(Value::as_array_mut).map(Vec::as_mut_slice)
        {
            let only = std::mem::take(only);
            own.shift_remove("allOf");
            own = combine(only, own);
        }
        if written["$ref"].is_string() {
            own = combine(self.reference(source, inner), own);
        }
        let is_nullable = ["nullable", "x-nullable"].iter().any(|key| source.at(&written[key]).is_true());
        if is_nullable && !own.is_empty() { repair::allow_null(own) } else { own }
    }

    fn schema(&mut self, source: Part<'a>, purpose: Use) -> Value {
        if source.written.is_boolean() { source.written.clone() } else { self.object(source, purpose).into() }
    }

    fn keyword(&mut self, schema: Part<'a>, key: &'a str, part: Part<'a>, purpose: Use) -> Option<(&'a str, Value)> {
        let converted = match key {
            "type" => repair::kind(part)?,
            "xml" if purpose == Use::Xml => part.value().as_object()?.clone().into(),
            "const" => part.written.clone(),
            "default" if part.exists() => part.written.clone(),
            "example" => return Some(("examples", repair::example(part)?)),
            "examples" => repair::example(part.elements().next()?)?,
            "enum" => {
                let choices = part.value().as_array().filter(|choices| !choices.is_empty())?;
                (purpose != Use::Reply || choices.len() <= MAX_REPLY_CHOICES).then(|| choices.clone())?.into()
            }
            "uniqueItems" | "deprecated" if part.is_true() => true.into(),
            "pattern" => Some(part.value().as_str()?).filter(|pattern| self.compiles(pattern))?.into(),
            "required" => {
                let sent: IndexSet<&str> =
                    part.texts().filter(|name| !is_marked(schema, name, "readOnly", 0)).collect();
                (!sent.is_empty()).then(|| sent.into_iter().collect())?
            }
            "dependentRequired" => part
                .members()
                .map(|(name, others)| (name, Value::from_iter(others.texts().collect::<IndexSet<_>>())))
                .collect(),
            "items" if part.written.is_array() => return self.keyword(schema, "prefixItems", part, purpose),
            "additionalProperties" if part.flag() == Some(false) && is_wrongly_closed(schema) => return None,
            "additionalProperties" if purpose == Use::Reply && part.written.is_boolean() => return None,
            // Vendors mean "one of these shapes", and rarely see to it that the shapes exclude each other.
            "oneOf" | "anyOf" => {
                let branches: Vec<Value> = part.elements().map(|branch| self.branch(schema, branch, purpose)).collect();
                return (!branches.is_empty()).then(|| ("anyOf", branches.into()));
            }
            "allOf" => part.elements().map(|base| self.base(schema, base, purpose)).collect(),
            _ if ONE_SCHEMA.contains(&key) => self.schema(part, purpose),
            _ if SCHEMA_LISTS.contains(&key) => {
                let items: Vec<Value> = part.elements().map(|item| self.schema(item, purpose)).collect();
                (!items.is_empty()).then_some(items)?.into()
            }
            _ if SCHEMA_MAPS.contains(&key) => {
                let mark = if purpose == Use::Reply { "writeOnly" } else { "readOnly" };
                let mut kept: Vec<_> = part.members().filter(|(name, _)| !is_marked(schema, name, mark, 0)).collect();
                kept.retain(|(name, _)| key != "patternProperties" || self.compiles(name));
                kept.into_iter().map(|(name, member)| (name, self.schema(member, purpose))).collect()
            }
            "multipleOf" => Some(part.value()).filter(|step| step.as_f64().is_some_and(|step| step > 0.0))?.clone(),
            _ if NUMBERS.contains(&key) => repair::number(part)?.into(),
            _ if COUNTS.contains(&key) => {
                repair::number(part)?.as_f64().filter(|count| *count >= 0.0).map(|count| json!(count as u64))?
            }
            _ if TEXTS.contains(&key) => part.text()?.into(),
            _ if UNCHECKED.contains(&key) => {
                self.document.lose(format!("the keyword `{key}`, which the API must check"));
                return None;
            }
            _ => return None,
        };
        Some((key, converted))
    }

    fn compiles(&mut self, pattern: &'a str) -> bool {
        *self.patterns.entry(pattern).or_insert_with(|| {
            let compiles = jsonschema::draft202012::new(&json!({"pattern": pattern})).is_ok();
            if !compiles {
                self.document.lose(format!("the pattern `{pattern}`, which is not a valid regular expression"));
            }
            compiles
        })
    }

    /// The `$ref` of `source`, without what stands beside it.
    pub(super) fn reference(&mut self, source: Part<'a>, purpose: Use) -> Schema {
        let (bundle, reference) = (&self.document.bundle, source.written["$ref"].as_str().unwrap_or_default());
        match source.checked().and_then(|_| bundle.target(reference)) {
            Ok(target) => reference_to(self.refer(source.at(target), &bundle.name_of(reference), purpose)),
            Err(_) => {
                // This notes the reason.
                source.value();
                Schema::new()
            }
        }
    }

    fn branch(&mut self, choice: Part<'a>, branch: Part<'a>, purpose: Use) -> Value {
        let mut converted = self.schema(branch, purpose);
        if let (Use::Request, Some(reference), Value::Object(converted)) =
            (purpose, branch.written["$ref"].as_str(), &mut converted)
        {
            self.say_when(choice, branch, &self.document.bundle.name_of(reference), converted);
        }
        converted
    }

    fn base(&mut self, schema: Part<'a>, base: Part<'a>, purpose: Use) -> Value {
        // Generators close every class, though a class that extends it would then take no value at all.
        let is_extended = schema.get("properties").exists() || schema.get("allOf").elements().count() > 1;
        let has_branches = base.get("oneOf").exists() || base.get("anyOf").exists();
        let must_open = is_extended && !has_branches && base.get("additionalProperties").flag() == Some(false);
        if base.written["$ref"].is_string() && purpose == Use::Request && (must_open || self.is_subtype(schema, base)) {
            return self.reference(base, Use::Base).into();
        }
        let mut converted = self.schema(base, purpose);
        if let Some(keywords) = converted.as_object_mut().filter(|_| must_open) {
            keywords.shift_remove("additionalProperties");
        }
        converted
    }
}

/// Whether `additionalProperties: false` would refuse members that the schema itself inherits, offers or demands.
fn is_wrongly_closed(schema: Part<'_>) -> bool {
    let is_own = |name: &str| schema.get("properties").get(name).exists();
    let mut parts = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|key| schema.get(key).elements());
    let adds_members =
        |part: Part<'_>| part.get("allOf").exists() || part.get("properties").members().any(|(name, _)| !is_own(name));
    parts.any(adds_members) || !schema.get("required").texts().all(is_own)
}

/// Whether a property has a mark such as `readOnly`, here or in a schema that this one extends.
fn is_marked(schema: Part<'_>, name: &str, mark: &str, depth: usize) -> bool {
    has_mark(schema.get("properties").get(name), mark)
        || (depth < MAX_INHERITANCE
            && schema.get("allOf").elements().any(|base| is_marked(base, name, mark, depth + 1)))
}

pub fn has_mark(property: Part<'_>, mark: &str) -> bool {
    let own = |part: Part<'_>| part.get(mark).flag();
    property.exists() && own(property).or_else(|| property.get("allOf").elements().find_map(own)) == Some(true)
}
