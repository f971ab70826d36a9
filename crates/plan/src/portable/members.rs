//! The members of an object, in a portable schema.

use serde_json::Value;

use super::schema::{MAX_LEVELS, Place, Subject, TooLarge, Writer};
use super::{describe, is_safe_member, member_alias, stands_for};
use crate::schema::{Keywords, words};

const MAX_NAMED: usize = 40;

impl<'s> Writer<'s> {
    pub fn members(&mut self, subject: &mut Subject<'_, 's>) -> Result<Keywords, TooLarge> {
        if subject.place.level < self.levels.max(1) {
            return self.list_members(subject);
        }
        Ok(self.list_members_if_small(subject).unwrap_or_else(|| {
            name_members(subject);
            Keywords::new()
        }))
    }

    fn list_members_if_small(&mut self, subject: &mut Subject<'_, 's>) -> Option<Keywords> {
        let room = Some(self.small.min(self.room)).filter(|room| *room > 0 && subject.place.level < MAX_LEVELS)?;
        let mut trial = self.clone();
        (trial.levels, trial.small, trial.room) = (MAX_LEVELS, 0, room);
        let listed = trial.list_members(subject).ok()?;
        self.room -= room - trial.room;
        Some(listed)
    }

    fn list_members(&mut self, Subject { merged, place, notes }: &mut Subject<'_, 's>) -> Result<Keywords, TooLarge> {
        let members = merged.members();
        let names: Vec<&str> = members.keys().copied().collect();
        let listed_name = |name: &str| if is_safe_member(name) { name.to_owned() } else { member_alias(name, &names) };
        let mut properties = Keywords::new();
        for (name, schemas) in &members {
            if schemas.iter().any(|schema| **schema == false) {
                notes.push(format!("Do not give `{name}`."));
                continue;
            }
            let mut member = self.schema(schemas, Place::named(&format!("the `{name}`"), place.level + 1))?;
            if !is_safe_member(name) {
                describe(&mut member, &stands_for(name));
            }
            self.spend(name.len() + 4)?;
            properties.insert(listed_name(name), member.into());
        }
        let (declared, undeclared): (Vec<&str>, Vec<&str>) =
            merged.required().into_iter().partition(|name| properties.contains_key(&listed_name(name)));
        notes.extend(must_have(&undeclared));
        // It speaks of the members that no pattern matches, and patterns are not listed.
        let others = match merged.first("additionalProperties").filter(|_| merged.first("patternProperties").is_none())
        {
            Some(schema @ Value::Object(_)) => {
                let name = format!("a member of {}", place.name);
                Some(self.schema(&[schema], Place::named(&name, place.level + 1))?.into())
            }
            other => other.cloned(),
        };
        let keywords = [
            ("properties", (place.level == 0 || !properties.is_empty()).then(|| properties.into())),
            ("required", (!declared.is_empty()).then(|| declared.into_iter().map(listed_name).collect())),
            ("additionalProperties", others),
        ];
        Ok(keywords.into_iter().filter_map(|(keyword, value)| Some((keyword.to_owned(), value?))).collect())
    }
}

fn name_members(Subject { merged, notes, .. }: &mut Subject<'_, '_>) {
    let (mut names, required): (Vec<&str>, _) = (merged.members().into_keys().collect(), merged.required());
    names.sort_by_key(|name| !required.contains(name));
    let more = if names.len() > MAX_NAMED { " and more" } else { "" };
    names.truncate(MAX_NAMED);
    notes.extend((!names.is_empty()).then(|| format!("Its members are {}{more}.", names.join(", "))));
    notes.extend(must_have(&required));
}

fn must_have(names: &[&str]) -> Option<String> {
    (!names.is_empty()).then(|| format!("Must have {}.", words::quoted(names, ", ")))
}
