//! What a pass finds beside its result: diagnostics, and the variables and secrets that it read.

use std::sync::Arc;

use naftiko_spec::{Code, Diagnostic, Span, Text};
use naftiko_template::{ParseError, Secret};

use crate::{SecretName, Variable};

/// The error is the code of a diagnostic that has been reported.
pub type Checked<T> = Result<T, Code>;

#[derive(Default)]
pub struct Report {
    pub diagnostics: Vec<Diagnostic>,
    /// Every read of a bind, in order.
    pub variables: Vec<(SecretName, Variable)>,
    /// The values that requests and guards will use.
    pub secrets: Vec<(SecretName, Secret)>,
    /// The values that no error may show.
    pub masked: Vec<Secret>,
}

/// A result whose diagnostics wait until something that is served uses it. A mistake in an operation that `--only`
/// drops, or that nothing calls, is no concern of `serve`.
#[derive(Clone)]
pub struct Deferred<T> {
    pub result: Checked<T>,
    diagnostics: Vec<Diagnostic>,
}

impl<T: Clone> Deferred<T> {
    pub fn get(&self, report: &mut Report) -> Checked<T> {
        report.diagnostics.extend(self.diagnostics.iter().cloned());
        self.result.clone()
    }
}

impl Report {
    pub fn fail<T>(
        &mut self,
        code: Code,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Checked<T> {
        self.warn(code, span, message, help);
        Err(code)
    }

    pub fn warn(&mut self, code: Code, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.diagnostics.push(Diagnostic::new(code, span, message, help));
    }

    pub fn defer<T>(&mut self, compile: impl FnOnce(&mut Report) -> Checked<T>) -> Deferred<T> {
        let before = self.diagnostics.len();
        let result = compile(self);
        Deferred { result, diagnostics: self.diagnostics.split_off(before) }
    }

    pub fn parsed<T>(&mut self, result: Result<T, ParseError>, code: Code, span: Span) -> Checked<T> {
        result.or_else(|error| self.fail(code, span, error.message, error.help))
    }

    pub fn header_name(&mut self, name: &Text) -> Checked<http::HeaderName> {
        name.parse().or_else(|_| {
            let message = format!("`{name}` cannot be a header name");
            self.fail(Code::InvalidValue, name.span, message, "use letters, digits and hyphens")
        })
    }

    pub fn required<'t>(&mut self, text: Option<&'t Text>, key: &str, owner: &str, span: Span) -> Checked<&'t Text> {
        text.map_or_else(
            || self.fail(Code::MissingKey, span, format!("{owner} needs `{key}`"), format!("add `{key}:`")),
            Ok,
        )
    }
}

/// Text that is there and is not empty.
pub fn non_empty_text(text: &Option<Text>) -> Option<Arc<str>> {
    text.as_ref().map(|text| text.value.clone()).filter(|text| !text.is_empty())
}

/// Fails if the reader found the entry unusable.
pub fn fail_if_broken(fault: Option<Code>) -> Checked<()> {
    fault.map_or(Ok(()), Err)
}

/// Like `collect`, but every item is checked, so that one mistake does not hide the next.
pub fn all<T>(items: impl IntoIterator<Item = Checked<T>>) -> Checked<Vec<T>> {
    items.into_iter().collect::<Vec<_>>().into_iter().collect()
}
