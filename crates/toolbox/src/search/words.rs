//! Text to search terms.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

const STOP_WORDS: &str = "a about all an and any are as at be been by can could did do does for from given has have \
    how i if in into is it its me my of on or our please s should so some someone something that the their them \
    there these this those to up us want was we what when where which who whose will with would you your";

pub(super) const READ: &str = "~read";
pub(super) const CREATE: &str = "~create";
pub(super) const UPDATE: &str = "~update";
pub(super) const DELETE: &str = "~delete";
pub(super) const LIST: &str = "~list";

/// A word counts as itself and as each of its families, so the very word still ranks first.
const FAMILIES: [(&str, &str); 30] = [
    (READ, "get fetch retrieve read show view see display list enumerate return look check describe download"),
    (LIST, "list enumerate"),
    (CREATE, "create add make new post insert register generate open start submit send upload write put"),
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

const PHRASAL_VERBS: [(&str, &str, &str); 3] =
    [("set", "up", "create"), ("turn", "on", "enable"), ("turn", "off", "disable")];

const ABBREVIATIONS: [(&str, &str); 3] = [("pr", "pull request"), ("prs", "pull requests"), ("env", "environment")];

/// Lower-case words, with identifiers split and HTML tags dropped: `getHTTPStatus` gives `get`, `http`, `status`.
pub(super) fn split(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in without_tags(text).split(|c: char| !c.is_alphanumeric()) {
        let letters: Vec<char> = part.chars().collect();
        let mut word = String::new();
        for (index, letter) in letters.iter().enumerate() {
            let follows_lower = index > 0 && letters[index - 1].is_lowercase();
            let ends_acronym =
                letters.get(index + 1..index + 3).is_some_and(|next| next.iter().all(|c| c.is_lowercase()));
            // Chinese and Japanese have no spaces, so each of their characters is a word.
            let starts_word = (letter.is_uppercase() && (follows_lower || ends_acronym))
                || is_unspaced(*letter)
                || word.ends_with(is_unspaced);
            if starts_word && !word.is_empty() {
                words.push(std::mem::take(&mut word));
            }
            word.extend(letter.to_lowercase());
        }
        words.extend(Some(word).filter(|word| !word.is_empty()));
    }
    words
}

/// The words of `text` that say something.
pub(crate) fn wording(text: &str) -> HashSet<String> {
    split(text).into_iter().filter(|word| !is_stop_word(word)).collect()
}

fn is_stop_word(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
    WORDS.contains(word)
}

fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

fn without_tags(text: &str) -> String {
    let mut parts = text.split('<');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_tag = part.starts_with(|c: char| c == '/' || c.is_ascii_alphabetic());
        plain.push(' ');
        plain.push_str(part.split_once('>').filter(|_| is_tag).map_or(part, |(_, rest)| rest));
    }
    plain
}

/// A stemmed word, and the families that it belongs to.
#[derive(Clone)]
pub(super) struct Term {
    pub stem: String,
    pub families: Vec<&'static str>,
}

impl Term {
    /// What it does to a thing, if it is one of the commonest verbs.
    pub(super) fn actions(&self) -> impl Iterator<Item = &'static str> {
        self.families.iter().copied().filter(|family| [READ, CREATE, UPDATE, DELETE].contains(family))
    }

    pub(super) fn tokens(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.stem.as_str()).chain(self.families.iter().copied())
    }
}

pub(super) struct Vocabulary {
    stemmer: Stemmer,
    families: HashMap<String, Vec<&'static str>>,
    /// How often the catalogue uses each word.
    counts: HashMap<String, usize>,
}

impl Vocabulary {
    pub(super) fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let stemmer = Stemmer::create(Algorithm::English);
        let mut families: HashMap<String, Vec<&str>> = HashMap::new();
        for (family, members) in FAMILIES {
            for member in members.split(' ') {
                families.entry(stemmer.stem(member).into_owned()).or_default().push(family);
            }
        }
        let mut counts = HashMap::new();
        for word in texts.flat_map(split) {
            *counts.entry(word).or_default() += 1;
        }
        Vocabulary { stemmer, families, counts }
    }

    pub(super) fn terms(&self, text: &str) -> Vec<Term> {
        let words = split(text);
        let words = words.iter().enumerate().flat_map(|(index, word)| {
            let next = words.get(index + 1).map_or("", String::as_str);
            let phrasal = PHRASAL_VERBS.iter().find(|(verb, particle, _)| verb == word && *particle == next);
            phrasal.map_or_else(|| self.parts(word), |(.., plain)| vec![plain])
        });
        let words = words.filter(|word| !is_stop_word(word));
        let stems = words.map(|word| self.stemmer.stem(word).into_owned());
        stems.map(|stem| Term { families: self.families.get(&stem).cloned().unwrap_or_default(), stem }).collect()
    }

    /// Generated names glue words together (`deletegist`). A word comes apart where both halves are commoner than it.
    fn parts<'a>(&self, word: &'a str) -> Vec<&'a str> {
        if let Some((_, long)) = ABBREVIATIONS.iter().find(|(short, _)| *short == word) {
            return long.split(' ').collect();
        }
        let count = |word: &str| self.counts.get(word).copied().unwrap_or(0);
        let halves = (3..word.len().saturating_sub(2).min(32)).filter_map(|at| word.split_at_checked(at));
        let best = halves.map(|(left, right)| (count(left).min(count(right)), left, right)).max();
        match best {
            Some((rarer, left, right)) if rarer > count(word) && !self.families.contains_key(word) => vec![left, right],
            _ => vec![word],
        }
    }
}
