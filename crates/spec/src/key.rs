//! The rules for one key of a record: what we accept, and what the official schema does.

use crate::Version;

/// A form that the official schema demands of a text.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    Any,
    Kebab,
    Identifier,
    /// As `Kebab`, and from beta6 on with `_` and `.` too.
    OperationName,
    Call,
    Address,
    BaseUri,
    Date,
    Uri,
    FileUri,
    MediaType,
    /// Any text, but no other kind of value.
    Text,
    OneOf(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub name: &'static str,
    /// What Ikanos calls it.
    pub later_name: Option<&'static str>,
    /// What it may be called from beta11 on.
    pub latest_name: Option<&'static str>,
    pub required: bool,
    /// The `type`s of its record that have it; all, if empty.
    pub types: &'static [&'static str],
    /// The field by which Ikanos turns this list into a mapping.
    pub keyed_by: Option<&'static str>,
    /// Where the records under it stand, for keys whose official rules depend on that.
    pub role: Option<&'static str>,
    pub official: Official,
}

#[derive(Clone, Copy, Debug)]
pub struct Official {
    /// The first version whose schema has it.
    pub since: Option<Version>,
    /// The roles and types in which the schema has it; all, if empty.
    pub allowed_in: &'static [&'static str],
    /// Further ones, from beta6 on.
    pub later_in: &'static [&'static str],
    /// The roles and types in which the schema demands it; all, if empty.
    pub demanded_in: Option<&'static [&'static str]>,
    /// Those in which it no longer does, from beta6 on.
    pub waived_in: &'static [&'static str],
    pub form: Form,
    /// Whether the schema of a version takes it as an empty list or mapping.
    pub may_be_empty: fn(Version) -> bool,
    /// Whether a list stays a list in Ikanos when what it holds has no names.
    pub may_stay_list: bool,
}

/// A key of the official language.
pub const fn key(name: &'static str) -> Key {
    let official = Official {
        since: Some(Version::Alpha1),
        allowed_in: &[],
        later_in: &[],
        waived_in: &[],
        demanded_in: None,
        form: Form::Any,
        may_be_empty: |_| true,
        may_stay_list: false,
    };
    Key { name, later_name: None, latest_name: None, required: false, types: &[], keyed_by: None, role: None, official }
}

/// A key of the published dialect, or one of ours.
pub const fn extension(name: &'static str) -> Key {
    let mut key = key(name);
    key.official.since = None;
    key
}

/// A key that Ikanos added after beta5.
pub const fn recent(name: &'static str) -> Key {
    key(name).since(Version::Beta6)
}

/// `label`, which Ikanos calls `display`, and then `title`.
pub const fn label() -> Key {
    key("label").later("display").latest("title")
}

macro_rules! setters {
    ($($method:ident($($argument:ident: $type:ty)?) $($field:ident).+ = $value:expr;)*) => {
        impl Key {
            $(pub const fn $method(mut self $(, $argument: $type)?) -> Key {
                self.$($field).+ = $value;
                self
            })*
        }
    };
}

setters! {
    later(name: &'static str) later_name = Some(name);
    latest(name: &'static str) latest_name = Some(name);
    later_in(places: &'static [&'static str]) official.later_in = places;
    waived_in(places: &'static [&'static str]) official.waived_in = places;
    required() required = true;
    only(types: &'static [&'static str]) types = types;
    keyed() keyed_by = Some("name");
    keyed_by(field: &'static str) keyed_by = Some(field);
    role(role: &'static str) role = Some(role);
    since(version: Version) official.since = Some(version);
    official_in(places: &'static [&'static str]) official.allowed_in = places;
    demanded() official.demanded_in = Some(&[]);
    demanded_in(places: &'static [&'static str]) official.demanded_in = Some(places);
    form(form: Form) official.form = form;
    filled() official.may_be_empty = |_| false;
    empty_only_if(allows: fn(Version) -> bool) official.may_be_empty = allows;
    or_list() official.may_stay_list = true;
}

impl Key {
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || self.later_name == Some(name) || self.latest_name == Some(name)
    }

    pub fn applies_to(&self, record_type: &str) -> bool {
        self.types.is_empty() || self.types.contains(&record_type)
    }

    pub fn name_in(&self, version: Version) -> &'static str {
        self.later_name.filter(|_| version >= Version::Alpha3).unwrap_or(self.name)
    }
}
