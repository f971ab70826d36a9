//! The tables of an HTML page.

use std::collections::HashSet;

use html5ever::tendril::TendrilSink;
use scraper::{ElementRef, Html, HtmlTreeSink, Node, Selector};
use serde_json::{Value, json};

use super::SizeBudget;
use super::table::Table;

/// Where browsers stop nesting. Parsing time grows with the square of the depth.
const MAX_DEPTH: usize = 512;
const CHUNK_BYTES: usize = 4096;
/// A node with its links, in a list that grows by doubling.
const NODE_BYTES: usize = 3 * size_of::<Node>() / 2;
/// Elements that part the text before them from the text after.
const BREAKS: [&str; 8] = ["br", "div", "li", "p", "table", "td", "th", "tr"];

pub(super) fn compile(selector: Option<&str>) -> Result<Selector, String> {
    let selector = selector.filter(|text| !text.trim().is_empty()).unwrap_or("table");
    Selector::parse(selector).map_err(|_| format!("`{selector}` is not a CSS selector"))
}

/// `selector` picks tables, or elements that hold them.
pub(super) fn decode(text: &str, selector: &Selector, budget: &mut SizeBudget<'_>) -> Result<Value, String> {
    let page = parse(text, budget)?;
    let selected: HashSet<_> = page.select(selector).map(|element| element.id()).collect();
    let mut tables = Vec::new();
    for table in page.root_element().descendent_elements().filter(|element| element.value().name() == "table") {
        if selected.contains(&table.id()) || table.ancestors().any(|holder| selected.contains(&holder.id())) {
            tables.extend(read_table(table, budget)?);
        }
    }
    Ok(json!({ "tables": tables }))
}

fn parse(mut text: &str, budget: &mut SizeBudget<'_>) -> Result<Html, String> {
    let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    let mut nodes = 0;
    while !text.is_empty() {
        let (chunk, rest) = text.split_at(text.ceil_char_boundary(CHUNK_BYTES));
        text = rest;
        parser.process(chunk.into());
        let page = parser.tokenizer.sink.sink.0.borrow();
        let new_nodes = page.tree.nodes().len() - nodes;
        nodes += new_nodes;
        budget.spend(2 * chunk.len() + new_nodes * NODE_BYTES)?;
        if page.tree.nodes().next_back().is_some_and(|newest| newest.ancestors().count() > MAX_DEPTH) {
            return Err(format!("it nests deeper than {MAX_DEPTH} levels"));
        }
    }
    Ok(parser.finish())
}

/// Nothing, for a table without headers.
fn read_table(element: ElementRef, budget: &mut SizeBudget<'_>) -> Result<Option<Value>, String> {
    let mut rows = element.child_elements().flat_map(|section| children(section, "tr"));
    let Some(headers) = rows.next().filter(|row| children(*row, "th").next().is_some()) else { return Ok(None) };
    let mut table = Table::new(children(headers, "th").map(cell_text));
    for row in rows.filter(|row| children(*row, "th").next().is_none() && children(*row, "td").next().is_some()) {
        table.push(children(row, "td").map(cell_text), budget)?;
    }
    Ok(Some(table.finish()))
}

fn children<'a>(parent: ElementRef<'a>, name: &'static str) -> impl Iterator<Item = ElementRef<'a>> {
    parent.child_elements().filter(move |child| child.value().name() == name)
}

/// The text as a browser shows it, on one line.
fn cell_text(cell: ElementRef) -> String {
    let is_named =
        |node: &Node, names: &[&str]| node.as_element().is_some_and(|element| names.contains(&element.name()));
    let mut text = String::new();
    for node in cell.descendants() {
        if is_named(node.value(), &BREAKS) || node.prev_sibling().is_some_and(|last| is_named(last.value(), &BREAKS)) {
            text.push(' ');
        }
        if let Node::Text(part) = node.value()
            && !node.parent().is_some_and(|parent| is_named(parent.value(), &["script", "style"]))
        {
            text.push_str(part);
        }
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
