//! The open files, laid over those on disk.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use naftiko_plan::Symbols;
use naftiko_spec::model::Capability;
use naftiko_spec::{Diagnostics, Files, Loader, MAX_FILE_BYTES, Overlays, Sources, Span};
use url::Url;

use crate::Settings;
use crate::buffer::Buffer;
use crate::position::{Range, position_at};

pub struct Workspace<'a> {
    pub settings: Settings<'a>,
    /// By their [`identity`].
    pub buffers: BTreeMap<PathBuf, Buffer>,
}

/// The files of one load.
pub struct View<'a> {
    workspace: &'a Workspace<'a>,
    /// A text that stands in for an open file's.
    replaced: Option<(&'a Path, &'a str)>,
    /// The identity of each file that was asked for, found or not.
    asked: Mutex<HashSet<PathBuf>>,
    /// Those that loading asked for: the capability and its imports. The rest are scripts, schemas and the like.
    loaded: OnceLock<HashSet<PathBuf>>,
    pub sources: Sources,
}

/// The one name of a file that has several, as `lib/../a.yaml` is `a.yaml`. It need not have been saved yet.
pub fn identity(path: &Path) -> PathBuf {
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.to_owned())
}

/// A text with no file behind it, such as `untitled:1`, counts as a file in the working folder.
pub fn path_of(uri: &str) -> PathBuf {
    let file = Url::parse(uri).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
    file.unwrap_or_else(|| uri.replace(['/', '\\'], "_").into())
}

impl<'a> Workspace<'a> {
    pub fn view(&'a self, replaced: Option<(&'a Path, &'a str)>) -> View<'a> {
        View {
            workspace: self,
            replaced,
            asked: Mutex::default(),
            loaded: OnceLock::new(),
            sources: Sources::default(),
        }
    }

    /// An open file keeps the editor's own spelling of its address.
    pub fn uri(&self, file: &Path) -> Option<String> {
        let open = self.buffers.get(file).map(|buffer| buffer.uri.clone());
        open.or_else(|| Url::from_file_path(file).ok().map(String::from))
    }
}

impl View<'_> {
    pub fn load(&self, root: &Buffer, out: &mut Diagnostics) -> Option<Capability> {
        let strict = self.workspace.settings.strict;
        let loader = Loader { files: self, sources: &self.sources, overlays: &Overlays::default(), strict };
        let capability = loader.load(&root.path, out);
        self.loaded.get_or_init(|| self.asked());
        capability
    }

    pub fn compile(&self, capability: &Capability, out: &mut Diagnostics) {
        (self.workspace.settings.with_options)(&self.sources, self, &mut |options| {
            naftiko_plan::compile(std::slice::from_ref(capability), options, out);
        });
    }

    pub fn symbols(&self, capability: &Capability) -> Symbols {
        let mut symbols = Symbols::default();
        (self.workspace.settings.with_options)(&self.sources, self, &mut |options| {
            symbols = naftiko_plan::symbols(capability, options);
        });
        symbols
    }

    pub fn asked(&self) -> HashSet<PathBuf> {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn loaded(&self) -> HashSet<PathBuf> {
        self.loaded.get().cloned().unwrap_or_default()
    }

    /// The numbers that `file` has in spans. It is read once for each import from it.
    pub fn numbers_of(&self, file: &Path) -> Vec<u32> {
        let paths = (1..).map(|number| (number, self.sources.get(Span { file: number, ..Span::default() })));
        let read = paths.take_while(|(_, source)| !source.path.as_os_str().is_empty());
        read.filter(|(_, source)| identity(&source.path) == file).map(|(number, _)| number).collect()
    }

    /// The file of a span, and its range there as the editor counts.
    pub fn place(&self, span: Span) -> (PathBuf, Range) {
        let source = self.sources.get(span);
        let file = identity(&source.path);
        let position = |offset: u32| {
            let at = position_at(&source, offset as usize);
            self.workspace.buffers.get(&file).map_or(at, |buffer| buffer.to_editor(at))
        };
        let range = Range { start: position(span.start), end: position(span.end) };
        (file, range)
    }
}

impl Files for View<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = identity(path);
        self.asked.lock().unwrap_or_else(PoisonError::into_inner).insert(file.clone());
        if let Some((_, text)) = self.replaced.filter(|(replaced, _)| *replaced == file) {
            return Ok(text.into());
        }
        if let Some(buffer) = self.workspace.buffers.get(&file) {
            let text = if self.loaded.get().is_none() { &buffer.mended().text } else { &buffer.text };
            return Ok(text.clone().into());
        }
        // A pipe would never end, and our own standard input holds the editor's messages.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map(|_| bytes)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize()
            .ok()
            .or_else(|| Some(identity(path)).filter(|file| self.workspace.buffers.contains_key(file)))
    }
}
