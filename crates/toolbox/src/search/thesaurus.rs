//! What we know of English words, by their stems.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::words::stem;

pub(super) const READ: &str = "~read";
pub(super) const CREATE: &str = "~create";
pub(super) const UPDATE: &str = "~update";
pub(super) const DELETE: &str = "~delete";
pub(super) const LIST: &str = "~list";

/// What a tool does to a thing. Each is also a term of the index, which a tool gets from its HTTP method.
const ACTIONS: [&str; 4] = [READ, CREATE, UPDATE, DELETE];

/// Words that APIs use for one another.
const FAMILIES: [(&str, &str); 30] = [
    (READ, "get fetch retrieve read show view see display list enumerate return look check describe download"),
    (LIST, "list enumerate"),
    (CREATE, "create add make new post insert register generate open start submit send upload write put leave"),
    (UPDATE, "update edit modify change patch set alter put replace rename close"),
    (DELETE, "delete remove destroy drop erase revoke clear cancel"),
    ("~search", "search find query lookup look"),
    ("~run", "run execute trigger invoke dispatch launch"),
    ("~stop", "stop cancel abort terminate"),
    ("~enable", "enable activate"),
    ("~disable", "disable deactivate suspend pause"),
    ("~rerun", "rerun retry restart"),
    ("~upload", "upload deploy publish"),
    ("~verify", "verify validate"),
    ("~repository", "repository repo"),
    ("~organization", "organization organisation org"),
    ("~application", "application app"),
    ("~configuration", "configuration config setting preference"),
    ("~information", "information info detail"),
    ("~user", "user person people account"),
    ("~member", "member membership"),
    ("~webhook", "webhook hook"),
    ("~channel", "channel conversation"),
    ("~message", "message msg"),
    ("~image", "image picture photo"),
    ("~database", "database db"),
    ("~folder", "folder directory"),
    ("~latest", "latest newest recent last"),
    ("~statistics", "statistics stats"),
    ("~reaction", "reaction react"),
    ("~transcription", "transcription transcribe"),
];

/// The words of asking: rare in a catalogue, so that BM25 takes them for telling ones, and common in requests.
const FILLERS: &str = "able after api appreciate assist assistance available based before best curious currently data \
    detail different family finally first friend give go good great hello help hey hi include information interested \
    kindly know lastly let like looking make need new next one out over particular plan possible provide regarding \
    related relevant specific sure take tell thank thing through tool try two use various way wondering work";

// What a match through each relation is worth, where the word itself is worth 1.
const SYNONYM: f32 = 0.6;
const SUBJECT: f32 = 0.6;
const SAME_ACTION: f32 = 0.4;
const SAME_SUBJECT: f32 = 0.2;

#[derive(Default)]
pub(super) struct Entry {
    /// Other stems that may stand for it, and how well.
    pub related: Vec<(String, f32)>,
    /// What it does to a thing, if it is one of the commonest verbs.
    pub actions: Vec<&'static str>,
    pub is_filler: bool,
}

static ENTRIES: LazyLock<HashMap<String, Entry>> = LazyLock::new(|| {
    let stems = |words: &str| words.split_whitespace().map(stem).collect::<Vec<_>>();
    let mut entries: HashMap<String, Entry> = HashMap::new();
    for (family, members) in FAMILIES {
        let (members, is_action) = (stems(members), ACTIONS.contains(&family));
        let worth = if is_action { SAME_ACTION } else { SYNONYM };
        for member in &members {
            let entry = entries.entry(member.clone()).or_default();
            entry.related.extend(members.iter().map(|other| (other.clone(), worth)));
            entry.related.push((family.to_owned(), worth));
            entry.actions.extend(is_action.then_some(family));
        }
    }
    let lines = include_str!("subjects.txt").lines().filter(|line| !line.starts_with('#'));
    for (subject, words) in lines.filter_map(|line| line.split_once(':')) {
        let (subject, words) = (stem(subject), stems(words));
        for word in words.iter().chain([&subject]) {
            let related = &mut entries.entry(word.clone()).or_default().related;
            related.extend(words.iter().map(|other| (other.clone(), SAME_SUBJECT)));
            related.push((subject.clone(), SUBJECT));
        }
    }
    for filler in stems(FILLERS) {
        entries.entry(filler).or_default().is_filler = true;
    }
    entries
});

pub(super) fn entry(stem: &str) -> &'static Entry {
    static UNKNOWN: Entry = Entry { related: Vec::new(), actions: Vec::new(), is_filler: false };
    ENTRIES.get(stem).unwrap_or(&UNKNOWN)
}

pub(super) fn knows(stem: &str) -> bool {
    ENTRIES.contains_key(stem)
}

/// Those of the first verb among `stems`.
pub(super) fn first_actions<'a>(stems: impl Iterator<Item = &'a str>) -> &'static [&'static str] {
    stems.map(|stem| entry(stem).actions.as_slice()).find(|actions| !actions.is_empty()).unwrap_or_default()
}
