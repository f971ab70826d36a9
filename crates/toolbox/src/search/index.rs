//! Which tools have each stem, weighted as in BM25F: the fields' counts are added up, and then saturate together.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::document::Document;
use super::thesaurus;
use super::words::{Vocabulary, plain_words};

/// BM25's `k1` and `b`.
const SATURATION: f32 = 1.5;
const LENGTH_PENALTY: f32 = 0.7;

// What a word counts in each field. In the name, the summary and the method it counts 1.
const DETAILS: f32 = 0.6;
const ROUTE: f32 = 0.6;
const TAGS: f32 = 0.5;
const INPUT_NAMES: f32 = 0.8;
const INPUT_DESCRIPTIONS: f32 = 0.7;

/// How far into a field neighbours are noted, which bounds the index where descriptions are whole manuals.
const MAX_PAIRS: usize = 64;

/// A stem, by its position in the index.
pub(super) type Term = u32;
/// A tool, by the position of its document.
pub(super) type Tool = u32;

pub(crate) struct Index {
    pub(super) vocabulary: Vocabulary,
    stems: IndexSet<Box<str>>,
    alphabetical: Vec<Term>,
    /// For each term, the tools that have it and how much.
    postings: Vec<Vec<(Tool, f32)>>,
    /// Terms that are neighbours in a tool's text, in either order. Sorted.
    pairs: Vec<([Term; 2], Tool)>,
    pub(super) subjects: Vec<Subject>,
}

/// What a tool is about.
pub(super) struct Subject {
    pub name: Vec<Term>,
    pub summary: Vec<Term>,
    pub route: Vec<Term>,
    /// What it does to that, by its method and its summary.
    pub actions: Vec<&'static str>,
    /// What a pair of its words weighs, as a posting has it for one word.
    pair_weight: f32,
}

/// A tool's weighted counts. Inputs have a length of their own, so that many of them do not drown a short summary.
struct Counts {
    text: Vec<(Term, f32)>,
    inputs: Vec<(Term, f32)>,
}

impl Index {
    pub(crate) fn new(documents: &[Document]) -> Self {
        let texts = documents.iter().flat_map(|document| {
            [document.description.as_str(), document.request.as_ref().map_or(&document.name, |(_, path)| path)]
        });
        let vocabulary = Vocabulary::new(texts);
        let mut reader = Reader { vocabulary, stems: IndexSet::new(), known: HashMap::new(), pairs: Vec::new() };
        let (counts, mut subjects): (Vec<_>, Vec<_>) =
            (0..).zip(documents).map(|(tool, document)| reader.read(tool, document)).unzip();
        let Reader { vocabulary, stems, mut pairs, .. } = reader;
        pairs.sort_unstable();
        pairs.dedup();
        pairs.shrink_to_fit();

        let text_scales = length_scales(counts.iter().map(|counts| &counts.text));
        let input_scales = length_scales(counts.iter().map(|counts| &counts.inputs));
        let mut postings = vec![Vec::new(); stems.len()];
        for (tool, (counts, subject)) in counts.iter().zip(&mut subjects).enumerate() {
            let text = counts.text.iter().map(|(term, count)| (*term, count * text_scales[tool]));
            let inputs = counts.inputs.iter().map(|(term, count)| (*term, count * input_scales[tool]));
            for (term, count) in totals(text.chain(inputs)) {
                postings[term as usize].push((tool as Tool, saturated(count)));
            }
            subject.pair_weight = saturated(2.0 * text_scales[tool]);
        }
        let mut alphabetical: Vec<Term> = (0..).take(stems.len()).collect();
        alphabetical.sort_unstable_by_key(|term| &stems[*term as usize]);
        Index { vocabulary, stems, alphabetical, postings, pairs, subjects }
    }

    pub(super) fn term(&self, stem: &str) -> Option<Term> {
        self.stems.get_index_of(stem).map(|position| position as Term)
    }

    pub(super) fn starting_with(&self, start: &str) -> impl Iterator<Item = (Term, &str)> {
        let stem = |term: &Term| &*self.stems[*term as usize];
        let first = self.alphabetical.partition_point(|term| stem(term) < start);
        let from_there = self.alphabetical[first..].iter().map(move |term| (*term, stem(term)));
        from_there.take_while(move |(_, stem)| stem.starts_with(start))
    }

    pub(super) fn postings(&self, term: Term) -> &[(Tool, f32)] {
        &self.postings[term as usize]
    }

    /// BM25's inverse document frequency.
    pub(super) fn rarity(&self, term: Term) -> f32 {
        self.rarity_among(self.postings(term).len())
    }

    fn rarity_among(&self, tools: usize) -> f32 {
        ((self.subjects.len() as f32 + 1.0) / (tools as f32 + 0.5)).ln()
    }

    /// The tools in which two terms are neighbours, each with its score for that.
    pub(super) fn pair_scores(&self, wanted: [Term; 2]) -> Vec<(Tool, f32)> {
        let from_there = &self.pairs[self.pairs.partition_point(|(pair, _)| *pair < wanted)..];
        let found = &from_there[..from_there.partition_point(|(pair, _)| *pair == wanted)];
        let rarity = self.rarity_among(found.len());
        found.iter().map(|(_, tool)| (*tool, rarity * self.subjects[*tool as usize].pair_weight)).collect()
    }
}

pub(super) fn pair(one: Term, other: Term) -> [Term; 2] {
    [one.min(other), one.max(other)]
}

struct Reader {
    vocabulary: Vocabulary,
    stems: IndexSet<Box<str>>,
    /// The terms of each word met so far, since stemming is most of the work.
    known: HashMap<String, Vec<Term>>,
    pairs: Vec<([Term; 2], Tool)>,
}

impl Reader {
    fn read(&mut self, tool: Tool, document: &Document) -> (Counts, Subject) {
        let (summary, details) = document.summary_and_details();
        let [name, summary, details, route, tags] =
            [&document.name, summary, details, &document.literal_path(), &document.tags].map(|text| self.terms(text));
        let route = if route.is_empty() { name.clone() } else { route };
        let [input_names, input_descriptions] =
            [&document.inputs.names, &document.inputs.descriptions].map(|text| self.terms(text));
        let mut actions = document.method_actions().to_vec();
        let method = actions.iter().map(|action| self.stems.insert_full((*action).into()).0 as Term).collect();
        actions.extend(thesaurus::first_actions(summary.iter().map(|term| &*self.stems[*term as usize])));

        for field in [&name, &summary, &details, &route] {
            self.pairs.extend(field.windows(2).take(MAX_PAIRS).map(|two| (pair(two[0], two[1]), tool)));
        }
        let text = [(&name, 1.0), (&summary, 1.0), (&method, 1.0), (&details, DETAILS), (&route, ROUTE), (&tags, TAGS)];
        let inputs = [(&input_names, INPUT_NAMES), (&input_descriptions, INPUT_DESCRIPTIONS)];
        let counts = Counts { text: weighted(&text), inputs: weighted(&inputs) };
        (counts, Subject { name, summary, route, actions, pair_weight: 0.0 })
    }

    fn terms(&mut self, text: &str) -> Vec<Term> {
        let mut terms = Vec::new();
        for word in plain_words(text) {
            terms.extend_from_slice(self.known.entry(word).or_insert_with_key(|word| {
                self.vocabulary.stems(word).map(|stem| self.stems.insert_full(stem.into()).0 as Term).collect()
            }));
        }
        terms
    }
}

/// Within one field, a word said again adds little.
fn weighted(fields: &[(&Vec<Term>, f32)]) -> Vec<(Term, f32)> {
    totals(fields.iter().flat_map(|(terms, weight)| {
        let counts = totals(terms.iter().map(|term| (*term, 1.0)));
        counts.into_iter().map(move |(term, count)| (term, count.sqrt() * weight))
    }))
}

fn totals(counts: impl Iterator<Item = (Term, f32)>) -> Vec<(Term, f32)> {
    let mut counts: Vec<_> = counts.collect();
    counts.sort_by_key(|(term, _)| *term);
    let runs = counts.chunk_by(|one, next| one.0 == next.0);
    runs.map(|run| (run[0].0, run.iter().map(|(_, count)| count).sum())).collect()
}

/// For each text, a factor that is under 1 if it is longer than is usual for those that say anything.
fn length_scales<'a>(texts: impl Iterator<Item = &'a Vec<(Term, f32)>>) -> Vec<f32> {
    let lengths: Vec<f32> = texts.map(|text| text.iter().map(|(_, count)| count).sum()).collect();
    let usual = lengths.iter().sum::<f32>() / lengths.iter().filter(|length| **length > 0.0).count().max(1) as f32;
    lengths.iter().map(|length| 1.0 / (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length / usual.max(1.0))).collect()
}

fn saturated(count: f32) -> f32 {
    count * (SATURATION + 1.0) / (count + SATURATION)
}
