//! What the key or name at a position is, and where it is defined.

use std::path::PathBuf;
use std::rc::Rc;

use naftiko_plan::{Reader, Symbol, SymbolKind, Symbols};
use naftiko_spec::{Diagnostics, Files, Span, yaml};
use serde_json::{Value, json};

use crate::cursor::{Cursor, word_at};
use crate::position::{Position, Range};
use crate::server::Target;
use crate::workspace::identity;

/// What stands at a position.
#[derive(Default)]
struct Meaning {
    range: Range,
    contents: Option<Value>,
    definition: Option<(PathBuf, Range)>,
}

pub fn hover(target: &Target<'_>) -> Option<Value> {
    let meaning = meaning(target)?;
    Some(json!({"contents": meaning.contents?, "range": meaning.range}))
}

pub fn definition(target: &Target<'_>) -> Option<Value> {
    let (file, range) = meaning(target)?.definition?;
    Some(json!({"uri": target.workspace.uri(&file)?, "range": range}))
}

fn meaning(target: &Target<'_>) -> Option<Meaning> {
    let (buffer, Position { line: number, .. }) = (target.buffer, target.position);
    let (line, at) = buffer.line_at(target.position)?;
    let text = &buffer.mended().text;
    let offset = (text.split_inclusive('\n').take(number).map(str::len).sum::<usize>() + at) as u32;
    let root = yaml::parse(text, Span::default(), &mut Diagnostics::default())?;
    let mut cursor = Cursor::find(&root, &|text| (text.span.start..=text.span.end).contains(&offset))?;
    let range_of = |word: &std::ops::Range<usize>| Range {
        start: buffer.position(number, &line[..word.start]),
        end: buffer.position(number, &line[..word.end]),
    };
    if let Some(key) = cursor.levels.last()?.known.filter(|_| cursor.is_on_key) {
        let contents = json!({"kind": "markdown", "value": key.describe()});
        return Some(Meaning {
            range: range_of(&word_at(line, at, false)),
            contents: Some(contents),
            definition: None,
        });
    }

    let view = target.workspace.view(None);
    let written = cursor.levels.last().and_then(|level| level.mapping.text_at(level.key)).unwrap_or_default();
    if matches!(cursor.known_key(), (_, "location" | "outputSchema") | ("Upstream", "schema")) {
        let path = view.locate(buffer.path.parent()?, &written).ok().filter(|path| path.is_file())?;
        return Some(Meaning { definition: Some((identity(&path), Range::default())), ..Meaning::default() });
    }
    let symbols = view.symbols(&view.load(target.root, &mut Diagnostics::default())?);
    cursor.numbers = view.numbers_of(target.file);
    let is_condition = cursor.get(&symbols.scopes).is_some_and(|scope| scope.reader == Reader::Condition);
    let word = word_at(line, at, is_condition);
    let is_prose = !cursor.is_on_key && written.contains("{{") && line[..at].rfind("{{") <= line[..at].rfind("}}");
    let (whole, symbol) =
        symbol_at(&symbols, &cursor, &line[word.clone()], at - word.start, is_condition).filter(|_| !is_prose)?;
    let contents = json!({"kind": "plaintext", "value": describe(&symbols, &symbol)});
    let definition = symbol.span.or(whole.span).map(|span| view.place(span));
    Some(Meaning { range: range_of(&word), contents: Some(contents), definition })
}

/// What a dotted `word` starts from, and what it has led to by the byte `at`.
fn symbol_at(
    symbols: &Symbols,
    cursor: &Cursor<'_>,
    word: &str,
    at: usize,
    is_condition: bool,
) -> Option<(Rc<Symbol>, Rc<Symbol>)> {
    let candidates: Vec<&Rc<Symbol>> = match (cursor.known_key(), cursor.levels.last()?.key) {
        _ if cursor.is_on_key => return cursor.get(&symbols.uses)?.last().map(|it| (it.clone(), it.clone())),
        ((_, "schema" | "returns"), key) if ["schema", "returns", "$ref"].contains(&&**key) => {
            symbols.schemas.iter().collect()
        }
        ((_, "targetNamespace"), _) => symbols.upstreams.iter().collect(),
        // `import: a` with `as: b` was recorded under `b`.
        (("Import", "import"), _) => {
            let name = cursor.levels.last()?.mapping.get("as").map_or(cursor.span(), |name| name.span);
            let uses = cursor.numbers.iter().find_map(|file| symbols.uses.get(&Span { file: *file, ..name }));
            return uses?.last().map(|it| (it.clone(), it.clone()));
        }
        // A list or a mapping of templates is resolved as one value.
        ((_, "value" | "data"), _) => cursor.look_in(&symbols.uses).flatten().collect(),
        // The keys around such a value name parameters, which it cannot.
        ((_, "with"), _) => {
            cursor.look_in(&symbols.uses).flatten().filter(|it| it.kind != SymbolKind::Parameter).collect()
        }
        _ => cursor.get(&symbols.uses)?.iter().collect(),
    };
    // A prefix such as `$.`, `tools.` or `outcome.` is no part of a name.
    let dotted = format!(".{}.", word);
    let found = candidates.into_iter().filter_map(|symbol| {
        let name = if is_condition { symbol.name.replace('-', "_") } else { symbol.name.to_string() };
        dotted.find(&format!(".{name}.")).map(|start| (start, start + name.len(), symbol))
    });
    let (_, end, whole) = found.min_by_key(|(start, end, _)| (*start, usize::MAX - end))?;
    let reached = word[at..].find('.').map_or(word.len(), |dot| at + dot);
    let keys = word.get(end..reached).unwrap_or_default().split('.').skip(1);
    Some((whole.clone(), symbols.descend(whole, keys).unwrap_or_else(|| whole.clone())))
}

/// As plain text, since the descriptions are the file's own, and Markdown in them could load pictures from anywhere.
pub fn describe(symbols: &Symbols, symbol: &Symbol) -> String {
    let heading = |symbol: &Symbol| match symbol.detail.as_str() {
        "" => symbol.name.to_string(),
        detail => format!("{}: {detail}", symbol.name),
    };
    let list = |title: &str, items: &[Rc<Symbol>]| {
        let lines: String = items.iter().map(|item| format!("\n  {}", heading(item))).collect();
        (!items.is_empty()).then(|| format!("{title}:{lines}"))
    };
    let parts = [
        Some(format!("{} {}", noun(symbol.kind), heading(symbol))),
        symbol.description.as_ref().map(|text| text.trim().to_owned()),
        list("Parameters", &symbol.parameters),
        list("Members", &symbols.members(symbol)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

fn noun(kind: SymbolKind) -> &'static str {
    match kind {
        SymbolKind::Bind => "bind",
        SymbolKind::Upstream => "upstream",
        SymbolKind::Operation => "operation",
        SymbolKind::Function => "function",
        SymbolKind::Schema => "schema",
        SymbolKind::Import => "import",
        SymbolKind::Parameter => "parameter",
        SymbolKind::Input => "input",
        SymbolKind::WithKey => "`with` key",
        SymbolKind::Step => "step",
        SymbolKind::Item => "item",
        SymbolKind::Member => "member",
    }
}
