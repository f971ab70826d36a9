//! The state of compiling one file.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use naftiko_spec::model::Capability;
use naftiko_spec::{Code, Diagnostic, Diagnostics, Span, Text};
use naftiko_template::Secret;

use crate::consumes::{Callee, Host, Index};
use crate::exposes::Exposed;
use crate::flow::Function;
use crate::{About, LeftOut, Options, Purpose, Scripting, Variable, lint};

/// The error is the code of a diagnostic that has been reported.
pub type Checked<T> = Result<T, Code>;

pub struct CompiledFile {
    pub adapters: Vec<Exposed>,
    pub left_out: Vec<LeftOut>,
    pub secrets: Vec<Secret>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Things that are compiled on first use, by where they are written, with what was reported on the way.
pub type Cache<T> = HashMap<(Span, Arc<str>), (Checked<Rc<T>>, Vec<Diagnostic>)>;

pub struct Compiler<'a> {
    pub capability: &'a Capability,
    pub options: &'a Options<'a>,
    pub about: Arc<About>,
    pub out: Diagnostics,
    pub index: Index<'a>,
    pub scripting: Arc<Scripting>,
    pub secrets: Vec<Secret>,
    /// Every use of a bind so far, in order.
    pub variables: Vec<Variable>,
    pub left_out: Vec<LeftOut>,
    /// The steps of the action in hand whose reply is XML.
    pub xml_steps: Vec<Arc<str>>,
    pub hosts: Cache<Host>,
    pub callees: Cache<Callee>,
    pub functions: Cache<Function>,
    pub bind_files: Cache<serde_json::Value>,
}

pub fn compile_file(capability: &Capability, options: &Options<'_>) -> CompiledFile {
    let document = &capability.document;
    let info = document.info.as_ref();
    let about = About {
        file: capability.path.display().to_string().into(),
        label: info.and_then(|info| shared(&info.label)),
        description: info.and_then(|info| shared(&info.description)),
        version: info.and_then(|info| shared(&info.version)),
        language: capability.version,
        language_name: shared(&document.version).unwrap_or_default(),
    };
    let mut compiler = Compiler {
        capability,
        options,
        about: Arc::new(about),
        out: Diagnostics::default(),
        index: Index::new(document),
        scripting: crate::exposes::scripting(document, options),
        secrets: Vec::new(),
        variables: Vec::new(),
        left_out: Vec::new(),
        xml_steps: Vec::new(),
        hosts: Cache::new(),
        callees: Cache::new(),
        functions: Cache::new(),
        bind_files: Cache::new(),
    };
    let adapters = compiler.adapters();
    if options.purpose == Purpose::Validate {
        compiler.check_every_upstream();
        compiler.check_every_function();
        lint::check(capability, options.strict, &mut compiler.out);
    }
    CompiledFile { adapters, left_out: compiler.left_out, secrets: compiler.secrets, diagnostics: compiler.out.0 }
}

pub fn shared(text: &Option<Text>) -> Option<Arc<str>> {
    text.as_ref().map(|text| text.value.clone()).filter(|text| !text.is_empty())
}

/// Fails if the reader found the entry unusable.
pub fn sound(fault: Option<Code>) -> Checked<()> {
    fault.map_or(Ok(()), Err)
}

/// Like `collect`, but every item is checked, so that one mistake does not hide the next.
pub fn all<T>(items: impl IntoIterator<Item = Checked<T>>) -> Checked<Vec<T>> {
    items.into_iter().collect::<Vec<_>>().into_iter().collect()
}

impl Compiler<'_> {
    pub fn fail<T>(
        &mut self,
        code: Code,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Checked<T> {
        Err(self.out.report(code, span, message, help))
    }

    pub fn warn(&mut self, code: Code, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.out.report(code, span, message, help);
    }

    /// Compiles once. Each later use hears the same diagnostics, as the first user may have been filtered out.
    pub fn once<T>(
        &mut self,
        cache: fn(&mut Self) -> &mut Cache<T>,
        key: (Span, Arc<str>),
        compile: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<Rc<T>> {
        if let Some((result, diagnostics)) = cache(self).get(&key).cloned() {
            self.out.0.extend(diagnostics);
            return result;
        }
        let before = self.out.0.len();
        let result = compile(self).map(Rc::new);
        let diagnostics = self.out.0.iter().skip(before).cloned().collect();
        cache(self).insert(key, (result.clone(), diagnostics));
        result
    }

    /// Why `namespace` is missing, if that is because its import failed.
    pub fn failed_import(&self, namespace: &str) -> Option<Code> {
        self.capability.failed_imports.iter().find(|(name, _)| **name == *namespace).map(|(_, code)| *code)
    }

    pub fn header_name(&mut self, name: &Text) -> Checked<http::HeaderName> {
        name.parse().or_else(|_| {
            self.fail(
                Code::InvalidValue,
                name.span,
                format!("`{name}` cannot be a header name"),
                "use letters, digits and hyphens",
            )
        })
    }

    pub fn required<'t>(&mut self, text: Option<&'t Text>, key: &str, owner: &str, span: Span) -> Checked<&'t Text> {
        text.map_or_else(
            || self.fail(Code::MissingKey, span, format!("{owner} needs `{key}`"), format!("add `{key}:`")),
            Ok,
        )
    }
}
