//! Ranks tools against the wording of a task.

mod words;

use std::collections::HashSet;

use bm25::{Embedder, EmbedderBuilder, Embedding, Scorer, TokenEmbedding, Tokenizer};

pub(crate) use words::wording;
use words::{CREATE, DELETE, LIST, READ, Term, UPDATE, Vocabulary};

/// How many times a word of the summary or the path counts, against one of the name, tags or later sentences.
const EMPHASIS: usize = 2;
/// The factor for a tool that does what the query's verb asks.
const AGREEMENT: f32 = 1.25;
/// How many of BM25's best are ranked again by their fit.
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
    subjects: Vec<Subject>,
}

/// What a tool is about.
struct Subject {
    summary: Vec<Term>,
    route: Vec<Term>,
    /// What it does to that, by its method and its summary.
    actions: Vec<&'static str>,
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
        let mut terms = self.vocabulary.terms(query);
        terms.truncate(MAX_QUERY_TERMS);
        let mut tokens: Vec<&str> = terms.iter().flat_map(Term::tokens).collect();
        let action = wanted_actions(query, &terms);
        tokens.extend(&action);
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
            found.score *= self.subjects.get(found.id).map_or(1.0, |subject| subject.fit(&terms, &tokens, &action));
        }
        matches.sort_unstable_by(best_first);
        matches.into_iter().take(limit).map(|found| found.id).collect()
    }
}

/// A question reads, unless a verb comes before it: "delete the branch which…".
fn wanted_actions(query: &str, terms: &[Term]) -> Vec<&'static str> {
    let asks = |word: &String| ["what", "which", "who", "when", "where"].contains(&word.as_str());
    let actions = first_actions(terms);
    match words::split(query).iter().position(asks) {
        Some(position) if position == 0 || actions.is_empty() => vec![READ],
        _ => actions,
    }
}

fn first_actions(terms: &[Term]) -> Vec<&'static str> {
    terms.iter().find(|term| term.actions().next().is_some()).map(|verb| verb.actions().collect()).unwrap_or_default()
}

impl Subject {
    /// A factor for the three things that BM25 hardly sees.
    fn fit(&self, query: &[Term], tokens: &[&str], action: &[&str]) -> f32 {
        // The tool is about little else: "Delete a repository" before "Delete a repository's invitation".
        let is_asked = |term: &Term| term.tokens().any(|token| tokens.contains(&token));
        let focus = (share(self.summary.iter(), is_asked) + share(self.route.iter(), is_asked)) / 2.0;
        // It has the query's nouns, and not merely its verb.
        let own = || self.summary.iter().chain(&self.route).flat_map(Term::tokens);
        let nouns = query.iter().filter(|term| term.actions().next().is_none());
        let coverage = share(nouns, |noun| own().any(|token| noun.tokens().any(|wanted| wanted == token)));
        // It reads where the query reads, and deletes where it deletes.
        let agrees = action.iter().any(|wanted| self.actions.contains(wanted));
        (1.0 + focus) * (1.0 + coverage) * if agrees { AGREEMENT } else { 1.0 }
    }
}

fn share<'a>(terms: impl Iterator<Item = &'a Term>, counts: impl Fn(&Term) -> bool) -> f32 {
    let (counted, all) = terms.fold((0u32, 0u32), |(counted, all), term| (counted + u32::from(counts(term)), all + 1));
    counted as f32 / all.max(1) as f32
}

fn analyse(document: &Document, vocabulary: &Vocabulary) -> (String, Subject) {
    let (summary, details) = first_sentence(&document.description);
    let (method, path) = document.request.as_ref().map_or(("", ""), |(method, path)| (method, path));
    let literal_path: String = path.split('{').map(|part| part.rsplit('}').next().unwrap_or(part)).collect();
    let name = vocabulary.terms(&document.name);
    let summary = vocabulary.terms(summary);
    let route = if path.is_empty() { name.clone() } else { vocabulary.terms(&literal_path) };
    let others = vocabulary.terms(&format!("{details} {}", document.tags));

    let mut actions = method_families(method, path.ends_with('}')).to_vec();
    let mut bag = actions.repeat(EMPHASIS);
    for (terms, times) in [(&summary, EMPHASIS), (&route, EMPHASIS), (&name, 1), (&others, 1)] {
        // Within one field, a word said twice says no more.
        let tokens: HashSet<&str> = terms.iter().flat_map(Term::tokens).collect();
        bag.extend(tokens.iter().flat_map(|token| std::iter::repeat_n(*token, times)));
    }
    actions.extend(first_actions(&summary));
    (bag.join(" "), Subject { summary, route, actions })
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
