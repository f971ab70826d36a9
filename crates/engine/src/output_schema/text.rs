//! Holds a large result to its schema, with a tree of one small part at a time.

use bytes::Bytes;
use naftiko_template::{RawJson, TreeMaker, as_text};
use serde_json::Value;

use super::conform_value;
use crate::heavy::{self, LARGE, Meter, Writer};
use crate::{CallError, json_text};

/// As [`super::conform`].
pub(crate) async fn conform_text(json: Bytes, schema: Value) -> Result<Bytes, CallError> {
    heavy::run(move |meter| {
        let mut conformer = TextConformer { meter, out: Writer::new(meter, json.len() * 5 / 4), keys: Vec::new() };
        conformer.members(json_text::raw(&json)?, &schema)?;
        Ok(conformer.out.finish())
    })
    .await
}

struct TextConformer<'m> {
    meter: &'m Meter,
    out: Writer<'m>,
    /// The way to the value at hand, from the outside in.
    keys: Vec<String>,
}

impl TextConformer<'_> {
    fn members(&mut self, json: RawJson<'_>, schema: &Value) -> Result<(), CallError> {
        let is_array = json.is_array();
        self.out.raw(if is_array { "[" } else { "{" })?;
        for (index, (key, member)) in json.children().enumerate() {
            let (key, schema) = if is_array {
                self.out.separate()?;
                (format!("[{index}]"), schema.get("items"))
            } else {
                let name = self.meter.with_tree(key, |name| Ok(as_text(&name).into_owned()))?;
                self.out.key(&name)?;
                (format!(".{name}"), schema["properties"].get(&name))
            };
            self.keys.push(key);
            self.value(member, schema)?;
            self.keys.pop();
        }
        self.out.raw(if is_array { "]" } else { "}" })
    }

    fn value(&mut self, json: RawJson<'_>, schema: Option<&Value>) -> Result<(), CallError> {
        let Some(schema) = schema else { return self.out.raw(json.as_str()) };
        let kind = if json.is_array() { Some("array") } else { json.is_object().then_some("object") };
        if json.as_str().len() >= LARGE
            && kind.is_some_and(|kind| schema["type"][0].as_str().is_none_or(|it| it == kind))
        {
            return self.members(json, schema);
        }
        self.meter.with_tree(json, |mut tree| {
            conform_value(&mut tree, schema).map_err(|mut misfit| {
                misfit.keys.extend(self.keys.drain(..).rev());
                misfit.explain()
            })?;
            self.out.value(&tree)
        })
    }
}
