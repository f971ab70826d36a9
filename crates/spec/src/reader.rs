//! The state of reading one file into the model.

use serde_json::{Map, Value};

use crate::key::{Key, key};
use crate::shorthand::Surroundings;
use crate::{Code, Diagnostics, Node, Span};

/// The versions at which the official language changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    Alpha1,
    #[default]
    Alpha2,
    Alpha3,
    Beta1,
    Beta4,
    /// Beta6 to beta9.
    Beta6,
    Beta10,
    Beta11,
}

impl Version {
    pub const NAMES: &[(&str, Version)] = &[
        ("1.0.0-alpha1", Version::Alpha1),
        ("1.0.0-alpha2", Version::Alpha2),
        ("1.0.0-alpha3", Version::Alpha3),
        ("1.0.0-alpha4", Version::Alpha3),
        ("1.0.0-beta1", Version::Beta1),
        ("1.0.0-beta2", Version::Beta1),
        ("1.0.0-beta3", Version::Beta1),
        ("1.0.0-beta4", Version::Beta4),
        ("1.0.0-beta5", Version::Beta4),
        ("1.0.0-beta6", Version::Beta6),
        ("1.0.0-beta7", Version::Beta6),
        ("1.0.0-beta8", Version::Beta6),
        ("1.0.0-beta9", Version::Beta6),
        ("1.0.0-beta10", Version::Beta10),
        ("1.0.0-beta11", Version::Beta11),
    ];

    pub fn parse(name: &str) -> Option<Version> {
        Version::NAMES.iter().find(|(known, _)| *known == name).map(|(_, version)| *version)
    }
}

/// The named schemas that records refer to.
pub type Definitions = Map<String, Value>;

/// A part of the model. One type both reads and describes itself, so the JSON Schema cannot drift from it.
pub trait Read: Sized {
    fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self>;
    fn schema(key: &Key, definitions: &mut Definitions) -> Value;
}

pub struct Reader<'a> {
    pub out: &'a mut Diagnostics,
    pub version: Version,
    pub strict: bool,
    /// The key whose value is being read.
    pub key: &'static Key,
    pub role: &'static str,
    /// The first error inside the entry being read, which makes that entry unusable.
    pub fault: Option<Code>,
    /// The versions that imported files declare, by their number in a [`Span`].
    pub imported_versions: Vec<(u32, Version)>,
    pub surroundings: Surroundings,
}

impl<'a> Reader<'a> {
    pub fn new(out: &'a mut Diagnostics, version: Version, strict: bool) -> Self {
        const ROOT: &Key = &key("the file");
        Reader {
            out,
            version,
            strict,
            key: ROOT,
            role: "",
            fault: None,
            imported_versions: Vec::new(),
            surroundings: Surroundings::default(),
        }
    }

    /// An imported entry means what it does in its own file.
    pub fn version_at(&self, span: Span) -> Version {
        self.imported_versions.iter().find(|(file, _)| *file == span.file).map_or(self.version, |(_, version)| *version)
    }

    pub fn fail<T>(&mut self, code: Code, span: Span, message: String, help: impl Into<String>) -> Option<T> {
        self.fault.get_or_insert(self.out.report(code, span, message, help));
        None
    }

    pub fn wrong_type<T>(&mut self, node: &Node, expected: &str, example: &str) -> Option<T> {
        let message = format!("`{}` takes {expected}, but this is {}", self.key.name_in(self.version), node.describe());
        self.fail(Code::WrongType, node.span, message, format!("write {example}"))
    }

    /// Reports, under `--strict`, something that we run and the official schema forbids.
    pub fn unofficial(&mut self, span: Span, message: impl FnOnce() -> String) {
        if self.strict {
            let help = "naftiko-rs runs this; change it only if the file must also pass the official schema";
            self.out.report(Code::NotOfficial, span, message(), help);
        }
    }
}
