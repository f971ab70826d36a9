//! What is wrong with a file, as data.

use crate::{Code, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub span: Span,
    pub message: String,
    pub help: String,
}

impl Diagnostic {
    pub fn new(code: Code, span: Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        Diagnostic { code, span, message: message.into(), help: help.into() }
    }

    pub fn is_error(&self) -> bool {
        self.code.severity() == Severity::Error
    }
}

#[derive(Debug, Default)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    /// Records a finding and hands its code back, for the caller to fail with.
    pub fn report(&mut self, code: Code, span: Span, message: impl Into<String>, help: impl Into<String>) -> Code {
        self.push(Diagnostic::new(code, span, message, help))
    }

    pub fn push(&mut self, diagnostic: Diagnostic) -> Code {
        let code = diagnostic.code;
        self.0.push(diagnostic);
        code
    }
}

/// A name without case or punctuation, so that `account-id` meets `accountId`.
pub fn loose(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The known name that `wrong` is most likely a slip for.
pub fn closest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = loose(wrong);
    let allowed = (wrong.len() / 3).min(3);
    known
        .into_iter()
        .map(|name| (loose(name), name))
        .filter(|(plain, _)| plain.len().abs_diff(wrong.len()) <= allowed)
        .map(|(plain, name)| (strsim::osa_distance(&wrong, &plain), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// Help for an unknown name: the likely one, or else what there is to choose from.
pub fn suggest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 12;
    let mut known: Vec<&str> = known.into_iter().collect();
    known.dedup();
    if let Some(name) = closest(wrong, known.iter().copied()) {
        return format!("did you mean `{name}`?");
    }
    let names: Vec<String> = known.iter().take(SHOWN).map(|name| format!("`{name}`")).collect();
    match known.len() {
        0 => "none is declared; add one".to_owned(),
        count if count > SHOWN => format!("use one of {}, or {} more", names.join(", "), count - SHOWN),
        _ => format!("use one of {}", names.join(", ")),
    }
}
