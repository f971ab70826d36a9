//! The front matter, tables and sections of a Markdown page.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Map, Value, json};

use super::SizeBudget;
use super::table::Table;

/// `prefix` keeps only the sections whose heading starts with it.
pub(super) fn decode(text: &str, prefix: Option<&str>, budget: &mut SizeBudget<'_>) -> Result<Value, String> {
    let (front_matter, body) = split_front_matter(text)?;
    let mut events = Parser::new_ext(body, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    let mut tables = Vec::new();
    let mut sections: Vec<(String, usize, Vec<String>)> = Vec::new();
    while let Some(event) = events.next() {
        match event {
            Event::Start(Tag::Table(_)) => tables.extend(read_table(&mut events, budget)?),
            Event::Start(Tag::Heading { level, .. }) => {
                sections.push((plain_text(&mut events), level as usize, vec![]))
            }
            Event::Start(Tag::CodeBlock(_)) => drop(plain_text(&mut events)),
            Event::Start(_) => {
                let block = plain_text(&mut events);
                if let Some((_, _, blocks)) = sections.last_mut().filter(|_| !block.is_empty()) {
                    blocks.push(block);
                }
            }
            _ => {}
        }
    }
    let sections: Vec<Value> = sections
        .into_iter()
        .filter(|(heading, ..)| heading.starts_with(prefix.unwrap_or_default()))
        .map(|(heading, level, blocks)| json!({ "heading": heading, "level": level, "content": blocks.join("\n") }))
        .collect();
    Ok(json!({ "frontMatter": front_matter, "tables": tables, "sections": sections }))
}

fn split_front_matter(text: &str) -> Result<(Map<String, Value>, &str), String> {
    let mut events = Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter();
    let Some((Event::Start(Tag::MetadataBlock(_)), block)) = events.next() else { return Ok((Map::new(), text)) };
    let yaml = plain_text(&mut events.map(|(event, _)| event));
    match naftiko_spec::yaml::to_json(&yaml).map_err(|cause| format!("in its front matter, {cause}"))? {
        Value::Object(members) => Ok((members, text.get(block.end..).unwrap_or_default())),
        // Prose between two rules.
        _ => Ok((Map::new(), text)),
    }
}

fn read_table<'a>(
    events: &mut impl Iterator<Item = Event<'a>>,
    budget: &mut SizeBudget<'_>,
) -> Result<Option<Value>, String> {
    let mut table = None;
    let mut cells = Vec::new();
    while let Some(event) = events.next() {
        match (event, &mut table) {
            (Event::Start(Tag::TableCell), _) => cells.push(plain_text(events)),
            (Event::End(TagEnd::TableHead), _) => table = Some(Table::new(cells.drain(..))),
            (Event::End(TagEnd::TableRow), Some(table)) => table.push(cells.drain(..), budget)?,
            (Event::End(TagEnd::Table), _) => break,
            _ => {}
        }
    }
    Ok(table.map(Table::finish))
}

/// Consumes the element that has just started. Tables and code blocks inside it are left out.
fn plain_text<'a>(events: &mut impl Iterator<Item = Event<'a>>) -> String {
    let mut text = String::new();
    let mut depth = 0usize;
    let mut is_hidden = false;
    for event in events {
        if matches!(event, Event::Start(Tag::Item | Tag::Paragraph | Tag::Heading { .. })) && !text.ends_with('\n') {
            text.push('\n');
        }
        match event {
            Event::Start(tag) => {
                depth += 1;
                is_hidden |= matches!(tag, Tag::CodeBlock(_) | Tag::Table(_));
            }
            Event::End(_) if depth == 0 => break,
            Event::End(tag) => {
                depth -= 1;
                is_hidden &= !matches!(tag, TagEnd::CodeBlock | TagEnd::Table);
            }
            Event::Text(part) | Event::Code(part) if !is_hidden => text.push_str(&part),
            Event::SoftBreak => text.push(' '),
            Event::HardBreak => text.push('\n'),
            _ => {}
        }
    }
    text.trim().to_owned()
}
