//! Quick fixes: the edits that a diagnostic's help describes.

use naftiko_spec::{Code, Diagnostic, Diagnostics, Node, Span, closest, yaml};

use crate::buffer::Buffer;
use crate::cursor::is_name_character;
use crate::position::Range;
use crate::workspace::View;

#[derive(Clone, PartialEq)]
pub struct Fix {
    pub title: String,
    /// Each range with its new text.
    pub edits: Vec<(Range, String)>,
}

/// For "did you mean `get-ship`?". The span is that of a whole value, such as `registry.get-shp`, and the message
/// names the part of it that is wrong.
pub fn for_slip(view: &View<'_>, found: &Diagnostic) -> Option<Fix> {
    let (meant, _) = found.help.strip_prefix("did you mean `")?.split_once('`')?;
    let source = view.sources.get(found.span);
    let text_of = |span: Span| source.text.get(span.start as usize..span.end as usize).unwrap_or_default();
    let quoted = found.message.split('`').skip(1).step_by(2);
    let named: Vec<&str> =
        quoted.flat_map(|name| name.split('.').chain([name])).filter(|name| *name != meant).collect();
    let written = text_of(found.span).trim_matches(['"', '\'']);
    let wrong = closest(meant, named.iter().copied())
        .or_else(|| named.iter().copied().find(|name| closest(name, [meant]).is_some()))
        .or_else(|| written.chars().all(is_name_character).then_some(written).filter(|it| !it.is_empty()))?;
    let within = |span: Span| {
        let starts = occurrences(text_of(span), wrong).into_iter().map(move |at| span.start + at as u32);
        starts.map(move |start| Span { start, end: start + wrong.len() as u32, ..span })
    };
    let mut spans: Vec<Span> = within(found.span).collect();
    if spans.is_empty() {
        // A list or a mapping of templates is reported at its start.
        let root = yaml::parse(&source.text, found.span, &mut Diagnostics::default())?;
        let mut values = Vec::new();
        values_under(&root, found.span, false, &mut values);
        spans = values.into_iter().filter(|span| text_of(*span).contains("{{")).flat_map(within).collect();
    }
    let edits: Vec<_> = spans.into_iter().map(|span| (view.place(span).1, meant.to_owned())).collect();
    (!edits.is_empty()).then(|| Fix { title: format!("Change `{wrong}` to `{meant}`"), edits })
}

/// Where `name` stands as a whole name. Around a template's tags, and in a condition's quotes, it is only text.
fn occurrences(text: &str, name: &str) -> Vec<usize> {
    let is_name = |at: &usize| {
        let (before, after) = (&text[..*at], &text[at + name.len()..]);
        let is_in_tag = before.rfind("{{") > before.rfind("}}");
        let inner = before.strip_prefix(['"', '\'']).unwrap_or(before);
        let is_in_string = inner.matches('\'').count() % 2 == 1 && !before.ends_with("['");
        !before.ends_with(is_name_character)
            && !after.starts_with(is_name_character)
            && if text.contains("{{") { is_in_tag } else { !is_in_string }
    };
    let all: Vec<usize> = text.match_indices(name).map(|(at, _)| at).collect();
    // Where it stands only once, that is what was reported.
    if all.len() == 1 && !text.contains("{{") { all } else { all.into_iter().filter(is_name).collect() }
}

fn values_under(node: &Node, span: Span, is_under: bool, values: &mut Vec<Span>) {
    let is_under = is_under || node.span == span;
    values.extend(node.text().filter(|_| is_under).map(|text| text.span));
    for inner in node.items().iter().chain(node.entries().iter().map(|entry| &entry.value)) {
        values_under(inner, span, is_under, values);
    }
}

/// For `id: {{imo}}`, where the value takes the rest of its line.
pub fn for_unquoted_template(buffer: &Buffer, found: &Diagnostic, range: Range) -> Option<Fix> {
    let (line, _) = buffer.line_at(range.start).filter(|_| found.code == Code::UnquotedTemplate)?;
    let (before, _) =
        line.split_once("{{").filter(|(before, _)| !before.contains(['{', '[']) && before.ends_with(' '))?;
    let rest = &line[before.len()..];
    let value = rest.split_once(" #").map_or(rest, |(value, _)| value).trim_end();
    let (start, end) = (
        buffer.position(range.start.line, before),
        buffer.position(range.start.line, &line[..before.len() + value.len()]),
    );
    let quoted = serde_json::Value::from(value).to_string();
    Some(Fix { title: "Put the value in quotes".to_owned(), edits: vec![(Range { start, end }, quoted)] })
}
