//! From a path to a [`Capability`].

use std::collections::HashSet;
use std::path::Path;

use crate::model::{Capability, Document};
use crate::reader::{Read, Reader};
use crate::{
    Code, Diagnostics, Files, MAX_FILE_BYTES, Node, Overlays, Sources, Span, Version, closest, decode_text, imports,
    shorthand, strict, suggest, yaml,
};

pub(crate) const SECTIONS: [&str; 4] = ["consumes", "exposes", "aggregates", "binds"];

#[derive(Clone, Copy)]
pub struct Loader<'a> {
    pub files: &'a dyn Files,
    pub sources: &'a Sources,
    pub overlays: &'a Overlays,
    /// Whether to report what the official schema forbids.
    pub strict: bool,
}

impl Loader<'_> {
    /// Reads one file. Whatever is wrong goes to `out`, and as much as can be used comes back.
    pub fn load(&self, path: &Path, out: &mut Diagnostics) -> Option<Capability> {
        let mut root = self.read_tree(path, None, out)?;
        check_is_capability(&root, out)?;
        let version = read_version(&root, self.strict, out);
        let mut reader = Reader::new(out, version, self.strict);
        let failed_imports = imports::resolve(self, path, &mut root, &mut reader);
        let moved_base_uris = self.overlays.apply(path, &mut root, self.sources);
        if version >= Version::Beta6 {
            reader.surroundings.operations = shorthand::operation_names(&mut root);
        }
        each_section(&mut root, "definitions", |_| reader.surroundings.has_shared_schemas = true);
        let first = reader.out.0.len();
        let document = Document::read(&root, &mut reader)?;
        // A mistake in a definition is met once by each of its users.
        let (mut found, mut seen) = (reader.out.0.split_off(first), HashSet::new());
        found.retain(|it| seen.insert((it.code, it.span, it.message.clone())));
        reader.out.0.extend(found);
        if self.strict {
            strict::check_document(&document, &mut reader);
        }
        Some(Capability { path: path.to_owned(), version, document, failed_imports, moved_base_uris })
    }

    /// Parses a YAML file. A failure to read it is reported at `named_at`, or else at its own start.
    pub fn read_tree(&self, path: &Path, named_at: Option<Span>, out: &mut Diagnostics) -> Option<Node> {
        let text = match self.files.read(path) {
            Err(error) => Err((Code::UnreadableFile, error.to_string(), "check the path and its permissions")),
            Ok(bytes) if bytes.len() as u64 > MAX_FILE_BYTES => {
                Err((Code::TooLarge, "it is over 16 MiB".to_owned(), "split it into several files"))
            }
            Ok(bytes) => decode_text(bytes).map_err(|cause| (Code::UnreadableFile, cause, "save it as UTF-8")),
        };
        match text {
            Ok(text) => {
                let (source, origin) = self.sources.add(path, text);
                let before = out.0.len();
                // After a duplicate key the meaning is unclear, so nothing of the file is used.
                yaml::parse(&source.text, origin, out).filter(|_| out.0.len() == before)
            }
            Err((code, cause, help)) => {
                let span = named_at.unwrap_or_else(|| self.sources.add(path, String::new()).1);
                out.report(code, span, format!("cannot read {}: {cause}", path.display()), help);
                None
            }
        }
    }
}

fn check_is_capability(root: &Node, out: &mut Diagnostics) -> Option<()> {
    let holder = root.get("capability").unwrap_or(root);
    let is_library = root.get("capability").is_none() && root.get("ikanos").or(root.get("naftiko")).is_some();
    let has = |section: &str| holder.get(section).or(root.get(section)).is_some();
    if has("consumes") || has("exposes") || has("aggregates") || (is_library && has("binds")) {
        return Some(());
    }
    let keys = root.entries().iter().chain(holder.entries()).map(|entry| &entry.key);
    let slip = keys
        .filter(|key| ***key != *"capability")
        .find_map(|key| Some((key, closest(key, ["capability", "consumes", "exposes"])?)));
    let (span, help) = match slip {
        Some((key, meant)) if **key != *"capabilities" => (key.span, format!("did you mean `{meant}`?")),
        _ if root.is_null() => {
            (root.span, "the file is empty; `naftiko-rs new NAME` writes one to start from".to_owned())
        }
        _ if root.get("openapi").or(root.get("swagger")).is_some() => {
            (root.span, "this is an OpenAPI document: convert it with `naftiko-rs import openapi`".to_owned())
        }
        _ => (root.span, "a capability lists them under `capability:`; `naftiko-rs new NAME` writes one".to_owned()),
    };
    out.report(
        Code::NotACapability,
        span,
        "this is not a Naftiko capability: it has no `consumes` and no `exposes`",
        help,
    );
    None
}

fn read_version(root: &Node, strict: bool, out: &mut Diagnostics) -> Version {
    let assumed = if root.get("ikanos").is_some() { Version::Beta4 } else { Version::Alpha2 };
    let Some(written) = root.text_at("naftiko").or_else(|| root.text_at("ikanos")) else {
        out.report(
            Code::UnknownVersion,
            root.span,
            "the file names no language version",
            "add `naftiko: 1.0.0-alpha2`",
        );
        return assumed;
    };
    Version::parse(&written).unwrap_or_else(|| {
        let code = if strict { Code::NotOfficial } else { Code::UnknownVersion };
        let help = suggest(&written, Version::NAMES.iter().map(|(name, _)| *name));
        out.report(code, written.span, format!("unknown language version `{written}`"), help);
        let beta = written.strip_prefix("1.0.0-beta").and_then(|number| number.parse::<u32>().ok());
        if beta.is_some_and(|number| number > 11) { Version::Beta11 } else { assumed }
    })
}

/// Calls `visit` on a section, wherever in the file it stands.
pub(crate) fn each_section(root: &mut Node, section: &str, mut visit: impl FnMut(&mut Node)) {
    root.get_mut(section).into_iter().for_each(&mut visit);
    root.get_mut("capability").and_then(|capability| capability.get_mut(section)).into_iter().for_each(&mut visit);
}
