//! Reading arguments. A file can bind them to anything, so their types are checked here too.

use std::time::Duration;

use naftiko_e2b_wire::{StringMap, is_sandbox_id};
use naftiko_engine::Arguments;
use serde_json::Value;

use crate::Error;

/// Far beyond any sandbox's life. It keeps deadlines from overflowing.
const MAX_SECONDS: u64 = 365 * 86_400;

#[derive(Clone)]
pub struct Given(pub Arguments);

impl Given {
    fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name).filter(|value| !value.is_null())
    }

    /// Text that must be there, but may be empty.
    pub fn content(&self, name: &'static str) -> Result<&str, Error> {
        self.get(name).and_then(Value::as_str).ok_or_else(|| Error::argument(name, "must be given, as a string"))
    }

    /// An empty string counts as absent, since models fill in optional arguments that way.
    pub fn optional(&self, name: &'static str) -> Result<Option<&str>, Error> {
        match self.get(name) {
            None => Ok(None),
            Some(Value::String(text)) if text.contains('\0') => Err(Error::argument(name, "cannot hold a NUL")),
            Some(Value::String(text)) => Ok(Some(text.as_str()).filter(|text| !text.trim().is_empty())),
            Some(_) => Err(Error::argument(name, "must be a string")),
        }
    }

    pub fn required(&self, name: &'static str) -> Result<&str, Error> {
        self.optional(name)?.ok_or_else(|| Error::argument(name, "must be given, and not be empty"))
    }

    pub fn flag(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| *value == true || value == "true")
    }

    pub fn count(&self, name: &'static str) -> Result<Option<u32>, Error> {
        let Some(value) = self.get(name) else { return Ok(None) };
        let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| *number > 0.0);
        number.map(|number| Some(number.ceil() as u32)).ok_or_else(|| Error::argument(name, "must be a number above 0"))
    }

    /// A whole number that may be 0.
    pub fn whole(&self, name: &'static str) -> Result<Option<u32>, Error> {
        let Some(value) = self.get(name) else { return Ok(None) };
        let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        let number = number.filter(|number| *number >= 0.0 && number.fract() == 0.0);
        number
            .map(|number| Some(number as u32))
            .ok_or_else(|| Error::argument(name, "must be a whole number, 0 or more"))
    }

    pub fn texts(&self, name: &'static str) -> Result<Vec<&str>, Error> {
        let Some(value) = self.get(name) else { return Ok(Vec::new()) };
        let texts = value.as_array().and_then(|items| items.iter().map(Value::as_str).collect());
        texts.ok_or_else(|| Error::argument(name, "must be a list of strings"))
    }

    pub fn timeout(&self) -> Result<Option<Duration>, Error> {
        Ok(self.count("timeout")?.map(|seconds| Duration::from_secs(u64::from(seconds).min(MAX_SECONDS))))
    }

    pub fn sandbox_id(&self) -> Result<Option<&str>, Error> {
        match self.optional("sandboxID")?.map(str::trim) {
            Some(id) if !is_sandbox_id(id) || id.len() > 128 => Err(Error::argument(
                "sandboxID",
                "must be the lower-case letters and digits that an earlier result gave. Omit it to start a new sandbox",
            )),
            id => Ok(id),
        }
    }

    pub fn existing_sandbox_id(&self) -> Result<&str, Error> {
        self.sandbox_id()?
            .ok_or_else(|| Error::argument("sandboxID", "must name the sandbox that an earlier result gave"))
    }

    /// Aliases are folded, since E2B would refuse `py` and open a second kernel for `python3`.
    pub fn language(&self) -> Result<Option<String>, Error> {
        Ok(self.optional("language")?.map(naftiko_e2b_wire::language::canonical))
    }

    pub fn variables(&self) -> Result<StringMap, Error> {
        let refuse = |problem: String| Error::argument("envs", problem);
        let Some(given) = self.get("envs") else { return Ok(StringMap::new()) };
        let given = given.as_object().ok_or_else(|| refuse("must be an object of names and values".into()))?;
        let read = |(name, value): (&String, &Value)| {
            let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            match value {
                _ if !is_name => Err(refuse(format!("has the name {name:?}. Use letters, digits and underscores"))),
                Value::String(text) if !text.contains('\0') => Ok((name.clone(), text.clone())),
                Value::Number(_) | Value::Bool(_) => Ok((name.clone(), value.to_string())),
                _ => Err(refuse(format!("must give {name} a string without a NUL"))),
            }
        };
        given.iter().map(read).collect()
    }
}
