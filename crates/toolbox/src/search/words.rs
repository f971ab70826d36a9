//! Text to stems.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

use super::thesaurus;

const STOP_WORDS: &str = "a about additionally all also am an and any are as at be been being both but by can could d \
    did do does each for from given had has have he her him his how i if in into is it its just ll m may me might more \
    most must my no not of on or other our please re really s she should so some someone something such t than that \
    the their them then there these they this those to too up us ve very via want was we well were what when where \
    which while who whose why will with would you your";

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

pub(super) fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// The words of `text`, with each phrasal verb as the plain one that it stands for.
pub(super) fn plain_words(text: &str) -> Vec<String> {
    let mut words = split(text);
    for next in 1..words.len() {
        let is_here = |(verb, particle, _): &&(&str, &str, &str)| words[next - 1] == *verb && words[next] == *particle;
        if let Some((.., plain)) = PHRASAL_VERBS.iter().find(is_here) {
            words[next - 1] = (*plain).to_owned();
        }
    }
    words
}

/// Two neighbours as one word, which is how others may write them: `log in`, `web site`.
pub(super) fn joined(first: &str, second: &str) -> Option<String> {
    (!is_stop_word(first)).then(|| stem(&format!("{first}{second}")))
}

/// How often the catalogue uses each word.
pub(super) struct Vocabulary(HashMap<String, usize>);

impl Vocabulary {
    pub(super) fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut counts = HashMap::new();
        for word in texts.flat_map(split) {
            *counts.entry(word).or_default() += 1;
        }
        Vocabulary(counts)
    }

    /// A stop word has none, and an abbreviation or a glued word may have two.
    pub(super) fn stems(&self, word: &str) -> impl Iterator<Item = String> {
        self.parts(word).into_iter().filter(|part| !is_stop_word(part)).map(stem)
    }

    /// Generated names glue words together (`deletegist`). A word comes apart where both halves are commoner than it.
    fn parts<'a>(&self, word: &'a str) -> Vec<&'a str> {
        if let Some((_, long)) = ABBREVIATIONS.iter().find(|(short, _)| *short == word) {
            return long.split(' ').collect();
        }
        let count = |word: &str| self.0.get(word).copied().unwrap_or(0);
        let halves = (3..word.len().saturating_sub(2).min(32)).filter_map(|at| word.split_at_checked(at));
        let best = halves.map(|(left, right)| (count(left).min(count(right)), left, right)).max();
        match best {
            Some((rarer, left, right)) if rarer > count(word) && !thesaurus::knows(&stem(word)) => vec![left, right],
            _ => vec![word],
        }
    }
}
