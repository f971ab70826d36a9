//! Diagnostics with their source lines, for a terminal.

use std::collections::HashSet;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use naftiko_spec::Sources;
use rayon::prelude::*;

use super::Finding;

/// How much of a line is kept on each side of a mistake. A JSON file may be one line of megabytes.
const MARGIN_BYTES: usize = 400;

/// Each finding with its source line, as a compiler shows it.
pub fn snippets(findings: &[Finding], sources: &Sources, colour: bool) -> String {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    // A line that may hold a credential is not repeated into a CI log.
    let secrets = findings.iter().filter(|found| found.diagnostic.code.may_be_at_a_secret());
    let private: HashSet<_> = secrets.map(|found| (&found.at.file, found.at.line)).collect();
    let render =
        |found: &Finding| snippet(found, private.contains(&(&found.at.file, found.at.line)), sources, &renderer);
    findings.par_iter().map(|found| render(found) + "\n\n").collect()
}

fn snippet(Finding { at, diagnostic }: &Finding, is_private: bool, sources: &Sources, renderer: &Renderer) -> String {
    let source = sources.get(diagnostic.span);
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.code.name()));
    let (_, line_start, line) = source.line_at(diagnostic.span.start as usize);
    let within = |offset: u32| line.floor_char_boundary((offset as usize).saturating_sub(line_start));
    let start = within(diagnostic.span.start);
    let shown = line.get(..line.floor_char_boundary(start + MARGIN_BYTES)).unwrap_or_default();
    if shown.is_empty() || start > MARGIN_BYTES || is_private {
        if !at.file.is_empty() {
            group = group.element(annotate_snippets::Origin::path(&at.file).line(at.line).char_column(at.column));
        }
    } else {
        let mark = AnnotationKind::Primary.span(start..within(diagnostic.span.end).clamp(start, shown.len()));
        group = group.element(Snippet::source(shown).line_start(at.line).path(&at.file).annotation(mark));
    }
    if !diagnostic.help.is_empty() {
        group = group.element(Level::HELP.message(&diagnostic.help));
    }
    renderer.render(&[group])
}
