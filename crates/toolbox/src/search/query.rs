//! A query, as clues: each is one thing that it says, with the tools that this points to.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::index::{Index, Term, Tool, pair};
use super::thesaurus::{self, READ};
use super::words::{joined, plain_words};

/// Enough for a whole task, and a bound on the work.
const MAX_BYTES: usize = 4000;

// What a clue counts, where an ordinary word counts 1.
const FILLER: f32 = 0.3;
const NUMBER: f32 = 0.5;
const PAIR: f32 = 0.3;
const JOINED: f32 = 0.7;
const METHOD: f32 = 0.5;

/// What a match is worth where one stem begins the other, as `crypto` does `cryptocurrenc`.
const PREFIX: f32 = 0.5;
const MIN_PREFIX: usize = 5;

pub(super) struct Query {
    pub clues: Vec<Clue>,
    /// Each term that it names or suggests, and how surely.
    pub asked: HashMap<Term, f32>,
    /// What it wants done.
    pub actions: &'static [&'static str],
    /// How many different stems it has.
    pub length: usize,
    pub clauses: usize,
}

pub(super) struct Clue {
    pub scores: Vec<(Tool, f32)>,
    /// Whether it is a word of the query, and no common verb.
    pub is_noun: bool,
}

impl Query {
    pub(super) fn new(text: &str, index: &Index) -> Self {
        let text = text.get(..text.floor_char_boundary(MAX_BYTES)).unwrap_or(text);
        let words = plain_words(text);
        let stems: Vec<String> = words.iter().flat_map(|word| index.vocabulary.stems(word)).collect();
        let mut counts: IndexMap<&str, f32> = IndexMap::new();
        for stem in &stems {
            *counts.entry(stem).or_default() += 1.0;
        }
        let (actions, length, clauses) = (wanted_actions(&words, &stems), counts.len(), clauses(text));
        let mut query = Query { clues: Vec::new(), asked: HashMap::new(), actions, length, clauses };

        for (stem, count) in &counts {
            let entry = thesaurus::entry(stem);
            let weight = match stem.starts_with(|c: char| c.is_ascii_digit()) {
                true => NUMBER,
                false if entry.is_filler => FILLER,
                false => 1.0,
            };
            query.add(index, &matches(stem, index), weight * count.sqrt(), entry.actions.is_empty());
        }
        let glued: IndexSet<String> = words.windows(2).filter_map(|two| joined(&two[0], &two[1])).collect();
        let glued = glued.iter().map(String::as_str).filter(|stem| !counts.contains_key(stem));
        for (stem, weight) in glued.map(|stem| (stem, JOINED)).chain(actions.iter().map(|action| (*action, METHOD))) {
            query.add(index, index.term(stem).map(|term| (term, 1.0)).as_slice(), weight, false);
        }
        let pairs = stems.windows(2).filter_map(|two| Some(pair(index.term(&two[0])?, index.term(&two[1])?)));
        for pair in pairs.collect::<IndexSet<_>>() {
            let scores = index.pair_scores(pair).into_iter().map(|(tool, score)| (tool, PAIR * score)).collect();
            query.clues.push(Clue { scores, is_noun: false });
        }
        query
    }

    /// A tool scores by the best of `matches` that it has, so three synonyms are worth no more than one.
    fn add(&mut self, index: &Index, matches: &[(Term, f32)], weight: f32, is_noun: bool) {
        let Some((first, worth)) = matches.first() else { return };
        // However rare a stand-in is, it says no more than the word itself.
        let ceiling = if *worth == 1.0 { index.rarity(*first) } else { f32::MAX };
        let mut best = vec![0.0f32; index.subjects.len()];
        for (term, worth) in matches {
            let factor = weight * worth * index.rarity(*term).min(ceiling);
            for (tool, amount) in index.postings(*term) {
                best[*tool as usize] = best[*tool as usize].max(factor * amount);
            }
            let sureness = self.asked.entry(*term).or_default();
            *sureness = sureness.max(*worth);
        }
        self.clues.push(Clue { scores: (0..).zip(best).filter(|(_, score)| *score > 0.0).collect(), is_noun });
    }
}

/// The terms that can stand for `stem`, and how well. Its own comes first.
fn matches(stem: &str, index: &Index) -> Vec<(Term, f32)> {
    let related = thesaurus::entry(stem).related.iter().map(|(other, worth)| (other.as_str(), *worth));
    let named = [(stem, 1.0)].into_iter().chain(related);
    let mut matches: Vec<_> = named.filter_map(|(stem, worth)| Some((index.term(stem)?, worth))).collect();
    if let Some(start) = stem.get(..MIN_PREFIX).filter(|_| stem.chars().all(char::is_alphabetic)) {
        let alike = index.starting_with(start).filter(|(_, other)| other.starts_with(stem) || stem.starts_with(other));
        matches.extend(alike.map(|(term, _)| (term, PREFIX)));
    }
    matches
}

/// A question reads, unless a verb comes before it: "delete the branch which…".
fn wanted_actions(words: &[String], stems: &[String]) -> &'static [&'static str] {
    let asks = |word: &String| ["what", "which", "who", "when", "where"].contains(&word.as_str());
    let actions = thesaurus::first_actions(stems.iter().map(String::as_str));
    match words.iter().position(asks) {
        Some(position) if position == 0 || actions.is_empty() => &[READ],
        _ => actions,
    }
}

/// Roughly how many things `text` asks for.
fn clauses(text: &str) -> usize {
    1 + [". ", "? ", "! ", "; ", "\n", " then ", ", and "]
        .map(|end| text.trim().matches(end).count())
        .iter()
        .sum::<usize>()
}
