//! Reads a document and the files that it refers to into one tree, in which every `$ref` is local.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use naftiko_spec::{Files, decode_text, yaml};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

/// The most that one file of a document may hold.
pub const MAX_DOCUMENT_BYTES: u64 = 128 << 20;
/// Where the other files are kept in the root.
const BUNDLE: &str = "x-referenced-files";

pub struct Bundle {
    pub root: Value,
    /// The root's own path comes first.
    paths: IndexSet<PathBuf>,
    /// Why a file could not be read, by its number.
    failures: HashMap<usize, String>,
    /// The pointer that each `$id` and `$anchor` stands for.
    identified: HashMap<String, String>,
    /// The pointer of the latest schema with `$recursiveAnchor`.
    recursive_anchor: String,
    /// Keys that a file has twice.
    pub repeated_keys: Vec<(PathBuf, String)>,
}

impl Bundle {
    /// Reads the root alone.
    pub fn open(path: &Path, files: &dyn Files) -> Result<Self, String> {
        let mut bundle = Bundle {
            root: Value::Null,
            paths: IndexSet::from([files.real_path(path).unwrap_or_else(|| path.to_owned())]),
            failures: HashMap::new(),
            identified: HashMap::new(),
            recursive_anchor: String::new(),
            repeated_keys: Vec::new(),
        };
        bundle.root = bundle.parse(path, files)?;
        Ok(bundle)
    }

    /// Reads every file that the root leads to.
    pub fn gather(&mut self, files: &dyn Files) {
        let mut root = self.root.take();
        self.localise(&mut root, 0, &mut String::new(), files);
        let mut others = vec![Value::Null];
        while let Some(path) = self.paths.get_index(others.len()).cloned() {
            let number = others.len();
            let mut file = self.parse(&path, files).unwrap_or_else(|cause| {
                self.failures.insert(number, cause);
                Value::Null
            });
            self.localise(&mut file, number, &mut format!("/{BUNDLE}/{number}"), files);
            others.push(file);
        }
        root[BUNDLE] = others.into();
        self.root = root;
    }

    pub fn target(&self, reference: &str) -> Result<&Value, String> {
        let (file, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let at = |pointer: &str| self.root.pointer(pointer).filter(|value| !value.is_null());
        let found = match self.identified.get(reference) {
            Some(pointer) => at(pointer),
            None if file.is_empty() => at(&fragment),
            None => match self.identified.get(file) {
                Some(pointer) => at(&format!("{pointer}{fragment}")),
                None => return Err(format!("`{reference}` is not a local file that can be read")),
            },
        };
        found.ok_or_else(|| match self.file_of(reference) {
            None => format!("`{reference}` points at nothing"),
            Some((number, name, rest)) => match self.failures.get(&number) {
                Some(cause) => format!("`{name}` cannot be read: {cause}"),
                None => format!("`{name}#{rest}` points at nothing"),
            },
        })
    }

    /// The last word of a reference, or else the name of its file.
    pub fn name_of(&self, reference: &str) -> String {
        let last = match self.file_of(reference) {
            Some((_, name, "")) => name.rsplit_once('.').map_or(name, |(stem, _)| stem),
            _ => reference.rsplit(['/', '#']).next().unwrap_or_default(),
        };
        percent_decode_str(last).decode_utf8_lossy().replace("~1", "/").replace("~0", "~")
    }

    /// The number and name of the other file that a reference leads into, and its pointer there.
    fn file_of<'r>(&self, reference: &'r str) -> Option<(usize, &str, &'r str)> {
        let rest = reference.strip_prefix("#/")?.strip_prefix(BUNDLE)?.strip_prefix('/')?;
        let (number, pointer) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let number = number.parse().ok()?;
        Some((number, self.paths.get_index(number)?.file_name()?.to_str()?, pointer))
    }

    fn parse(&mut self, path: &Path, files: &dyn Files) -> Result<Value, String> {
        let bytes = files.read(path).map_err(|error| error.to_string())?;
        if bytes.len() as u64 > MAX_DOCUMENT_BYTES {
            return Err("it is larger than 128 MiB; split it into files joined by `$ref`".to_owned());
        }
        let text = decode_text(bytes)?;
        // Long descriptions are often kept in files of their own.
        if self.paths.len() > 1 && path.extension().is_some_and(|ending| ending == "md" || ending == "markdown") {
            return Ok(text.into());
        }
        serde_json::from_str(&text).or_else(|_| {
            let (value, repeated) = yaml::to_json_leniently(&text)?;
            self.repeated_keys.extend(repeated.into_iter().map(|key| (path.to_owned(), key)));
            Ok(value)
        })
    }

    /// Points each reference of file number `own` into the root. `pointer` leads from the root to `value`.
    fn localise(&mut self, value: &mut Value, own: usize, pointer: &mut String, files: &dyn Files) {
        let length = pointer.len();
        match value {
            Value::Object(members) => {
                // These mean more than `$ref` only where one schema is laid over another, which APIs do not do.
                if members.get("$dynamicRef").is_some_and(Value::is_string) {
                    let target = members.shift_remove("$dynamicRef");
                    members.extend(target.map(|target| ("$ref".to_owned(), target)));
                }
                if members.get("$recursiveAnchor").is_some_and(|flag| flag == true) {
                    self.recursive_anchor.clone_from(pointer);
                }
                let is_anchored = !self.recursive_anchor.is_empty() && pointer.starts_with(&self.recursive_anchor);
                if is_anchored && members.get("$recursiveRef").is_some_and(|target| target == "#") {
                    *members = Map::from_iter([("$ref".to_owned(), format!("#{}", self.recursive_anchor).into())]);
                    return;
                }
                for (key, member) in members {
                    match (key.as_str(), member) {
                        ("$ref", Value::String(reference)) => self.repoint(reference, own, files),
                        ("$id", Value::String(id)) => _ = self.identified.insert(id.clone(), pointer.clone()),
                        ("$anchor" | "$dynamicAnchor", Value::String(anchor)) => {
                            self.identified.insert(local(own, anchor), pointer.clone());
                        }
                        // A discriminator's values are references too, unless they are bare names.
                        ("mapping", Value::Object(targets)) if pointer.ends_with("/discriminator") => {
                            for target in targets.values_mut() {
                                if let Value::String(reference) = target {
                                    self.repoint(reference, own, files);
                                }
                            }
                        }
                        (_, member @ (Value::Object(_) | Value::Array(_))) => {
                            pointer.push('/');
                            pointer.push_str(&key.replace('~', "~0").replace('/', "~1"));
                            self.localise(member, own, pointer, files);
                            pointer.truncate(length);
                        }
                        _ => {}
                    }
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate().filter(|(_, it)| it.is_object() || it.is_array()) {
                    pointer.push_str(&format!("/{index}"));
                    self.localise(item, own, pointer, files);
                    pointer.truncate(length);
                }
            }
            _ => {}
        }
    }

    fn repoint(&mut self, reference: &mut String, own: usize, files: &dyn Files) {
        let (file, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        if file.is_empty() {
            *reference = local(own, fragment);
        } else if !file.contains(':') && !file.starts_with(['/', '\\']) {
            let name = percent_decode_str(file).decode_utf8_lossy().replace('\\', "/");
            if let Some(path) = files.real_path(&self.paths[own].with_file_name(name)).filter(|path| path.is_file()) {
                *reference = local(self.paths.insert_full(path).0, fragment);
            }
        }
    }
}

fn local(file: usize, fragment: &str) -> String {
    match file {
        0 => format!("#{fragment}"),
        _ if fragment.is_empty() || fragment.starts_with('/') => format!("#/{BUNDLE}/{file}{fragment}"),
        _ => format!("#/{BUNDLE}/{file}/{fragment}"),
    }
}
