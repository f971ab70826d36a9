//! Writes a schema again with only the keywords that every client takes, with no reference, and to a bounded size.

use serde_json::{Value, json};

use super::merged::{Merged, is_null};
use super::{describe, is_safe_member, member_alias, pattern, stands_for};
use crate::schema::{Keywords, Types, list, words};

/// About 8,000 tokens for one tool.
const MAX_BYTES: usize = 32 << 10;
/// Objects within objects, the arguments counted as the first.
const MAX_LEVELS: usize = 9;
/// Schemas within schemas, items and branches included.
const MAX_NESTING: usize = 20;
const SMALL_BYTES: [usize; 3] = [500, 1500, 5000];
const BRIEF_CHARS: usize = 160;
const BRIEF_CHOICES: usize = 100;
const NAMED_MEMBERS: usize = 40;
/// The keywords that are listed as they are, with the type that each speaks of.
const BOUNDS: [(&str, Types); 6] = [
    ("minimum", Types::INTEGER),
    ("maximum", Types::INTEGER),
    ("minLength", Types::STRING),
    ("maxLength", Types::STRING),
    ("minItems", Types::ARRAY),
    ("maxItems", Types::ARRAY),
];

/// A schema that is too large loses the ends of its inner descriptions first, and then its deepest levels. Any room that
/// this leaves goes to the small objects below those.
pub(super) fn portable(root: &Value) -> Keywords {
    let write = |levels, brief_from, small, room| {
        let mut writer = Writer { root, levels, brief_from, small, room, outer: Vec::new() };
        writer.schema(&[root], Place { name: "the arguments", ..Place::ROOT }).ok()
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

struct TooLarge;

struct Writer<'s> {
    root: &'s Value,
    /// An object at this level only names its members. With 0, an argument has no more than its type and bounds.
    levels: usize,
    /// The level from which descriptions are shortened.
    brief_from: usize,
    /// An object that takes no more bytes than this is listed whole, at any level.
    small: usize,
    room: usize,
    /// The schemas around the one being written, each with its structure and its member's name.
    outer: Vec<(Vec<*const Keywords>, String)>,
}

#[derive(Clone, Copy)]
struct Place<'p, 's> {
    name: &'p str,
    /// 0 for the whole, 1 for an argument, 2 for its members.
    level: usize,
    /// In a branch: the types and parts of the schema that holds it.
    types: Types,
    applied: &'p [&'s Keywords],
    or_null: bool,
}

impl Place<'_, '_> {
    const ROOT: Self = Place { name: "", level: 0, types: Types::ANY, applied: &[], or_null: false };
}

impl<'s> Writer<'s> {
    fn schema(&mut self, schemas: &[&'s Value], place: Place<'_, 's>) -> Result<Keywords, TooLarge> {
        let merged = Merged::new(schemas, self.root, place.applied);
        let (mut out, mut notes) = (Keywords::new(), Vec::new());
        // A union of rules alone, such as of `required`, reads better as a sentence, and no client takes one at the top.
        let union = merged.unions.iter().position(|(part, keyword)| list(part, keyword).iter().any(has_shape));
        let union = union.filter(|_| place.level > 0);
        let branches = union.map_or(&[][..], |at| list(merged.unions[at].0, merged.unions[at].1));
        let others = merged.unions.iter().enumerate().filter(|(at, _)| Some(*at) != union);
        notes.extend(others.filter_map(|(_, (part, keyword))| words::sentence(part, keyword)));

        let structure = merged.structure();
        let same = self.outer.iter().rfind(|(outer, _)| !structure.is_empty() && *outer == structure);
        let is_cut = same.is_some() || self.outer.len() >= MAX_NESTING || (self.levels == 0 && place.level > 0);
        notes.extend(same.map(|(_, name)| format!("Has the same form as {name} around it.")));
        let types = self.types(&merged, schemas, branches, place);
        if is_cut {
            write_type(&mut out, types);
            out.extend(out.contains_key("type").then(|| self.bounds(&merged, types, &mut notes)).unwrap_or_default());
        } else {
            self.outer.push((structure, place.name.to_owned()));
            out = match branches {
                [] => self.by_type(&merged, types, place, &mut notes)?,
                _ => self.union(&merged, types, branches, place, &mut notes)?,
            };
            self.outer.pop();
        }
        if out.get("type").is_some_and(|kind| kind == "array" || kind[0] == "array") {
            out.entry("items").or_insert_with(|| json!({}));
        }
        self.annotate(&mut out, &merged, types, place, notes);
        let own = out.iter().filter(|(keyword, _)| !is_nested(keyword));
        self.spend(own.map(|(keyword, value)| keyword.len() + value.to_string().len() + 4).sum::<usize>() + 14)?;
        Ok(out)
    }

    /// A schema that names no type is taken to mean the one that its keywords speak of.
    fn types(&self, merged: &Merged<'s>, schemas: &[&Value], branches: &[Value], place: Place<'_, 's>) -> Types {
        let stated = match branches {
            [] => merged.types,
            _ => schemas.iter().map(|schema| Types::of(schema, self.root)).fold(Types::ANY, Types::and),
        };
        let has = |keywords: &[&str]| keywords.iter().any(|keyword| merged.first(keyword).is_some());
        let types = match stated.and(place.types) {
            Types::ANY if has(&["properties", "additionalProperties", "required"]) => Types::OBJECT,
            Types::ANY if has(&["items", "prefixItems"]) => Types::ARRAY,
            // Its keywords contradict each other, and the refusal of a call says how.
            Types::NONE => Types::ANY,
            types => types,
        };
        let names_null = merged.has_null_branch && stated.and(place.types).has(Types::NULL);
        if place.or_null || names_null { types.or(Types::NULL) } else { types }
    }

    /// Several types become a branch for each.
    fn by_type(
        &mut self,
        merged: &Merged<'s>,
        types: Types,
        place: Place<'_, 's>,
        notes: &mut Vec<String>,
    ) -> Result<Keywords, TooLarge> {
        let names = types.without(Types::NULL).names();
        if types == Types::ANY || names.len() < 2 {
            return self.typed(merged, types, place, notes);
        }
        let mut branches = Vec::new();
        for name in names {
            let null = if branches.is_empty() { types.and(Types::NULL) } else { Types::NONE };
            let mut branch = self.typed(merged, Types::named(name).or(null), place, notes)?;
            if name == "array" {
                branch.entry("items").or_insert_with(|| json!({}));
            }
            self.spend(24)?;
            branches.push(Value::from(branch));
        }
        Ok(Keywords::from_iter([("anyOf".to_owned(), branches.into())]))
    }

    fn union(
        &mut self,
        merged: &Merged<'s>,
        types: Types,
        branches: &'s [Value],
        place: Place<'_, 's>,
        notes: &mut Vec<String>,
    ) -> Result<Keywords, TooLarge> {
        let mut out = self.typed(merged, types, place, notes)?;
        let mut branches: Vec<&Value> = branches.iter().filter(|branch| !is_null(branch, self.root)).collect();
        // VS Code converts a value to the type of the first branch that can hold it, and text can hold any scalar.
        let is_of = |branch: &Value, wanted: Types| Types::of(branch, self.root).without(Types::NULL) == wanted;
        if [Types::INTEGER, Types::NUMBER, Types::BOOLEAN].iter().any(|it| branches.iter().any(|b| is_of(b, *it))) {
            branches.sort_by_key(|branch| is_of(branch, Types::STRING));
        }
        let applied = [place.applied, &merged.parts].concat();
        let mut written: Vec<Value> = Vec::new();
        for branch in branches {
            let or_null = written.is_empty() && types != Types::ANY && types.has(Types::NULL);
            let inner = if types == Types::ANY { types } else { types.without(Types::NULL) };
            let mut branch = self.schema(&[branch], Place { types: inner, applied: &applied, or_null, ..place })?;
            let flat = match branch.get_mut("anyOf").map(Value::take) {
                Some(Value::Array(inner)) if branch.len() == 1 => inner,
                inner => {
                    branch.extend(inner.map(|inner| ("anyOf".to_owned(), inner)));
                    vec![branch.into()]
                }
            };
            flat.into_iter().for_each(|branch| written.extend((!written.contains(&branch)).then_some(branch)));
        }
        // Each branch has the type.
        if out.keys().eq(["type"]) {
            out.clear();
        }
        out.insert("anyOf".to_owned(), written.into());
        Ok(out)
    }

    /// The keywords that speak of `types`.
    fn typed(
        &mut self,
        merged: &Merged<'s>,
        types: Types,
        place: Place<'_, 's>,
        notes: &mut Vec<String>,
    ) -> Result<Keywords, TooLarge> {
        let mut out = Keywords::new();
        write_type(&mut out, types);
        out.extend(self.bounds(merged, types, notes));
        if types.has(Types::OBJECT) {
            self.members(&mut out, merged, place, notes)?;
        }
        let items: Vec<&Value> = merged.all("items").filter(|items| items.is_object()).collect();
        if types.has(Types::ARRAY) && !items.is_empty() && merged.first("prefixItems").is_none() {
            let place = Place { name: &format!("an item of {}", place.name), level: place.level, ..Place::ROOT };
            out.insert("items".to_owned(), self.schema(&items, place)?.into());
        }
        Ok(out)
    }

    fn bounds(&self, merged: &Merged<'s>, types: Types, notes: &mut Vec<String>) -> Keywords {
        let mut out = Keywords::new();
        for (keyword, _) in BOUNDS.into_iter().filter(|(_, of)| types.has(*of)) {
            let sign = if keyword.starts_with("min") { 1.0 } else { -1.0 };
            let strictness = |bound: &Value| sign * bound.as_f64().unwrap_or_default();
            let bounds = merged.all(keyword).filter(|bound| bound.is_number());
            let strictest = bounds.max_by(|a, b| strictness(a).total_cmp(&strictness(b)));
            out.extend(strictest.map(|bound| (keyword.to_owned(), bound.clone())));
        }
        for part in merged.parts.iter().filter(|_| types.has(Types::STRING)) {
            match part.get("pattern").and_then(Value::as_str) {
                Some(text) if !out.contains_key("pattern") && pattern::is_portable(text) => {
                    out.insert("pattern".to_owned(), text.into());
                }
                _ => notes.extend(words::sentence(part, "pattern")),
            }
        }
        out
    }

    fn members(
        &mut self,
        out: &mut Keywords,
        merged: &Merged<'s>,
        place: Place<'_, 's>,
        notes: &mut Vec<String>,
    ) -> Result<(), TooLarge> {
        let (mut members, required) = (merged.members(), merged.required());
        let names: Vec<&str> = members.keys().copied().collect();
        members.retain(|name, schemas| {
            let is_forbidden = schemas.iter().any(|schema| **schema == false);
            notes.extend(is_forbidden.then(|| format!("Do not give `{name}`.")));
            !is_forbidden
        });
        if place.level >= self.levels.max(1) {
            if self.members_if_small(out, merged, place, notes) {
                return Ok(());
            }
            members.sort_by_key(|name, _| !required.contains(name));
            let shown: Vec<&str> = members.keys().copied().take(NAMED_MEMBERS).collect();
            let more = if members.len() > shown.len() { " and more" } else { "" };
            notes.extend((!shown.is_empty()).then(|| format!("Its members are {}{more}.", shown.join(", "))));
            notes.extend((!required.is_empty()).then(|| format!("Must have {}.", words::quoted(&required, ", "))));
            return Ok(());
        }
        let listed_name = |name: &str| if is_safe_member(name) { name.to_owned() } else { member_alias(name, &names) };
        let mut properties = Keywords::new();
        for (name, schemas) in &members {
            let place = Place { name: &format!("the `{name}`"), level: place.level + 1, ..Place::ROOT };
            let mut member = self.schema(schemas, place)?;
            if !is_safe_member(name) {
                describe(&mut member, &stands_for(name));
            }
            self.spend(name.len() + 4)?;
            properties.insert(listed_name(name), member.into());
        }
        out.extend((place.level == 0 || !properties.is_empty()).then(|| ("properties".to_owned(), properties.into())));
        let (declared, undeclared): (Vec<&str>, Vec<&str>) = required.iter().partition(|it| members.contains_key(**it));
        out.extend(
            (!declared.is_empty()).then(|| ("required".to_owned(), declared.into_iter().map(listed_name).collect())),
        );
        notes.extend((!undeclared.is_empty()).then(|| format!("Must have {}.", words::quoted(&undeclared, ", "))));

        // It speaks of the members that no pattern matches, and patterns are not listed.
        let other = merged.first("additionalProperties").filter(|_| merged.first("patternProperties").is_none());
        let other = match other {
            Some(schema @ Value::Object(_)) => {
                let place =
                    Place { name: &format!("a member of {}", place.name), level: place.level + 1, ..Place::ROOT };
                Some(self.schema(&[schema], place)?.into())
            }
            other => other.cloned(),
        };
        out.extend(other.map(|other| ("additionalProperties".to_owned(), other)));
        Ok(())
    }

    fn members_if_small(
        &mut self,
        out: &mut Keywords,
        merged: &Merged<'s>,
        place: Place<'_, 's>,
        notes: &mut Vec<String>,
    ) -> bool {
        if self.small == 0 {
            return false;
        }
        let room = self.small.min(self.room);
        let mut writer = Writer { levels: MAX_LEVELS, small: 0, room, outer: self.outer.clone(), ..*self };
        let (mut whole, mut more_notes) = (Keywords::new(), Vec::new());
        let fits = writer.members(&mut whole, merged, place, &mut more_notes).is_ok();
        if fits {
            self.room -= room - writer.room;
            out.extend(whole);
            notes.extend(more_notes);
        }
        fits
    }

    /// Adds the choices, the default and the description, which ends in the rules that could not be listed.
    fn annotate(
        &self,
        out: &mut Keywords,
        merged: &Merged<'s>,
        types: Types,
        place: Place<'_, 's>,
        notes: Vec<String>,
    ) {
        let is_brief = place.level >= self.brief_from;
        let mut sentences = Vec::new();
        if let Some(mut choices) = merged.choices().filter(|choices| !choices.is_empty()) {
            let is_text = |choice: &Value| choice.as_str().is_some_and(|text| !text.is_empty());
            choices.retain(|choice| types.has(Types::of_value(choice)));
            choices.extend((types.has(Types::NULL) && !choices.contains(&Value::Null)).then_some(Value::Null));
            if types == Types::STRING && choices.iter().all(is_text) && !(is_brief && choices.len() > BRIEF_CHOICES) {
                write_type(out, types);
                out.extend((!choices.is_empty()).then(|| ("enum".to_owned(), choices.into())));
            } else {
                let one_of = if choices.len() > 1 { "one of " } else { "" };
                sentences.push(format!("Must be {one_of}{}.", words::choices(&choices)));
            }
        }
        for keyword in ["default", "title", "x-mcp-header", "exclusiveMinimum"] {
            let is_wanted = place.level > 0 && (keyword != "title" || merged.first("description").is_none());
            out.extend(merged.first(keyword).filter(|_| is_wanted).map(|value| (keyword.to_owned(), value.clone())));
        }
        if let Some(text) = merged.first("description").and_then(Value::as_str) {
            out.insert("description".to_owned(), if is_brief { first_sentence(text) } else { text.to_owned() }.into());
        }
        let is_said = |keyword: &str| match keyword {
            "pattern" | "anyOf" | "oneOf" => false,
            "example" | "examples" => !is_brief,
            _ => true,
        };
        for part in &merged.parts {
            sentences.extend(part.keys().filter(|it| is_said(it)).filter_map(|it| words::sentence(part, it)));
        }
        sentences.iter().chain(&notes).for_each(|sentence| describe(out, sentence));
    }

    fn spend(&mut self, bytes: usize) -> Result<(), TooLarge> {
        self.room = self.room.checked_sub(bytes).ok_or(TooLarge)?;
        Ok(())
    }
}

/// One type, and null beside it, can be listed as `type`.
fn write_type(out: &mut Keywords, types: Types) {
    match types.names()[..] {
        [name] => out.insert("type".to_owned(), name.into()),
        [name, "null"] => out.insert("type".to_owned(), json!([name, "null"])),
        _ => None,
    };
}

fn is_nested(keyword: &str) -> bool {
    matches!(keyword, "properties" | "items" | "anyOf" | "additionalProperties")
}

fn has_shape(branch: &Value) -> bool {
    const SHAPING: [&str; 9] = ["type", "properties", "items", "$ref", "allOf", "anyOf", "oneOf", "enum", "const"];
    SHAPING.iter().any(|keyword| branch.get(keyword).is_some())
}

fn first_sentence(text: &str) -> String {
    let text = text.trim();
    let end = [". ", ".\n", "\n\n"].iter().filter_map(|stop| text.find(stop)).min().map_or(text.len(), |at| at + 1);
    words::shorten(text[..end].trim_end().to_owned(), BRIEF_CHARS)
}
