//! Diagnostics as people and machines read them.

mod grouped;
mod human;
mod machine;

use naftiko_spec::{Diagnostic, Location, Sources};

pub use grouped::grouped;
pub use human::snippets;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Each mistake with its source line
    Human,
    /// One object with a `diagnostics` list
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Workflow commands, which GitHub shows as annotations
    Github,
}

/// A diagnostic with its place worked out.
#[derive(Debug)]
pub struct Finding<'a> {
    pub at: Location,
    pub diagnostic: &'a Diagnostic,
}

/// Sorts by place. A mistake in a file that several others import is kept once.
pub fn arrange<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>, sources: &Sources) -> Vec<Finding<'a>> {
    let locate = |diagnostic: &'a Diagnostic| Finding { at: sources.locate(diagnostic.span), diagnostic };
    let mut findings: Vec<Finding> = diagnostics.into_iter().map(locate).collect();
    findings.sort_by(|a, b| a.identity().cmp(&b.identity()));
    findings.dedup_by(|a, b| a.identity() == b.identity());
    findings
}

impl Finding<'_> {
    fn identity(&self) -> (&Location, naftiko_spec::Code, &str) {
        (&self.at, self.diagnostic.code, &self.diagnostic.message)
    }
}

pub fn render(format: Format, findings: &[Finding], sources: &Sources, colour: bool) -> String {
    match format {
        Format::Human => snippets(findings, sources, colour),
        Format::Json => format!("{:#}\n", machine::json(findings)),
        Format::Sarif => format!("{:#}\n", machine::sarif(findings, sources)),
        Format::Github => findings.iter().map(machine::workflow_command).collect(),
    }
}
