//! Ranks tools against the wording of a task.

mod words;

use std::collections::HashSet;

use bm25::{Embedder, EmbedderBuilder, Embedding, Scorer, TokenEmbedding, Tokenizer};

use words::{CREATE, DELETE, LIST, READ, Term, UPDATE, Vocabulary};

/// How many times a word of the summary or the path counts, against one of the name, tags or later sentences.
const EMPHASIS: usize = 2;
/// How many of BM25's best are ranked again by their focus.
const SHORTLIST: usize = 200;
const MAX_QUERY_TERMS: usize = 64;

/// What is known of one tool.
#[derive(Default)]
pub(crate) struct Document {
    pub name: String,
    pub description: String,
    pub tags: String,
    /// The method and path of its request, if it makes exactly one.
    pub request: Option<(String, String)>,
}

pub(crate) struct Index {
    vocabulary: Vocabulary,
    scorer: Scorer<usize, u32>,
    /// For each document, the terms of its summary and of its path.
    subjects: Vec<[Vec<Term>; 2]>,
}

/// The embedder is handed terms that are ready.
#[derive(Default)]
struct Spaces;

impl Tokenizer for Spaces {
    fn tokenize(&self, text: &str) -> Vec<String> {
        text.split_whitespace().map(str::to_owned).collect()
    }
}

impl Index {
    pub(crate) fn new(documents: &[Document]) -> Self {
        let texts = documents.iter().flat_map(|document| {
            [document.description.as_str(), document.request.as_ref().map_or(&document.name, |(_, path)| path)]
        });
        let vocabulary = Vocabulary::new(texts);
        let (bags, subjects): (Vec<String>, Vec<_>) = documents.iter().map(|each| analyse(each, &vocabulary)).unzip();
        let bags: Vec<&str> = bags.iter().map(String::as_str).collect();
        let embedder: Embedder<u32, Spaces> = EmbedderBuilder::with_tokenizer_and_fit_to_corpus(Spaces, &bags).build();
        let mut scorer = Scorer::new();
        for (position, bag) in bags.iter().enumerate() {
            let mut embedding = embedder.embed(bag);
            let mut seen = HashSet::new();
            embedding.0.retain(|token| seen.insert(token.index));
            scorer.upsert(&position, embedding);
        }
        Index { vocabulary, scorer, subjects }
    }

    /// Positions of the documents that share a word with `query`, best first.
    pub(crate) fn search(&self, query: &str, limit: usize) -> Vec<usize> {
        let terms = self.vocabulary.terms(query);
        let mut tokens: Vec<&str> = terms.iter().take(MAX_QUERY_TERMS).flat_map(Term::tokens).collect();
        if is_question(query) {
            tokens.push(READ);
        }
        tokens.sort_unstable();
        tokens.dedup();
        let embed = |token: &&str| TokenEmbedding { index: <u32 as bm25::TokenEmbedder>::embed(token), value: 1.0 };
        let mut matches = self.scorer.matches(&Embedding(tokens.iter().map(embed).collect()));
        let best_first = |left: &bm25::ScoredDocument<usize>, right: &bm25::ScoredDocument<usize>| {
            right.score.total_cmp(&left.score).then(left.id.cmp(&right.id))
        };
        matches.sort_unstable_by(best_first);
        matches.truncate(SHORTLIST.max(limit));
        for found in &mut matches {
            found.score *= 1.0 + self.subjects.get(found.id).map_or(0.0, |subjects| focus(subjects, &tokens));
        }
        matches.sort_unstable_by(best_first);
        matches.into_iter().take(limit).map(|found| found.id).collect()
    }
}

fn is_question(query: &str) -> bool {
    words::split(query).first().is_some_and(|word| ["what", "which", "who", "when", "where"].contains(&word.as_str()))
}

/// The share of a tool's subject that the query asked for. It puts "Delete a repository" above
/// "Delete a repository's invitation", which BM25 hardly tells apart.
fn focus(subjects: &[Vec<Term>; 2], query: &[&str]) -> f32 {
    let share = |terms: &Vec<Term>| {
        let asked = terms.iter().filter(|term| term.tokens().any(|token| query.contains(&token))).count();
        asked as f32 / terms.len().max(1) as f32
    };
    subjects.iter().map(share).sum::<f32>() / 2.0
}

fn analyse(document: &Document, vocabulary: &Vocabulary) -> (String, [Vec<Term>; 2]) {
    let (summary, details) = first_sentence(&document.description);
    let (method, path) = document.request.as_ref().map_or(("", ""), |(method, path)| (method, path));
    let literal_path: String = path.split('{').map(|part| part.rsplit('}').next().unwrap_or(part)).collect();
    let name = vocabulary.terms(&document.name);
    let summary = vocabulary.terms(summary);
    let route = if path.is_empty() { name.clone() } else { vocabulary.terms(&literal_path) };
    let others = vocabulary.terms(&format!("{details} {}", document.tags));

    let mut bag = method_families(method, path.ends_with('}')).repeat(EMPHASIS);
    for (terms, times) in [(&summary, EMPHASIS), (&route, EMPHASIS), (&name, 1), (&others, 1)] {
        // Within one field, a word said twice says no more.
        let tokens: HashSet<&str> = terms.iter().flat_map(Term::tokens).collect();
        bag.extend(tokens.iter().flat_map(|token| std::iter::repeat_n(*token, times)));
    }
    (bag.join(" "), [summary, route])
}

/// What a method does, for descriptions that do not say.
fn method_families(method: &str, names_one_item: bool) -> &'static [&'static str] {
    match (method, names_one_item) {
        ("GET", true) => &[READ],
        ("GET", false) => &[READ, LIST],
        ("POST", false) => &[CREATE],
        ("POST" | "PUT" | "PATCH", _) => &[UPDATE],
        ("DELETE", _) => &[DELETE],
        _ => &[],
    }
}

fn first_sentence(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_at([". ", ".<", "\n"].iter().filter_map(|end| text.find(end)).min().unwrap_or(text.len()))
}
