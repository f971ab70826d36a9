//! Writes a schema again with only the keywords that every client takes, with no reference, and to a bounded size.

use serde_json::{Value, json};

use super::keywords::{annotate, bounds};
use super::merged::{Merged, is_null};
use crate::schema::{Keywords, Types, list, words};

/// About 8,000 tokens for one tool.
const MAX_BYTES: usize = 32 << 10;
/// Objects within objects, the arguments counted as the first.
pub(super) const MAX_LEVELS: usize = 9;
/// Schemas within schemas, items and branches included.
const MAX_NESTING: usize = 20;
const SMALL_BYTES: [usize; 3] = [500, 1500, 5000];

/// `schema` is `root` or a part of it. One that is too large loses the ends of its inner descriptions first, and then
/// its deepest levels. Any room that this leaves goes to the small objects below those.
pub(super) fn portable(schema: &Value, root: &Value) -> Keywords {
    let place = match std::ptr::eq(schema, root) {
        true => Place::named("the arguments", 0),
        false => Place::named("the member", 1),
    };
    let write = |levels, brief_from: usize, small, room| {
        let brief_from = brief_from.saturating_add(place.level);
        Writer { root, levels, brief_from, small, room, outer: Vec::new() }.schema(&[schema], place).ok()
    };
    let whole = [usize::MAX, 3, 2].into_iter().find_map(|brief_from| write(MAX_LEVELS, brief_from, 0, MAX_BYTES));
    let deepest = || {
        let fitting = (1..MAX_LEVELS).map_while(|levels| Some((levels, write(levels, 2, 0, MAX_BYTES)?)));
        let (levels, cut) = fitting.last()?;
        Some(SMALL_BYTES.into_iter().map_while(|small| write(levels, 2, small, MAX_BYTES)).last().unwrap_or(cut))
    };
    // The arguments themselves are always listed.
    whole.or_else(deepest).or_else(|| write(0, 1, 0, usize::MAX)).unwrap_or_default()
}

pub(super) struct TooLarge;

#[derive(Clone)]
pub(super) struct Writer<'s> {
    root: &'s Value,
    /// An object at this level only names its members. With 0, an argument has no more than its type and bounds.
    pub levels: usize,
    /// The level from which descriptions are shortened.
    brief_from: usize,
    /// An object that takes no more bytes than this is listed whole, at any level.
    pub small: usize,
    pub room: usize,
    /// The schemas around the one being written, each with its structure and its place's name.
    outer: Vec<(Vec<*const Keywords>, String)>,
}

#[derive(Clone, Copy)]
pub(super) struct Place<'p, 's> {
    pub name: &'p str,
    /// 0 for the whole, 1 for an argument, 2 for its members.
    pub level: usize,
    /// In a branch: the types and parts of the schema that holds it.
    types: Types,
    applied: &'p [&'s Keywords],
    or_null: bool,
}

impl<'p> Place<'p, '_> {
    pub fn named(name: &'p str, level: usize) -> Self {
        Place { name, level, types: Types::ANY, applied: &[], or_null: false }
    }
}

/// The schema that is being written.
pub(super) struct Subject<'p, 's> {
    pub merged: Merged<'s>,
    pub place: Place<'p, 's>,
    /// The rules that are not listed, in words.
    pub notes: Vec<String>,
}

impl<'s> Writer<'s> {
    pub fn schema(&mut self, schemas: &[&'s Value], place: Place<'_, 's>) -> Result<Keywords, TooLarge> {
        let merged = Merged::new(schemas, self.root, place.applied);
        // A union of rules alone, such as of `required`, reads better as a sentence, and no client takes one at the top.
        let is_listed =
            |(part, keyword): &(&Keywords, &str)| place.level > 0 && list(part, keyword).iter().any(has_shape);
        let mut unions = merged.unions.clone();
        let listed = unions.iter().position(is_listed).map(|at| unions.remove(at));
        let branches = listed.map_or(&[][..], |(part, keyword)| list(part, keyword));
        let mut notes: Vec<_> = unions.iter().filter_map(|(part, keyword)| words::sentence(part, keyword)).collect();

        let structure = merged.structure();
        let same = self.outer.iter().rfind(|(outer, _)| !structure.is_empty() && *outer == structure);
        let is_cut = same.is_some() || self.outer.len() >= MAX_NESTING || (self.levels == 0 && place.level > 0);
        notes.extend(same.map(|(_, name)| format!("Has the same form as {name} around it.")));
        let subject = &mut Subject { merged, place, notes };
        let types = self.types(subject, schemas, !branches.is_empty());
        let mut out = if is_cut {
            bounds(subject, types)
        } else {
            self.outer.push((structure, place.name.to_owned()));
            let out =
                if branches.is_empty() { self.by_type(subject, types) } else { self.union(subject, types, branches) };
            self.outer.pop();
            out?
        };
        annotate(&mut out, subject, types, place.level >= self.brief_from);
        let own = out.iter().filter(|(keyword, _)| !is_nested(keyword));
        self.spend(own.map(|(keyword, value)| keyword.len() + value.to_string().len() + 4).sum::<usize>() + 14)?;
        Ok(out)
    }

    /// A schema that names no type is taken to mean the one that its keywords speak of.
    fn types(&self, Subject { merged, place, .. }: &Subject<'_, 's>, schemas: &[&Value], has_branches: bool) -> Types {
        let stated = match has_branches {
            true => schemas.iter().map(|schema| Types::of(schema, self.root)).fold(place.types, Types::and),
            false => merged.types.and(place.types),
        };
        let has = |keywords: &[&str]| keywords.iter().any(|keyword| merged.first(keyword).is_some());
        let types = match stated {
            Types::ANY if has(&["properties", "additionalProperties", "required"]) => Types::OBJECT,
            Types::ANY if has(&["items", "prefixItems"]) => Types::ARRAY,
            // Its keywords contradict each other, and the refusal of a call says how.
            Types::NONE => Types::ANY,
            types => types,
        };
        if place.or_null || (merged.has_null_branch && stated.has(Types::NULL)) { types.or(Types::NULL) } else { types }
    }

    /// Several types become a branch for each.
    fn by_type(&mut self, subject: &mut Subject<'_, 's>, types: Types) -> Result<Keywords, TooLarge> {
        let names = types.without(Types::NULL).names();
        if types == Types::ANY || names.len() < 2 {
            return self.typed(subject, types);
        }
        let mut branches = Vec::new();
        for name in names {
            let null = if branches.is_empty() { types.and(Types::NULL) } else { Types::NONE };
            branches.push(Value::from(self.typed(subject, Types::named(name).or(null))?));
            self.spend(40)?;
        }
        Ok(Keywords::from_iter([("anyOf".to_owned(), branches.into())]))
    }

    fn union(&mut self, subject: &mut Subject<'_, 's>, types: Types, all: &'s [Value]) -> Result<Keywords, TooLarge> {
        let mut out = self.typed(subject, types)?;
        // Each branch has the type.
        if out.iter().all(|(keyword, value)| keyword == "type" || (keyword == "items" && *value == json!({}))) {
            out.clear();
        }
        let mut branches: Vec<&Value> = all.iter().filter(|branch| !is_null(branch, self.root)).collect();
        // A branch that no value can take would only mislead.
        let is_possible = |branch: &&Value| Types::of(branch, self.root).and(types).without(Types::NULL) != Types::NONE;
        if branches.iter().any(is_possible) {
            branches.retain(is_possible);
        }
        // VS Code converts a value to the type of the first branch that can hold it, and text can hold any scalar.
        let is_of = |branch: &Value, wanted: Types| Types::of(branch, self.root).without(Types::NULL) == wanted;
        if [Types::INTEGER, Types::NUMBER, Types::BOOLEAN].iter().any(|it| branches.iter().any(|b| is_of(b, *it))) {
            branches.sort_by_key(|branch| is_of(branch, Types::STRING));
        }
        let applied = &[subject.place.applied, &subject.merged.parts].concat();
        let not_null = if types == Types::ANY { types } else { types.without(Types::NULL) };
        let mut written: Vec<Value> = Vec::new();
        for branch in branches {
            let or_null = written.is_empty() && not_null != types;
            let branch = self.schema(&[branch], Place { types: not_null, applied, or_null, ..subject.place })?;
            let is_bare_union = branch.keys().eq(["anyOf"]);
            for branch in if is_bare_union { list(&branch, "anyOf").to_vec() } else { vec![branch.into()] } {
                written.extend((!written.contains(&branch)).then_some(branch));
            }
        }
        out.insert("anyOf".to_owned(), written.into());
        Ok(out)
    }

    /// The keywords that speak of `types`.
    fn typed(&mut self, subject: &mut Subject<'_, 's>, types: Types) -> Result<Keywords, TooLarge> {
        let mut out = bounds(subject, types);
        if types.has(Types::OBJECT) {
            out.extend(self.members(subject)?);
        }
        let Subject { merged, place, .. } = subject;
        let items: Vec<&Value> = merged.all("items").filter(|items| items.is_object()).collect();
        if types.has(Types::ARRAY) && !items.is_empty() && merged.first("prefixItems").is_none() {
            let items = self.schema(&items, Place::named(&format!("an item of {}", place.name), place.level))?;
            out.insert("items".to_owned(), items.into());
        }
        Ok(out)
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), TooLarge> {
        self.room = self.room.checked_sub(bytes).ok_or(TooLarge)?;
        Ok(())
    }
}

/// Such a keyword's schemas have been counted by themselves.
fn is_nested(keyword: &str) -> bool {
    matches!(keyword, "properties" | "items" | "anyOf" | "additionalProperties")
}

fn has_shape(branch: &Value) -> bool {
    const SHAPING: [&str; 9] = ["type", "properties", "items", "$ref", "allOf", "anyOf", "oneOf", "enum", "const"];
    SHAPING.iter().any(|keyword| branch.get(keyword).is_some())
}
