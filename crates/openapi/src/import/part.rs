//! A place in the document. Vendors put `$ref` where OpenAPI has none, so every step down follows one.

use serde_json::Value;

use super::document::Document;

const MAX_REFERENCE_CHAIN: usize = 32;

#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub document: &'a Document,
    /// As it stands, which may be a `$ref`. Keys beside that count, and win.
    pub written: &'a Value,
}

impl<'a> Part<'a> {
    /// What it stands for, or why there is nothing.
    pub fn checked(self) -> Result<&'a Value, String> {
        let mut value = self.written;
        for _ in 0..MAX_REFERENCE_CHAIN {
            match value.get("$ref").and_then(Value::as_str) {
                Some(reference) => value = self.document.bundle.target(reference)?,
                None => return Ok(value),
            }
        }
        Err(format!("{} refers only to itself", value["$ref"]))
    }

    /// What it stands for. A reference that leads nowhere is noted, and gives null.
    pub fn value(self) -> &'a Value {
        self.checked().unwrap_or_else(|reason| {
            self.document.lose(format!("what a reference stands for, because {reason}"));
            &Value::Null
        })
    }

    pub fn at(self, written: &'a Value) -> Self {
        Part { written, ..self }
    }

    pub fn get(self, key: &str) -> Self {
        self.at(self.written.get(key).unwrap_or_else(|| &self.value()[key]))
    }

    /// Its own `key`, or else that of `outer`.
    pub fn get_or(self, key: &str, outer: Self) -> Self {
        Some(self.get(key)).filter(|own| own.exists()).unwrap_or_else(|| outer.get(key))
    }

    pub fn exists(self) -> bool {
        !self.written.is_null()
    }

    pub fn members(self) -> impl Iterator<Item = (&'a str, Part<'a>)> {
        let (value, written) = (self.value(), self.written);
        let is_reference = !std::ptr::eq(value, written);
        let referred = value.as_object().into_iter().flatten();
        let referred = referred.filter(move |(key, _)| !is_reference || written.get(key).is_none());
        let beside = written.as_object().filter(|_| is_reference).into_iter().flatten();
        let all = referred.chain(beside.filter(|(key, _)| *key != "$ref"));
        all.map(move |(key, member)| (key.as_str(), self.at(member)))
    }

    pub fn elements(self) -> impl Iterator<Item = Part<'a>> {
        self.value().as_array().into_iter().flatten().map(move |item| self.at(item))
    }

    pub fn texts(self) -> impl Iterator<Item = &'a str> {
        self.elements().filter_map(Part::text)
    }

    /// Text that says something.
    pub fn text(self) -> Option<&'a str> {
        self.value().as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    /// Generators sometimes quote a boolean.
    pub fn flag(self) -> Option<bool> {
        self.value().as_bool().or_else(|| self.text()?.parse().ok())
    }

    pub fn is_true(self) -> bool {
        self.flag() == Some(true)
    }

    /// Equal for the parts that stand for one value.
    pub fn address(self) -> usize {
        std::ptr::from_ref(self.value()).addr()
    }
}
