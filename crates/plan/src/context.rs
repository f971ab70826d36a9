//! What every pass over one file reads, and none changes.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use naftiko_spec::model::{Capability, Document};
use naftiko_spec::{Code, Span};

use crate::binds::BindFile;
use crate::definitions::Definitions;
use crate::report::{Deferred, non_empty_text};
use crate::symbols::Recorder;
use crate::{About, Line, Options};

pub struct Context<'a> {
    pub capability: &'a Capability,
    pub document: &'a Document,
    pub options: &'a Options<'a>,
    pub about: Arc<About>,
    /// The file's number in the catalogue's ids.
    pub file: usize,
    /// By where each `location` is written. A file is read at most once, and only if a value in it is needed.
    pub bind_files: HashMap<Span, OnceCell<Deferred<Rc<BindFile>>>>,
    pub definitions: Definitions,
    /// Present only when the language server asks for symbols.
    pub recorder: Option<RefCell<Recorder>>,
}

impl<'a> Context<'a> {
    pub fn new(file: usize, capability: &'a Capability, options: &'a Options<'a>) -> Self {
        let document = &capability.document;
        let info = document.info.as_ref();
        let about = About {
            file: capability.path.display().to_string().into(),
            label: info.and_then(|info| non_empty_text(&info.label)),
            description: info.and_then(|info| non_empty_text(&info.description)),
            version: info.and_then(|info| non_empty_text(&info.version)),
            language: capability.version,
            language_name: non_empty_text(&document.version).unwrap_or_default(),
        };
        let locations = document.all_binds().filter_map(|bind| bind.location.as_ref());
        let bind_files = locations.map(|location| (location.span, OnceCell::new())).collect();
        let definitions = Definitions::read(document);
        Context { capability, document, options, about: Arc::new(about), file, bind_files, definitions, recorder: None }
    }

    pub fn record(&self, note: impl FnOnce(&mut Recorder)) {
        if let Some(recorder) = &self.recorder {
            note(&mut recorder.borrow_mut());
        }
    }

    /// Why `namespace` is missing, if that is because its import failed.
    pub fn failed_import(&self, namespace: &str) -> Option<Code> {
        self.capability.failed_imports.iter().find(|(name, _)| **name == *namespace).map(|(_, code)| *code)
    }

    pub fn line(&self, span: Span) -> Line {
        let source = self.options.sources.get(span);
        let file = source.path.file_name().unwrap_or_default().to_string_lossy().into();
        Line { file, number: source.line_at(span.start as usize).0 }
    }
}
