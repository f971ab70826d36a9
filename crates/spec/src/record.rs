//! Mappings with known keys, and words from a known list.

use crate::key::Key;
use crate::reader::{Read, Reader};
use crate::{Code, Entry, Node, Version, closest, loose, strict, suggest, unsupported};

pub struct Shape {
    pub name: &'static str,
    pub noun: &'static str,
    pub keys: &'static [Key],
    /// Whether a mistake inside leaves what is around it usable.
    pub stands_alone: bool,
    /// The values of its `type` that select keys. The first is the default.
    pub types: &'static [&'static str],
}

/// Hands out a mapping's values in the order of its [`Shape`]'s keys.
pub struct Fields<'n> {
    slots: std::iter::Zip<std::slice::Iter<'static, Key>, std::vec::IntoIter<Option<&'n Entry>>>,
    outer_fault: Option<Code>,
    stands_alone: bool,
}

impl<'n> Fields<'n> {
    pub fn open(shape: &'static Shape, node: &'n Node, reader: &mut Reader<'_>) -> Option<Self> {
        let outer_fault = reader.fault.take();
        let mut slots = vec![None; shape.keys.len()];
        if !node.is_map() {
            let message = format!("expected {} here, but this is {}", shape.noun, node.describe());
            reader.fail::<()>(Code::WrongType, node.span, message, "write a mapping of `key: value` lines");
            reader.fault = outer_fault.or(reader.fault.filter(|_| !shape.stands_alone));
            return None;
        }
        match record_type(shape, node) {
            Some(record_type) => fill(shape, record_type, node, &mut slots, reader),
            // What the keys of an unknown type mean is unknown too, so the one report is about `type`.
            None => {
                for (key, slot) in shape.keys.iter().zip(&mut slots) {
                    let telling = ["type", "namespace", "name"].contains(&key.name);
                    *slot = node.entries().iter().find(|entry| telling && key.is_named(&entry.key));
                }
            }
        }
        Some(Fields { slots: shape.keys.iter().zip(slots), outer_fault, stands_alone: shape.stands_alone })
    }

    pub fn next<T: Read + Default>(&mut self, reader: &mut Reader<'_>) -> T {
        let Some((key, Some(entry))) = self.slots.next() else { return T::default() };
        let outer = (reader.key, reader.role);
        (reader.key, reader.role) = (key, key.role.unwrap_or(reader.role));
        let value = T::read(&entry.value, reader);
        (reader.key, reader.role) = outer;
        value.unwrap_or_default()
    }

    pub fn close(self, reader: &mut Reader<'_>) -> Option<Code> {
        let fault = reader.fault;
        reader.fault = self.outer_fault.or(fault.filter(|_| !self.stands_alone));
        fault
    }
}

fn record_type(shape: &Shape, node: &Node) -> Option<&'static str> {
    let Some(default) = shape.types.first() else { return Some("") };
    let Some(written) = node.text_at("type") else {
        return Some(if shape.keys.iter().any(|key| key.name == "type" && key.required) { "" } else { default });
    };
    shape.types.iter().copied().find(|name| same_word(name, &written))
}

pub fn same_word(known: &str, written: &str) -> bool {
    known == written || loose(known) == loose(written)
}

fn fill<'n>(shape: &Shape, kind: &str, node: &'n Node, slots: &mut [Option<&'n Entry>], reader: &mut Reader<'_>) {
    // Without a `type` any key may belong, and only the missing `type` is worth a report.
    let untyped = kind.is_empty() && !shape.types.is_empty();
    let mut unknown = Vec::new();
    for entry in node.entries() {
        // Before `title` was a name of `label`, a file could have both.
        if *entry.key == *"title"
            && node.get("label").or(node.get("display")).is_some()
            && reader.version_at(entry.key.span) < Version::Beta11
        {
            unknown.push(entry);
            continue;
        }
        let mut places = shape.keys.iter().zip(slots.iter_mut());
        match places.find(|(key, _)| key.is_named(&entry.key) && key.applies_to(kind)) {
            Some((key, slot)) => {
                strict::check_entry(key, kind, entry, reader);
                if entry.value.is_null() && key.name == "authentication" {
                    let help = "give it a `type` and a credential, or remove the key";
                    reader.fail::<()>(Code::BadGuard, entry.key.span, "`authentication` is empty".to_owned(), help);
                } else if entry.value.is_null() && key.name == "authorization" {
                    let help = "give it `scopes` or `claims`, or remove the key";
                    reader.fail::<()>(Code::BadGuard, entry.key.span, "`authorization` is empty".to_owned(), help);
                } else if entry.value.is_null() && matches!(key.name, "onlyIf" | "successCriteria") {
                    let help = "write a condition, in quotes if it starts with `!`";
                    reader.fail::<()>(Code::InvalidValue, entry.key.span, format!("`{}` is empty", key.name), help);
                } else if entry.value.is_null() && matches!(key.name, "confirm" | "trust") {
                    let help = "give it a value, or remove the key";
                    reader.fail::<()>(Code::InvalidValue, entry.key.span, format!("`{}` is empty", key.name), help);
                } else if slot.is_some() {
                    let first = slot.map_or(key.name, |first| &first.key);
                    let message = format!("`{first}` and `{}` are one key", entry.key);
                    reader.fail::<()>(Code::DuplicateKey, entry.key.span, message, "keep one of them");
                } else if !entry.value.is_null() {
                    *slot = Some(entry);
                }
            }
            None if !untyped => unknown.push(entry),
            None => {}
        }
    }
    let absent = || shape.keys.iter().zip(slots.iter()).filter(|(key, slot)| slot.is_none() && key.applies_to(kind));
    for (key, _) in absent() {
        let name = key.name_in(reader.version);
        if !key.required {
            strict::check_absent(key, kind, shape.noun, node.span, reader);
        } else if let Some(at) = unknown.iter().position(|entry| closest(&entry.key, [name]).is_some()) {
            let slip = &unknown.remove(at).key;
            let message = format!("{} needs `{name}`, and has the unknown key `{slip}`", shape.noun);
            reader.fail::<()>(Code::MissingKey, slip.span, message, format!("did you mean `{name}`?"));
        } else {
            reader.fail::<()>(
                Code::MissingKey,
                node.span,
                format!("{} needs `{name}`", shape.noun),
                format!("add `{name}:`"),
            );
        }
    }
    for entry in unknown {
        // An overlay's key comes from another file, and may be meant to replace one that is there.
        let (version, is_overlaid) = (reader.version, entry.key.span.file != node.span.file);
        let present = shape.keys.iter().filter(|key| is_overlaid && key.applies_to(kind));
        report_unknown(
            shape,
            entry,
            absent().map(|(key, _)| key).chain(present).map(|key| key.name_in(version)),
            reader,
        );
    }
}

/// Keys by which an author means to hold something back, without case or punctuation. To ignore one would run it always.
const RESTRICTIONS: &[&str] = &[
    "when",
    "if",
    "unless",
    "onlyif",
    "onlywhen",
    "runif",
    "skipif",
    "condition",
    "conditions",
    "precondition",
    "scope",
    "scopes",
    "requiredscopes",
    "role",
    "roles",
    "requiredroles",
    "allowedroles",
    "permission",
    "permissions",
    "confirm",
    "requireapproval",
    "requiresapproval",
];

fn is_restriction(Entry { key, value, .. }: &Entry) -> bool {
    match &*loose(key) {
        "enabled" => value.to_json() != true,
        "disabled" | "skip" => value.to_json() != false,
        key => RESTRICTIONS.contains(&key),
    }
}

impl Shape {
    /// Whether it is something that runs or is served, as against prose or a setting.
    fn can_be_restricted(&self) -> bool {
        matches!(self.name, "Step" | "Action" | "Adapter" | "RestResource" | "Forward" | "Prompt" | "Skill")
    }
}

fn report_unknown<'k>(shape: &Shape, entry: &Entry, known: impl Iterator<Item = &'k str>, reader: &mut Reader<'_>) {
    if unsupported::report_key(shape.name, &entry.key, reader) {
        return;
    }
    let key = &entry.key;
    let message = format!("unknown key `{key}` in {}", shape.noun);
    let means_a_guard = closest(key, ["authentication", "authorization", "auth", "authn", "security"]).is_some();
    if means_a_guard && shape.name != "Info" && !key.starts_with("x-") {
        let has = |name| shape.keys.iter().any(|key| key.name == name);
        let means_a_rule = closest(key, ["authentication", "authorization"]) == Some("authorization");
        let help = match has("authentication") {
            _ if **key == *"authorization" => "it belongs on an MCP, REST or skill adapter, or on what that serves",
            _ if means_a_rule && has("authorization") => "did you mean `authorization`? Until then this is left out",
            true => "did you mean `authentication`? Nothing is served unguarded by mistake",
            false => "`authentication` belongs directly on an entry of `exposes` or `consumes`",
        };
        reader.fail::<()>(Code::BadGuard, key.span, message, help);
    } else if shape.keys.iter().any(|key| key.name == "confirm") && strsim::osa_distance(key, "confirm") == 1 {
        reader.fail::<()>(
            Code::UnknownCondition,
            key.span,
            message,
            "did you mean `confirm`? Until then this is left out",
        );
    } else if shape.can_be_restricted() && is_restriction(entry) && !key.starts_with("x-") {
        let message = format!("{message}: it reads like a condition or a permission, and nothing would enforce it");
        let help = match closest(key, known) {
            Some(meant) => format!("did you mean `{meant}`? Until then this is left out"),
            None => format!("remove it, or name it `x-{key}` if it is only a note; until then this is left out"),
        };
        reader.fail::<()>(Code::UnknownCondition, key.span, message, help);
    } else if reader.strict {
        reader.out.report(Code::NotOfficial, key.span, message, suggest(key, known));
    } else if **key == *"confirm" {
        let help = "nobody is asked for it here; write it directly on a tool, a route or a resource";
        reader.out.report(Code::UnknownKey, key.span, message, help);
    } else if !key.starts_with("x-") && **key != *"$schema" {
        reader.out.report(Code::UnknownKey, key.span, message, suggest(key, known));
    }
}

/// Reads a record from its keys as they stand.
pub type Plain<T> = fn(&Node, &mut Reader<'_>) -> Option<T>;

/// Declares a struct, how it is read and its JSON Schema. Field comments become the schema's descriptions.
/// `around` names a function that writes out the record's short forms, and then has it read.
macro_rules! record {
    ($(#[doc = $about:literal])+ $name:ident($noun:literal $(, alone = $alone:literal)? $(, types = $types:expr)? $(, around = $around:path)?) {
        $($(#[doc = $doc:literal])+ $field:ident: $type:ty = $key:expr,)*
    }) => {
        $(#[doc = $about])+
        #[derive(Clone, Debug, Default)]
        pub struct $name {
            $($(#[doc = $doc])+ pub $field: $type,)*
            pub span: $crate::Span,
            /// The first error found while reading it. It has been reported already.
            pub fault: Option<$crate::Code>,
            /// The version of the file that it stands in.
            pub written_in: $crate::Version,
        }

        impl $name {
            const SHAPE: &$crate::record::Shape = &$crate::record::Shape {
                name: stringify!($name),
                noun: $noun,
                keys: &[$($key),*],
                stands_alone: false $(| $alone)?,
                types: { let [.., last] = [&[] as &[&str] $(, $types)?]; last },
            };
        }

        impl $crate::reader::Read for $name {
            fn read(node: &$crate::Node, reader: &mut $crate::reader::Reader<'_>) -> Option<Self> {
                let plain: $crate::record::Plain<Self> = |node, reader| {
                    let mut fields = $crate::record::Fields::open(Self::SHAPE, node, reader)?;
                    let (span, written_in) = (node.span, reader.version_at(node.span));
                    Some(Self { $($field: fields.next(reader),)* span, written_in, fault: fields.close(reader) })
                };
                $(let plain = |node, reader| $around(node, reader, plain);)?
                plain(node, reader)
            }

            fn schema(_: &$crate::key::Key, definitions: &mut $crate::reader::Definitions) -> serde_json::Value {
                let fields: &[$crate::schema::FieldSchema] =
                    &[$((concat!($($doc),+), <$type as $crate::reader::Read>::schema)),*];
                $crate::schema::define(Self::SHAPE, concat!($($about),+), fields, definitions)
            }
        }
    };
}

/// Declares an enum that is read from one of several words, in any case.
macro_rules! choice {
    ($(#[$attribute:meta])* $name:ident $(else $code:ident)? { $($variant:ident = $word:literal $(| $other:literal)*,)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($variant,)* }

        impl $name {
            pub const WORDS: &[&str] = &[$($word $(, $other)*),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }

        impl $crate::reader::Read for $name {
            fn read(node: &$crate::Node, reader: &mut $crate::reader::Reader<'_>) -> Option<Self> {
                let words = [$(($word, Self::$variant) $(, ($other, Self::$variant))*),*];
                let code = None$(.or(Some($crate::Code::$code)))?.unwrap_or($crate::Code::InvalidValue);
                let index = $crate::record::read_word(Self::WORDS, code, node, reader)?;
                words.get(index).map(|(_, variant)| *variant)
            }

            fn schema(_: &$crate::key::Key, _: &mut $crate::reader::Definitions) -> serde_json::Value {
                $crate::schema::words(Self::WORDS)
            }
        }
    };
}

pub(crate) use {choice, record};

pub fn read_word(words: &[&str], code: Code, node: &Node, reader: &mut Reader<'_>) -> Option<usize> {
    // Generators write OpenAPI's `[string, "null"]`, and types of their own. Neither makes a request wrong.
    let is_value_type = code == Code::UnknownType;
    let nullable = node.items().iter().filter_map(Node::text).filter(|word| is_value_type && **word != *"null");
    let written = match nullable.collect::<Vec<_>>().as_slice() {
        [] => node.text(),
        several => {
            reader.unofficial(node.span, || "the official schema wants one `type`".to_owned());
            Some(several.first().filter(|_| several.len() == 1)?.clone())
        }
    };
    let Some(written) = written else { return reader.wrong_type(node, "one word", &words.join(" or ")) };
    if let Some(index) = words.iter().position(|word| **word == *written) {
        return Some(index);
    }
    let Some(index) = words.iter().position(|word| same_word(word, &written)) else {
        if is_value_type && closest(&written, words.iter().copied()).is_none() {
            let message = format!("unknown type `{written}`, so any value is accepted");
            reader.out.report(code, node.span, message, "use string, number, integer, boolean, array or object");
            return None;
        }
        if let Some((message, help)) = unsupported::kind(reader.role, &written).filter(|_| code == Code::Unsupported) {
            return reader.fail(code, node.span, message, help);
        }
        let code = if is_value_type { Code::InvalidValue } else { code };
        let message = match code {
            Code::Unsupported => format!("unknown {} type `{written}`", noun_of(reader.role)),
            _ => format!("`{}` cannot be `{written}`", reader.key.name),
        };
        return reader.fail(code, node.span, message, suggest(&written, words.iter().copied()));
    };
    reader.unofficial(node.span, || format!("the official schema spells `{written}` differently"));
    Some(index)
}

fn noun_of(role: &str) -> &str {
    match role {
        "exposes" => "adapter",
        "consumes" => "upstream",
        other => other,
    }
}
