//! Compiles capabilities without the command line.

use std::path::{Path, PathBuf};
use std::{fs, io};

use naftiko_plan::{Catalogue, OfferedOperation, Options, Parameter, Purpose, Secrets, Signature};
use naftiko_spec::{Diagnostics, Files, Loader, Overlays, Sources};
use serde_json::json;

/// Texts by name, and then the disk.
struct Texts<'t>(&'t [(&'t str, &'t str)]);

impl Files for Texts<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0
            .iter()
            .find(|(name, _)| path == Path::new(name))
            .map_or_else(|| fs::read(path), |(_, text)| Ok(text.as_bytes().into()))
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.0.iter().any(|(name, _)| path == Path::new(name)).then(|| path.into()).or_else(|| path.canonicalize().ok())
    }
}

/// Compiles the files together. Every variable has the value `secret`.
pub fn compile(files: &[(&str, &str)], secret: &str) -> (Catalogue, Secrets, Diagnostics) {
    let (sources, texts, mut found) = (Sources::default(), Texts(files), Diagnostics::default());
    let loader = Loader { files: &texts, sources: &sources, overlays: &Overlays::default(), strict: false };
    let capabilities: Vec<_> =
        files.iter().map(|(name, _)| loader.load(Path::new(name), &mut found).unwrap()).collect();
    let options = Options {
        sources: &sources,
        files: &texts,
        environment: &|_| Some(secret.to_owned()),
        purpose: Purpose::Run,
        offered: &|upstream| offered(&upstream.namespace),
        protocols: &[],
        stand_in: &|_| None,
        check_format: &|_| Ok(()),
        check_javascript: &|_, _| Ok(()),
        filter: Default::default(),
        fence: Default::default(),
        expose: Vec::new(),
        control_port: None,
        built_in: None,
        moved_ports: Vec::new(),
        confirms_destructive: false,
        stdio: false,
        strict: false,
    };
    let (catalogue, secrets) = naftiko_plan::compile(&capabilities, &options, &mut found);
    (catalogue, secrets, found)
}

/// What a connector might discover: each upstream has one table, named after it.
fn offered(namespace: &str) -> Vec<OfferedOperation> {
    let operation = |name: &str, writes| OfferedOperation {
        resource: namespace.into(),
        name: name.into(),
        signature: Signature {
            parameters: vec![Parameter::from_schema("id", json!({"type": "integer"}), true)],
            writes,
            output: Some(json!({"type": "object"})),
            ..Signature::default()
        },
    };
    vec![operation("read", false), operation("write", true)]
}
