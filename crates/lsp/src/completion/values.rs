//! The words and names that a value could be, or could hold.

use std::rc::Rc;

use naftiko_plan::{Reader, StepOutcome, Symbol, SymbolKind, Symbols, Visible};
use naftiko_spec::Version;

use super::{Icon, Item, Place};
use crate::cursor::Cursor;

const CLAIMS: &str = "auth.claims";
const CONDITION_KEYS: [&str; 6] = ["onlyIf", "if", "until", "successCriteria", "items", "limit"];

/// The resolver does not reach the conditions of a step that still lacks a key, so those are known by name.
pub fn is_condition(cursor: &Cursor<'_>, symbols: &Symbols) -> bool {
    matches!(cursor.known_key(), ("Step", key) if CONDITION_KEYS.contains(&key))
        || cursor.get(&symbols.scopes).is_some_and(|scope| scope.reader == Reader::Condition)
}

pub fn names_a_target(cursor: &Cursor<'_>) -> bool {
    matches!(cursor.known_key(), (_, "call" | "what" | "ref" | "naftiko"))
}

/// `typed` is the dotted name that ends at the cursor.
pub fn complete(place: &Place<'_>, typed: &str, symbols: &Symbols, is_condition: bool) -> Vec<Item> {
    let (cursor, nothing) = (place.cursor, Visible::default());
    let scope = cursor.look_in(&symbols.scopes).next().unwrap_or(&nothing);
    let names = Names { symbols, scope, typed, is_condition };
    let listed = |lists: &[&Vec<Rc<Symbol>>]| {
        lists.iter().copied().flatten().map(|it| Item::of(symbols, it, &*it.name)).collect::<Vec<_>>()
    };
    let (record, key) = cursor.known_key();
    let is_argument = matches!(key, "with" | "lookupValue");
    if is_condition {
        return names.in_condition(place.before);
    }
    if let Some((_, tag)) = place.before.rsplit_once("{{").filter(|(_, tag)| !tag.contains("}}")) {
        let is_prose = matches!(key, "description" | "label" | "source");
        let has_binds = scope.reader == Reader::Template || key == "with";
        return if is_prose || tag.contains(['|', '!']) { Vec::new() } else { names.in_template(place, has_binds) };
    }
    let is_in_function = cursor.levels.iter().any(|level| **level.key == *"aggregates");
    match (record, key) {
        ("Document", "naftiko") => Version::NAMES.iter().rev().map(|(name, _)| Item::new(*name, Icon::Word)).collect(),
        (_, "call" | "what") if record == "Step" || is_in_function => {
            listed(&[&symbols.operations, &symbols.functions])
        }
        (_, "call") => listed(&[&symbols.operations]),
        (_, "ref") => listed(&[&symbols.functions]),
        (_, "targetNamespace") => listed(&[&symbols.upstreams]),
        // That of a GraphQL upstream is a file.
        ("Upstream", "schema") => Vec::new(),
        (_, "schema" | "returns") if cursor.levels.last().is_some_and(|it| it.known.is_some()) => {
            listed(&[&symbols.schemas])
        }
        ("Step", "index") => names.dotted("", is_result),
        ("Mapping", "value") => names.dotted("$.", |_| true),
        _ if is_argument => names.in_argument(place),
        _ => cursor.expected.words().into_iter().map(|word| Item::new(word, Icon::Word)).collect(),
    }
}

fn is_result(kind: SymbolKind) -> bool {
    matches!(kind, SymbolKind::Step | SymbolKind::Item)
}

struct Names<'a> {
    symbols: &'a Symbols,
    scope: &'a Visible,
    typed: &'a str,
    is_condition: bool,
}

impl Names<'_> {
    /// The names of these kinds after `prefix`. Once one of them and a dot are typed, its members.
    fn dotted(&self, prefix: &str, is_wanted: impl Fn(SymbolKind) -> bool) -> Vec<Item> {
        let mut items = Vec::new();
        for symbol in self.scope.names.iter().filter(|symbol| is_wanted(symbol.kind)) {
            let name = format!("{prefix}{}", self.spelt(symbol));
            let Some(rest) = self.typed.strip_prefix(&name).filter(|rest| rest.starts_with('.')) else {
                items.extend(self.may_mean(&name).then(|| Item::of(self.symbols, symbol, name)));
                continue;
            };
            let (path, _) = rest.rsplit_once('.').unwrap_or_default();
            let holder = self.symbols.descend(symbol, path.split('.').skip(1));
            let members = holder.into_iter().flat_map(|holder| self.symbols.members(&holder));
            return members.map(|it| Item::of(self.symbols, &it, format!("{name}{path}.{}", it.name))).collect();
        }
        items
    }

    /// The editor narrows the list by what is typed. After a dot, we know that the start is meant as it stands.
    fn may_mean(&self, name: &str) -> bool {
        self.typed.find('.').is_none_or(|dot| name.starts_with(&self.typed[..=dot]))
    }

    fn spelt(&self, symbol: &Symbol) -> String {
        if self.is_condition { symbol.name.replace('-', "_") } else { symbol.name.to_string() }
    }

    /// The inputs after `tools.`, `rest.` or the adapter's namespace, once that is typed.
    fn prefixed_inputs(&self) -> Option<Vec<Item>> {
        let (prefix, _) = self.typed.split_once('.')?;
        let means_input = ["tools", "tool", "rest", &self.scope.namespace].contains(&prefix) && !prefix.is_empty();
        means_input.then(|| self.dotted(&format!("{prefix}."), |kind| !is_result(kind)))
    }

    fn in_template(&self, place: &Place<'_>, has_binds: bool) -> Vec<Item> {
        let mut items = self.prefixed_inputs().unwrap_or_else(|| self.dotted("", |_| true));
        let binds = self.symbols.binds.iter().rev().filter(|bind| has_binds && self.may_mean(&bind.name));
        items.extend(binds.map(|bind| Item::of(self.symbols, bind, &*bind.name)));
        // Few templates read a claim, so it is offered only once it has been begun.
        let is_begun = !self.typed.is_empty() && CLAIMS.starts_with(self.typed);
        items.extend(is_begun.then(|| Item::new(CLAIMS, Icon::Constant)));
        let is_closed = place.after.split("{{").next().is_some_and(|rest| rest.contains("}}"));
        if !is_closed {
            items.iter_mut().for_each(|item| item.text.push_str("}}"));
        }
        items
    }

    fn in_condition(&self, before: &str) -> Vec<Item> {
        let lead = before.strip_suffix(self.typed).unwrap_or(before);
        if let Some(compared) = lead.strip_suffix(['\'', '"']).map(str::trim_end).and_then(|it| it.strip_suffix('=')) {
            let is_outcome = compared
                .trim_end_matches(['=', '!', ' '])
                .rsplit([' ', '('])
                .next()
                .is_some_and(|it| it.contains("outcome."));
            return StepOutcome::ALL.iter().filter(|_| is_outcome).map(|it| Item::new(it.word(), Icon::Word)).collect();
        }
        if self.typed.starts_with("outcome.") {
            return self.dotted("outcome.", |kind| kind == SymbolKind::Step);
        }
        let mut items = self.dotted("", |_| true);
        let built_in = ["outcome", CLAIMS].into_iter().filter(|name| self.may_mean(name));
        items.extend(built_in.map(|name| Item::new(name, Icon::Constant)));
        items
    }

    /// A value of `with` is a path from a step, or a template.
    fn in_argument(&self, place: &Place<'_>) -> Vec<Item> {
        if self.typed.starts_with('$') {
            return self.dotted("$.", |_| true);
        }
        let lead = place.before.strip_suffix(self.typed).unwrap_or(place.before);
        let is_quoted = lead.ends_with(['"', '\'']);
        if !lead.trim_end_matches(['"', '\'']).trim_end().ends_with([':', '-', '[', ',']) {
            return Vec::new();
        }
        self.prefixed_inputs().unwrap_or_else(|| {
            let quote = if is_quoted { "" } else { "\"" };
            let as_template = |item: Item| Item { text: format!("{quote}{{{{{}}}}}{quote}", item.label), ..item };
            self.dotted("", |_| true).into_iter().map(as_template).collect()
        })
    }
}
