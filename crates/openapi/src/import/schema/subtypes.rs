//! Discriminators. A schema that has one stands for its subtypes too, which extend it through `allOf`.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::{Schema, Schemas, Use, reference_to};
use crate::import::document::Document;
use crate::import::part::Part;

type Named<'a> = (String, Part<'a>);

/// The named schemas that extend each schema directly, by its address.
pub struct Index<'a>(HashMap<usize, Vec<Named<'a>>>);

impl<'a> Index<'a> {
    pub fn new(document: &'a Document) -> Self {
        let mut index: HashMap<usize, Vec<Named>> = HashMap::new();
        // A broken reference is reported only where an operation uses it.
        let sound = |part: &Part| part.checked().is_ok();
        for (name, schema) in named_schemas(document).members().filter(|(_, schema)| sound(schema)) {
            for base in schema.get("allOf").elements().filter(|base| base.written["$ref"].is_string() && sound(base)) {
                index.entry(base.address()).or_default().push((name.to_owned(), schema.at(schema.value())));
            }
        }
        Index(index)
    }

    fn descendants(&self, base: Part<'a>) -> Vec<Named<'a>> {
        let mut found: Vec<Named> = mapping(base).map(|(_, named)| named).collect();
        let mut seen = HashSet::from([base.address()]);
        found.retain(|(_, schema)| seen.insert(schema.address()));
        let (mut parent, mut next) = (Some(base), 0);
        while let Some(children) = parent.map(|parent| self.0.get(&parent.address())) {
            found.extend(children.into_iter().flatten().filter(|(_, child)| seen.insert(child.address())).cloned());
            parent = found.get(next).map(|(_, schema)| *schema);
            next += 1;
        }
        found
    }
}

impl<'a> Schemas<'a> {
    /// A choice among `base` and its subtypes, if it has a discriminator and does not list them itself.
    pub(super) fn family(&mut self, base: Part<'a>, name: &str) -> Option<Schema> {
        if base.written.get("discriminator").is_none() || branches(base).next().is_some() {
            return None;
        }
        let mut choices = Vec::new();
        for (name, subtype) in self.subtypes.descendants(base) {
            let mut choice = reference_to(self.refer(subtype, &name, Use::Request));
            self.say_when(base, subtype, &name, &mut choice);
            choices.push(choice);
        }
        if choices.is_empty() {
            return None;
        }
        choices.push(reference_to(self.refer(base, name, Use::Base)));
        let description = base.get("description").text().map(|text| ("description".to_owned(), text.into()));
        Some(description.into_iter().chain([("anyOf".to_owned(), json!(choices))]).collect())
    }

    /// Whether `schema` takes from `base` only what all subtypes have. Otherwise it would be a choice among itself.
    pub(super) fn is_subtype(&self, schema: Part<'a>, base: Part<'a>) -> bool {
        let extends_base = |it: Part| it.get("allOf").elements().any(|own| own.address() == base.address());
        if branches(base).next().is_some() {
            return branches(base).any(extends_base);
        }
        let is_it = |(_, known): &Named| std::ptr::eq(known.written, schema.written);
        base.get("discriminator").exists()
            && (self.subtypes.0.get(&base.address()).is_some_and(|children| children.iter().any(is_it))
                || mapping(base).any(|(_, named)| is_it(&named)))
    }

    /// Says in `converted` which value of the discriminator of `base` picks it, unless its own schema does.
    pub(super) fn say_when(&self, base: Part<'a>, subtype: Part<'a>, name: &str, converted: &mut Schema) {
        let discriminator = base.get("discriminator");
        let Some(property) = discriminator.text().or_else(|| discriminator.get("propertyName").text()) else { return };
        let is_fixed = |part: Part| {
            let own = part.get("properties").get(property);
            own.get("const").exists() || own.get("enum").elements().count() == 1
        };
        if is_fixed(subtype) || subtype.get("allOf").elements().any(is_fixed) {
            return;
        }
        let mapped = mapping(base).filter(|(_, (_, target))| target.address() == subtype.address());
        let mut values: Vec<&str> = mapped.map(|(value, _)| value).collect();
        if values.is_empty() {
            let stated =
                ["x-ms-discriminator-value", "x-discriminator-value"].iter().find_map(|key| subtype.get(key).text());
            values.push(stated.unwrap_or(name));
        }
        let about = subtype.get("description").text().map(|text| format!(" {text}")).unwrap_or_default();
        let sentence = format!("With `{property}` set to `{}`.{about}", values.join("` or `"));
        converted.insert("description".to_owned(), sentence.into());
    }
}

fn named_schemas(document: &Document) -> Part<'_> {
    let root = document.root();
    if document.is_swagger { root.get("definitions") } else { root.get("components").get("schemas") }
}

fn branches(schema: Part<'_>) -> impl Iterator<Item = Part<'_>> {
    schema.get("oneOf").elements().chain(schema.get("anyOf").elements())
}

/// Each value of the discriminator that names a schema, by a reference or by its bare name.
fn mapping(base: Part<'_>) -> impl Iterator<Item = (&str, Named<'_>)> {
    let (document, bundle) = (base.document, &base.document.bundle);
    base.get("discriminator").get("mapping").members().filter_map(move |(value, target)| {
        let reference = target.text()?;
        let found: &Value = bundle.target(reference).ok().or_else(|| named_schemas(document).value().get(reference))?;
        Some((value, (bundle.name_of(reference), base.at(base.at(found).checked().ok()?))))
    })
}
