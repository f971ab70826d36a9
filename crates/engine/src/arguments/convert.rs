//! Gives a value its declared type, where it can mean only one thing. Anything else stays, for the refusal to show.

use naftiko_plan::portable::{is_safe_member, member_alias};
use naftiko_plan::schema::{Declared, Types};
use serde_json::{Map, Number, Value};

use super::ArgumentCheck;

/// Up to here, a client that holds numbers as doubles has lost no digit.
const MAX_EXACT: f64 = 9_007_199_254_740_992.0;

#[derive(Clone, Copy)]
pub(super) struct Converter {
    /// Text from a URL or a command line is one item of a list, whatever it holds.
    pub comes_as_text: bool,
    pub check: ArgumentCheck,
    /// Whether null stands for a member that is left out.
    pub drops_nulls: bool,
}

impl Converter {
    pub fn argument(self, value: &mut Value, declared: &Declared<'_>) {
        self.retype(value, declared);
        self.contents(value, declared);
    }

    /// An operator who leaves nested checks to the upstream does not trust the nested types either.
    fn inner(self, value: &mut Value, declared: &Declared<'_>) {
        if self.check == ArgumentCheck::All {
            self.retype(value, declared);
        }
        self.contents(value, declared);
    }

    fn retype(self, value: &mut Value, declared: &Declared<'_>) {
        let converted = match declared.types() {
            types if types.has(Types::of_value(value)) => whole_number(value).filter(|_| !types.has(Types::NUMBER)),
            // Such a text is a name, where the number is a port.
            _ if value.is_number() && declared.values("format").iter().any(|format| *format == "int-or-string") => None,
            types => as_one_of(value, types).or_else(|| self.as_list(value, types, declared)),
        };
        if let Some(converted) = converted {
            *value = converted;
        }
    }

    fn contents(self, value: &mut Value, declared: &Declared<'_>) {
        match value {
            Value::Array(items) => {
                let (first, alike) = (declared.first_items(), declared.items());
                let schemas = first.iter().chain(alike.iter().cycle());
                items.iter_mut().zip(schemas).for_each(|(item, declared)| self.inner(item, declared));
            }
            Value::Object(members) => {
                restore_names(members, declared);
                let others = declared.other_members();
                members.retain(|name, member| {
                    let named = declared.member(name);
                    let refuses_null = |schema: &Declared<'_>| !schema.types().has(Types::NULL);
                    let means_absent = self.drops_nulls && member.is_null() && named.as_ref().is_some_and(refuses_null);
                    if let Some(schema) = named.as_ref().or(others.as_ref()) {
                        self.inner(member, schema);
                    }
                    !(means_absent && self.check == ArgumentCheck::All && !declared.requires(name))
                });
            }
            _ => {}
        }
    }

    /// One item in place of a list. `"a,b"` could be one item or two, and `"[a"` is a list gone wrong.
    fn as_list(self, value: &Value, types: Types, declared: &Declared<'_>) -> Option<Value> {
        let items = declared.items().map_or(Types::ANY, |items| items.types());
        let is_unclear = |text: &str| {
            matches!(text.trim(), "" | "null" | "None") || text.contains([',', '\n']) || text.starts_with(['[', '{'])
        };
        if !types.has(Types::ARRAY)
            || value.is_null()
            || (!self.comes_as_text && value.as_str().is_some_and(is_unclear))
        {
            return None;
        }
        let item = if items.has(Types::of_value(value)) { value.clone() } else { as_one_of(value, items)? };
        // An object with a list inside, such as `{"items": […]}`, is more likely a wrapper than an item of any kind.
        (!(item.is_object() && items == Types::ANY)).then(|| Value::Array(vec![item]))
    }
}

/// JSON text, where the schema takes no text.
pub(super) fn parse_container(value: &mut Value, types: Types) {
    let parsed = as_one_of(value, types).filter(|it| (it.is_object() || it.is_array()) && !types.has(Types::STRING));
    parsed.into_iter().for_each(|parsed| *value = parsed);
}

fn as_one_of(value: &Value, types: Types) -> Option<Value> {
    let converted = match value {
        Value::String(text) if text.eq_ignore_ascii_case("true") => true.into(),
        Value::String(text) if text.eq_ignore_ascii_case("false") => false.into(),
        Value::String(text) => match serde_json::from_str(text).ok()? {
            Value::String(_) => return None,
            spelt if types.has(Types::NUMBER) => spelt,
            // `"1.0000000000000000001"` is whole as a double, and no integer.
            number @ Value::Number(_) if is_float(&number) => whole_number(&number)?,
            spelt => spelt,
        },
        Value::Bool(truth) => truth.to_string().into(),
        // A fraction is not taken as text, since a client sends the version 3.10 as 3.1.
        Value::Number(number) if !is_float(value) && !may_be_rounded(number) => number.to_string().into(),
        _ => return None,
    };
    types.has(Types::of_value(&converted)).then_some(converted)
}

/// Whether it is large, and has just the digits that a double would be printed with.
fn may_be_rounded(number: &Number) -> bool {
    number.as_f64().is_none_or(|double| double.abs() >= MAX_EXACT && double.to_string() == number.as_str())
}

fn is_float(value: &Value) -> bool {
    value.as_number().is_some_and(|number| number.as_str().bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E')))
}

/// `10.0` and `1e3` pass as integers in JSON Schema, and in few upstreams.
fn whole_number(value: &Value) -> Option<Value> {
    let text = value.as_number().filter(|_| is_float(value))?.as_str();
    let digits = match text.split_once('.') {
        Some((whole, fraction)) if fraction.bytes().all(|digit| digit == b'0') => whole.to_owned(),
        _ if text.contains(['e', 'E']) => {
            value.as_f64().filter(|double| double.fract() == 0.0 && double.abs() < MAX_EXACT)?.to_string()
        }
        _ => return None,
    };
    serde_json::from_str(&digits).ok()
}

/// Such a number is valid as an integer, so no fault of the schema's would lead to it.
pub(super) fn may_hold_whole_float(value: &Value) -> bool {
    match value {
        Value::Number(_) => whole_number(value).is_some(),
        Value::Array(items) => items.iter().any(may_hold_whole_float),
        Value::Object(members) => members.values().any(may_hold_whole_float),
        _ => false,
    }
}

/// Gives each member that came under its listed alias its own name again, in the same position.
fn restore_names(members: &mut Map<String, Value>, declared: &Declared<'_>) {
    let names = declared.member_names();
    for name in names.iter().filter(|name| !is_safe_member(name)) {
        // The siblings that decided the alias may be those of one branch only.
        let aliases = [member_alias(name, &names), member_alias(name, &[])];
        let mut aliases = aliases.iter().filter(|alias| !names.contains(&alias.as_str()));
        let found = aliases.find_map(|alias| Some((members.keys().position(|key| key == alias)?, alias)));
        if let Some((at, alias)) = found.filter(|_| !members.contains_key(*name)) {
            let value = members.shift_remove(alias).unwrap_or_default();
            members.shift_insert(at, (*name).to_owned(), value);
        }
    }
}
