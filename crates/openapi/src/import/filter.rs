//! `--tag`, `--operation` and `--exclude`.

use globset::{GlobBuilder, GlobMatcher};
use indexmap::IndexSet;
use naftiko_spec::suggest;

use super::ImportOptions;
use super::document::Endpoint;

/// An endpoint with its tool's name.
pub type Named<'a> = (String, &'a Endpoint<'a>);

struct Pattern<'p> {
    text: &'p str,
    glob: Option<GlobMatcher>,
}

impl<'p> Pattern<'p> {
    fn new(text: &'p str) -> Self {
        // In a path, braces hold a parameter and offer no choice.
        let escaped = if text.contains('/') { text.replace('{', "\\{").replace('}', "\\}") } else { text.to_owned() };
        let glob = || GlobBuilder::new(&escaped).case_insensitive(true).backslash_escape(true).build().ok();
        Pattern { text, glob: text.contains(['*', '?', '[', '{']).then(glob).flatten().map(|it| it.compile_matcher()) }
    }

    fn matches(&self, name: &str) -> bool {
        self.text == name || self.glob.as_ref().is_some_and(|glob| glob.is_match(name))
    }

    fn is_tag_of(&self, (_, endpoint): &Named) -> bool {
        endpoint.tags().any(|tag| tag.eq_ignore_ascii_case(self.text) || self.matches(tag))
    }

    fn is_name_of(&self, (tool, endpoint): &Named) -> bool {
        let is_route = || self.matches(endpoint.path) || self.matches(&endpoint.to_string());
        self.matches(tool)
            || endpoint.id().is_some_and(|id| self.matches(id))
            || (self.text.contains('/') && is_route())
    }

    fn covers(&self, named: &Named) -> bool {
        self.is_name_of(named) || self.is_tag_of(named)
    }
}

pub fn select<'a>(mut all: Vec<Named<'a>>, options: &ImportOptions) -> Result<Vec<Named<'a>>, String> {
    let [tags, operations, excluded] = [&options.tags, &options.operations, &options.excluded]
        .map(|texts| texts.iter().map(|text| Pattern::new(text)).collect::<Vec<_>>());
    let known_tags: IndexSet<&str> = all.iter().flat_map(|(_, endpoint)| endpoint.tags()).collect();
    let (known_tags, known_names) = (known_tags.iter().copied(), all.iter().map(|(tool, _)| tool.as_str()));
    if let Some(Pattern { text, .. }) = tags.iter().find(|it| !all.iter().any(|named| it.is_tag_of(named))) {
        return Err(format!("no operation has the tag `{text}`; {}", suggest(text, known_tags)));
    }
    if let Some(Pattern { text, .. }) = operations.iter().find(|it| !all.iter().any(|named| it.is_name_of(named))) {
        return Err(format!("there is no operation `{text}`; {}", suggest(text, known_names)));
    }
    if let Some(Pattern { text, .. }) = excluded.iter().find(|it| !all.iter().any(|named| it.covers(named))) {
        let help = suggest(text, known_names.chain(known_tags));
        return Err(format!("`--exclude {text}` matches no operation, tag or path; {help}"));
    }
    if !tags.is_empty() || !operations.is_empty() {
        all.retain(|named| {
            tags.iter().any(|it| it.is_tag_of(named)) || operations.iter().any(|it| it.is_name_of(named))
        });
    }
    all.retain(|named| !excluded.iter().any(|it| it.covers(named)));
    if all.is_empty() && !excluded.is_empty() {
        return Err("`--exclude` leaves no operation".to_owned());
    }
    Ok(all)
}
