//! Completion. A marker is written at the cursor, and the file is loaded as if that were a name. So the tree says
//! which key it stands under, and the resolver says what could have stood there.

mod keys;
mod values;

use std::cell::LazyCell;

use naftiko_plan::{Symbol, SymbolKind, Symbols};
use naftiko_spec::{Diagnostics, Node, Span, Version, yaml};
use serde_json::{Value, json};

use crate::cursor::{Cursor, word_at};
use crate::hover::describe;
use crate::mend::{is_bare_word, mend};
use crate::position::Range;
use crate::server::Target;

const MARKER: &str = "naftikocursor";

/// The protocol's numbers for the icons of items.
#[derive(Clone, Copy)]
enum Icon {
    Function = 3,
    Field = 5,
    Variable = 6,
    Module = 9,
    Key = 10,
    Word = 20,
    Constant = 21,
}

struct Item {
    label: String,
    /// What is written, which may have quotes, braces or a colon around the label.
    text: String,
    icon: Icon,
    detail: String,
    documentation: Option<Value>,
}

/// The place that is being completed.
struct Place<'a> {
    cursor: &'a Cursor<'a>,
    version: Version,
    /// The line, before and after the cursor.
    before: &'a str,
    after: &'a str,
}

pub fn complete(target: &Target<'_>) -> Option<Value> {
    let (buffer, number) = (target.buffer, target.position.line);
    let (line, at) = buffer.line_at(target.position)?;
    let (text, root) = marked(&buffer.text, number, line, at)?;
    let mut cursor = find_marker(&root)?;
    let view = target.workspace.view(Some((target.file, &text)));
    let capability = view.load(target.root, &mut Diagnostics::default());
    cursor.numbers = view.numbers_of(target.file);
    let symbols = LazyCell::new(|| capability.as_ref().map(|it| view.symbols(it)).unwrap_or_default());
    let written = root.text_at("naftiko").or(root.text_at("ikanos")).and_then(|name| Version::parse(&name));
    let version = written.or(capability.as_ref().map(|it| it.version)).unwrap_or_default();
    let place = Place { cursor: &cursor, version, before: &line[..at], after: &line[at..] };

    let is_condition = !cursor.is_on_key && values::is_condition(&cursor, &symbols);
    let word = word_at(line, at, is_condition);
    // What follows the next dot is kept.
    let end =
        line[at..word.end].find('.').filter(|_| !values::names_a_target(&cursor)).map_or(word.end, |dot| at + dot);
    let place = Place { after: &place.after[end - at..], ..place };
    let items = match cursor.is_on_key {
        true if cursor.known_key().1 == "with" => keys::parameters(&place, &symbols),
        true => keys::of_the_language(&place),
        false => values::complete(&place, &line[word.start..at], &symbols, is_condition),
    };
    let range =
        Range { start: buffer.position(number, &line[..word.start]), end: buffer.position(number, &line[..end]) };
    let mut seen = std::collections::HashSet::new();
    let items = items.into_iter().filter(|item| !item.label.contains(MARKER) && seen.insert(item.label.clone()));
    Some(items.enumerate().map(|(rank, item)| item.to_json(rank, range)).collect())
}

/// The text with the marker in it, made to parse.
fn marked(text: &str, number: usize, line: &str, at: usize) -> Option<(String, Node)> {
    let with_line = |line: &str| {
        let lines = text.split('\n').enumerate().map(|(index, old)| if index == number { line } else { old });
        let text = mend(&lines.collect::<Vec<_>>().join("\n"), Some(number)).text;
        yaml::parse(&text, Span::default(), &mut Diagnostics::default()).map(|root| (text, root))
    };
    let mut line = format!("{}{MARKER}{}", &line[..at], &line[at..]);
    // The quotes that a template needs are often written last.
    if line.split_once(": ").is_some_and(|(_, value)| value.starts_with("{{")) {
        line = line.replacen(": {{", ": \"{{", 1);
    }
    // A word alone on its line is a key where one belongs, and otherwise an item of a list or a line of text.
    let as_key = is_bare_word(&line).then(|| with_line(&format!("{}:", line.trim_end()))).flatten();
    let belongs = |(_, root): &(String, Node)| {
        find_marker(root).is_some_and(|it| it.is_on_key && it.levels.last().is_some_and(|at| at.expected.takes_keys()))
    };
    as_key.filter(belongs).or_else(|| with_line(&line))
}

fn find_marker(root: &Node) -> Option<Cursor<'_>> {
    Cursor::find(root, &|text| text.contains(MARKER))
}

impl Item {
    fn new(label: impl Into<String>, icon: Icon) -> Item {
        let label = label.into();
        Item { text: label.clone(), label, icon, detail: String::new(), documentation: None }
    }

    fn of(symbols: &Symbols, symbol: &Symbol, label: impl Into<String>) -> Item {
        let icon = match symbol.kind {
            SymbolKind::Operation | SymbolKind::Function => Icon::Function,
            SymbolKind::Upstream | SymbolKind::Schema | SymbolKind::Import => Icon::Module,
            SymbolKind::Member | SymbolKind::Parameter => Icon::Field,
            SymbolKind::Input | SymbolKind::WithKey | SymbolKind::Step | SymbolKind::Item => Icon::Variable,
            SymbolKind::Bind => Icon::Constant,
        };
        let documentation = Some(json!({"kind": "plaintext", "value": describe(symbols, symbol)}));
        Item { detail: symbol.detail.clone(), documentation, ..Item::new(label, icon) }
    }

    fn to_json(&self, rank: usize, range: Range) -> Value {
        let mut item = json!({
            "label": self.label,
            "kind": self.icon as u8,
            "sortText": format!("{rank:05}"),
            "textEdit": {"range": range, "newText": self.text},
        });
        if !self.detail.is_empty() {
            item["detail"] = self.detail.as_str().into();
        }
        if let Some(documentation) = &self.documentation {
            item["documentation"] = documentation.clone();
        }
        item
    }
}
