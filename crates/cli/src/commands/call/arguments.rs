//! A tool's arguments as they are typed: `name=text`, `name:=json` and `name@file`.

use std::io::Read;
use std::path::Path;

use naftiko_engine::Arguments;
use naftiko_plan::Operation;
use naftiko_spec::{Expected, Files, MAX_FILE_BYTES, decode_text, suggest, to_text};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::load::Disk;

#[derive(Clone, Debug)]
pub struct Argument {
    name: String,
    value: Written,
}

#[derive(Clone, Debug)]
enum Written {
    Text(String),
    Json(Value),
    File(String),
}

impl std::str::FromStr for Argument {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let at = typed.find(['=', '@']).filter(|at| *at > 0).ok_or("write name=text, name:=json or name@file")?;
        let (name, rest) = (&typed[..at], &typed[at + 1..]);
        let (name, value) = match name.strip_suffix(':') {
            _ if typed[at..].starts_with('@') => (name, Written::File(rest.to_owned())),
            Some(name) => {
                let failed = |error| format!("it is not JSON ({error}); for text, write {name}=… with no colon");
                (name, Written::Json(serde_json::from_str(rest).map_err(failed)?))
            }
            None => (name, Written::Text(rest.to_owned())),
        };
        Ok(Argument { name: name.to_owned(), value })
    }
}

impl Argument {
    pub fn pair(&self) -> Result<(String, Value)> {
        let value = match &self.value {
            Written::Json(value) => value.clone(),
            Written::Text(text) => text.as_str().into(),
            Written::File(path) => read(path)?.into(),
        };
        Ok((self.name.clone(), value))
    }
}

pub fn collect(typed: &[Argument], operation: &Operation) -> Result<Arguments> {
    let mut arguments = Arguments::new();
    for argument @ Argument { name, .. } in typed {
        if !operation.inputs.iter().any(|input| *input.name == **name || *input.key == **name) {
            let help = match operation.inputs.as_slice() {
                [] => "it takes none".to_owned(),
                inputs => suggest(name, inputs.iter().map(|input| &*input.name)),
            };
            return Err(Error::Failed(format!("`{}` has no argument `{name}`: {help}", operation.name)));
        }
        if arguments.insert(name.clone(), argument.pair()?.1).is_some() {
            return Err(Error::Usage(format!("`{name}` is given twice; write a list as {name}:='[\"a\", \"b\"]'")));
        }
    }
    Ok(arguments)
}

pub fn read(path: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let read = match path {
        "-" => std::io::stdin().take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map(|_| bytes),
        _ => Disk::default().read(Path::new(path)),
    };
    let text = match read {
        Err(error) => Err(error.to_string()),
        Ok(bytes) if bytes.len() as u64 > MAX_FILE_BYTES => Err("it is over 16 MiB".to_owned()),
        Ok(bytes) => match to_text(&bytes, Expected::Unicode) {
            // Plain UTF-8 goes as it is, line endings included: it is the caller's data.
            Ok(text) if text.as_bytes() == bytes => Ok(text.into_owned()),
            _ => decode_text(bytes),
        },
    };
    Ok(text.map_err(|cause| format!("cannot read {path}: {cause}"))?)
}
