//! YAML (and so JSON) text to a [`Node`], from the events of serde-saphyr's parser.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_saphyr::granit_parser::{self as parser, Event, Parser, ScalarStyle, ScanError};

use crate::{Code, Diagnostic, Diagnostics, Entry, Node, NodeKind, Span, Text};

const MAX_DEPTH: usize = 128;
/// More than 16 MiB of ordinary YAML holds, and few enough to fit in 200 MB.
const MAX_NODES: usize = 2_000_000;
const MAX_COPIED_NODES: usize = 500_000;
const MAX_ALIASED_BYTES: usize = 32 << 20;
/// To YAML, `!paid && late` is a tag, an anchor and the text `late`. Under these keys that would change what runs.
const CONDITION_KEYS: &[&str] = &["onlyIf", "if", "until", "successCriteria"];

/// Parses the one document of `text`, whose spans belong to the file of `origin`.
pub fn parse(text: &str, origin: Span, out: &mut Diagnostics) -> Option<Node> {
    let mut builder = Builder { condition_keys: CONDITION_KEYS, ..Builder::new(text, origin) };
    let result = builder.document().and_then(|node| builder.refuse_more_documents().map(|()| node));
    out.0.append(&mut builder.mistakes);
    result.map_err(|diagnostic| out.push(diagnostic)).ok()
}

/// The first document of `text` as JSON, for data that needs no positions.
pub fn to_json(text: &str) -> Result<serde_json::Value, String> {
    let mut builder = Builder::new(text, Span::default());
    let result = builder.document();
    builder.mistakes.pop().map_or(result, Err).map(|node| node.to_json()).map_err(|it| with_advice(text, &it))
}

/// As [`to_json`], for a document that its reader cannot mend. It may hold any number of values, and of two equal keys
/// the later counts. Each such pair comes back in words.
pub fn to_json_leniently(text: &str) -> Result<(serde_json::Value, Vec<String>), String> {
    let mut builder = Builder { max_nodes: usize::MAX, ..Builder::new(text, Span::default()) };
    let node = builder.document().map_err(|mistake| with_advice(text, &mistake))?;
    let key_of = |span: Span| text.get(span.start as usize..span.end as usize).unwrap_or_default();
    let repeated = builder.mistakes.iter().map(|it| format!("`{}` on line {}", key_of(it.span), line_of(text, it)));
    Ok((node.to_json(), repeated.collect()))
}

fn line_of(text: &str, mistake: &Diagnostic) -> usize {
    text.get(..mistake.span.start as usize).map_or(0, |before| before.matches('\n').count()) + 1
}

fn with_advice(text: &str, mistake: &Diagnostic) -> String {
    format!("line {}: {}; {}", line_of(text, mistake), mistake.message, mistake.help)
}

/// What a node costs once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Weight {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

struct Builder<'a> {
    text: &'a str,
    file: u32,
    events: Parser<'a, parser::StrInput<'a>>,
    anchors: HashMap<usize, (Node, Weight)>,
    total: Weight,
    max_nodes: usize,
    copied_nodes: usize,
    aliased_bytes: usize,
    condition_keys: &'static [&'static str],
    is_in_condition: bool,
    /// Those after which reading can go on.
    mistakes: Vec<Diagnostic>,
}

type Step<'a> = (Event<'a>, Span);

impl<'a> Builder<'a> {
    fn new(text: &'a str, origin: Span) -> Self {
        Builder {
            text,
            file: origin.file,
            events: Parser::new_from_str(text),
            anchors: HashMap::new(),
            total: Weight::default(),
            max_nodes: MAX_NODES,
            copied_nodes: 0,
            aliased_bytes: 0,
            condition_keys: &[],
            is_in_condition: false,
            mistakes: Vec::new(),
        }
    }

    fn next(&mut self) -> Result<Option<Step<'a>>, Diagnostic> {
        match self.events.next() {
            None => Ok(None),
            Some(Err(error)) => Err(self.explain(&error)),
            Some(Ok((event, span))) => {
                let range = span.byte_range().unwrap_or(0..0);
                Ok(Some((event, Span { file: self.file, start: range.start as u32, end: range.end as u32 })))
            }
        }
    }

    /// The next node's first event, or none where the enclosing collection ends.
    fn next_node(&mut self) -> Result<Option<Step<'a>>, Diagnostic> {
        while let Some((event, span)) = self.next()? {
            match event {
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                event if event.is_node() => return Ok(Some((event, span))),
                _ => {}
            }
        }
        Ok(None)
    }

    fn document(&mut self) -> Result<Node, Diagnostic> {
        while let Some(first) = self.next_node()? {
            let node = self.node(first, 0)?;
            if !node.is_null() {
                return Ok(node);
            }
        }
        Ok(Node { kind: NodeKind::Null, span: Span { file: self.file, ..Span::default() } })
    }

    fn refuse_more_documents(&mut self) -> Result<(), Diagnostic> {
        let extra = self.document()?;
        if extra.is_null() {
            return Ok(());
        }
        let help = "put each document in a file of its own";
        Err(Diagnostic::new(Code::YamlSyntax, extra.span, "a second YAML document starts here", help))
    }

    fn node(&mut self, (event, span): Step<'a>, depth: usize) -> Result<Node, Diagnostic> {
        let before = self.total;
        self.total.nodes += 1;
        self.total.depth = depth;
        self.check_size(span)?;
        let anchor = event.anchor_id();
        let mut node = Node { kind: NodeKind::Null, span };
        match event {
            Event::Alias { anchor_id, .. } => node = self.alias(anchor_id, span, depth)?,
            Event::Scalar { value, style, tag, .. } => {
                if self.is_in_condition && tag.as_ref().is_some_and(|tag| !tag.is_yaml_core_schema_tag("str")) {
                    let message = "YAML reads an unquoted `!` as the start of a tag, not as \"not\"";
                    return Err(Diagnostic::new(Code::YamlSyntax, span, message, "put the whole condition in quotes"));
                }
                self.total.bytes += value.len();
                let typed = matches!(style, ScalarStyle::Plain { .. })
                    && !tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                node.kind = if typed { plain_scalar(&value) } else { NodeKind::Text(value.into()) };
            }
            Event::SequenceStart { .. } => {
                let mut items = Vec::new();
                while let Some(first) = self.next_node()? {
                    items.push(self.node(first, depth + 1)?);
                }
                node.kind = NodeKind::List(items);
            }
            _ => node = self.mapping(span, depth)?,
        }
        if let Some(id) = anchor.filter(|id| *id > 0) {
            let (nodes, bytes) = (self.total.nodes - before.nodes, self.total.bytes - before.bytes);
            self.copied_nodes += nodes;
            self.check_size(span)?;
            self.anchors.insert(id, (node.clone(), Weight { nodes, bytes, depth: self.total.depth - depth }));
        }
        self.total.depth = self.total.depth.max(before.depth);
        Ok(node)
    }

    fn alias(&mut self, id: usize, span: Span, depth: usize) -> Result<Node, Diagnostic> {
        let Some(&(_, weight)) = self.anchors.get(&id) else {
            let help = "an alias cannot stand inside the node that it names";
            return Err(Diagnostic::new(Code::YamlSyntax, span, "this alias refers to itself", help));
        };
        self.total.nodes += weight.nodes;
        self.total.bytes += weight.bytes;
        self.total.depth = depth + weight.depth;
        self.copied_nodes += weight.nodes;
        self.aliased_bytes += weight.bytes;
        self.check_size(span)?;
        Ok(self.anchors.get(&id).map(|(node, _)| node.clone()).unwrap_or_default())
    }

    fn check_size(&self, span: Span) -> Result<(), Diagnostic> {
        let (message, help) = if self.total.depth > MAX_DEPTH {
            ("the file nests deeper than 128 levels", "flatten it")
        } else if self.copied_nodes > MAX_COPIED_NODES || self.aliased_bytes > MAX_ALIASED_BYTES {
            ("aliases expand to more than 500,000 values or 32 MiB", "use fewer aliases of aliases")
        } else if self.total.nodes > self.max_nodes {
            ("the file holds more than 2,000,000 values", "split it into several files")
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(Code::TooLarge, span, message, help))
    }

    fn mapping(&mut self, span: Span, depth: usize) -> Result<Node, Diagnostic> {
        let mut entries: Vec<Entry> = Vec::new();
        let mut merged = Vec::new();
        while let Some(first) = self.next_node()? {
            let is_merge = matches!(first.0.scalar(), Some(("<<", ScalarStyle::Plain { .. })));
            let key = match first {
                (Event::Scalar { value, anchor_id: 0, .. }, span) => Text { value: value.into(), span },
                other => self.node(other, depth + 1)?.text().ok_or_else(|| self.complex_key(span))?,
            };
            self.total.nodes += 1;
            let Some(first) = self.next_node()? else { break };
            self.is_in_condition = self.condition_keys.contains(&&*key);
            let mut value = self.node(first, depth + 1)?;
            self.is_in_condition = false;
            if value.is_null() {
                value.span = key.span;
            }
            match value.kind {
                NodeKind::Map(more) if is_merge => merged.extend(more),
                NodeKind::List(maps) if is_merge => merged.extend(maps.iter().flat_map(Node::entries).cloned()),
                _ => entries.push(Entry { key, value }),
            }
        }
        self.report_duplicates(&entries);
        if !merged.is_empty() {
            let mut seen: HashSet<Arc<str>> = entries.iter().map(|entry| entry.key.value.clone()).collect();
            entries.extend(merged.into_iter().filter(|entry| seen.insert(entry.key.value.clone())));
        }
        let span = entries.first().map_or(span, |entry| entry.key.span);
        Ok(Node { kind: NodeKind::Map(entries), span })
    }

    fn report_duplicates(&mut self, entries: &[Entry]) {
        const SCANNED: usize = 16;
        let mut seen = HashSet::new();
        for (index, Entry { key, .. }) in entries.iter().enumerate() {
            let repeated = if entries.len() <= SCANNED {
                entries.iter().take(index).any(|earlier| earlier.key.value == key.value)
            } else {
                !seen.insert(&key.value)
            };
            if repeated && self.mistakes.len() < 100 {
                let message = format!("duplicate key `{key}`: this mapping already has one");
                let help = "remove one of them, or start a new list item with `- ` if that was meant";
                self.mistakes.push(Diagnostic::new(Code::DuplicateKey, key.span, message, help));
            }
        }
    }

    fn complex_key(&self, span: Span) -> Diagnostic {
        if self.text.get(span.start as usize..).is_some_and(|rest| rest.starts_with("{{")) {
            return unquoted_template(span);
        }
        Diagnostic::new(Code::YamlSyntax, span, "a key here is a list or a mapping", "keys must be plain text")
    }

    fn explain(&self, error: &ScanError) -> Diagnostic {
        let at = error.marker().byte_offset().unwrap_or(0).min(self.text.len());
        let span = Span { file: self.file, start: at as u32, end: at as u32 };
        let line_start = self.text.get(..at).and_then(|before| before.rfind('\n')).map_or(0, |newline| newline + 1);
        let line = self.text.get(line_start..).and_then(|rest| rest.lines().next()).unwrap_or("");
        let indentation = line.strip_suffix(line.trim_start()).unwrap_or("");
        let cause = error.info().to_string();
        if cause.contains("limit") {
            return Diagnostic::new(Code::TooLarge, span, "the file nests deeper than 128 levels", "flatten it");
        }
        if indentation.contains('\t') {
            let help = "YAML indents with spaces only: replace the tabs";
            return Diagnostic::new(Code::YamlSyntax, span, "this line is indented with a tab", help);
        }
        if line.contains(": {{") || line.trim_start().starts_with("- {{") {
            return unquoted_template(span);
        }
        let line_before = self.text.get(..line_start).and_then(|before| before.lines().next_back());
        let help = if indentation.contains('\u{a0}') {
            "the line is indented with no-break spaces: replace them with ordinary ones"
        } else if line.contains(":\u{a0}") || line_before.is_some_and(|before| before.contains(":\u{a0}")) {
            "a no-break space follows a colon, on this line or the one before: replace it with an ordinary one"
        } else if line.trim_start().starts_with("```") {
            "this is the fence of a Markdown code block: remove it"
        } else if line.matches(": ").count() > 1 {
            "a value that holds `: ` needs quotes"
        } else {
            "check the indentation, quotes and brackets of this line and the one before"
        };
        Diagnostic::new(Code::YamlSyntax, span, format!("this is not valid YAML: {cause}"), help)
    }
}

fn unquoted_template(span: Span) -> Diagnostic {
    let message = "YAML reads an unquoted `{{` as the start of a mapping, not as a template";
    Diagnostic::new(Code::UnquotedTemplate, span, message, "put the value in quotes: \"{{name}}\"")
}

/// Only JSON's spellings have a type, so `NO`, `010` and dates stay text.
fn plain_scalar(text: &str) -> NodeKind {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => NodeKind::Null,
        "true" | "True" | "TRUE" => NodeKind::Bool(true),
        "false" | "False" | "FALSE" => NodeKind::Bool(false),
        _ if text.starts_with(|c: char| c == '-' || c.is_ascii_digit())
            && text.parse::<serde_json::Number>().is_ok() =>
        {
            NodeKind::Number(text.into())
        }
        _ => NodeKind::Text(text.into()),
    }
}
