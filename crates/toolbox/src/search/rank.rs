//! Puts the tools that a query's clues point to in order.

use std::collections::HashMap;

use super::index::{Index, Term, Tool};
use super::query::Query;

/// How many of the best by their words are ranked again by their fit.
const SHORTLIST: usize = 100;

// The most that each kind of fit adds to a score, as a share of it.
const SUMMARY_FOCUS: f32 = 0.4;
const NAME_FOCUS: f32 = 0.8;
const COVERAGE: f32 = 0.5;
const AGREEMENT: f32 = 0.25;

/// The first verb tells what a query of this many stems wants. In a longer one it tells less.
const SHORT_QUERY: f32 = 3.0;
/// How much of its weight a clue loses once a tool has answered it: this for each further clause, up to the most.
const FADE_PER_CLAUSE: f32 = 0.13;
const MAX_FADE: f32 = 0.4;

struct Candidate {
    tool: Tool,
    /// One for each clue.
    scores: Vec<f32>,
}

impl Index {
    /// Positions of the documents that `query` points to, best first.
    pub(crate) fn search(&self, query: &str, limit: usize) -> Vec<usize> {
        let query = Query::new(query, self);
        let mut candidates = self.shortlist(&query, SHORTLIST.max(limit));
        for candidate in &mut candidates {
            let fit = self.fit(candidate, &query);
            candidate.scores.iter_mut().for_each(|score| *score *= fit);
        }
        pick(candidates, &query, limit)
    }

    fn shortlist(&self, query: &Query, length: usize) -> Vec<Candidate> {
        let mut totals = vec![0.0; self.subjects.len()];
        for (tool, score) in query.clues.iter().flat_map(|clue| &clue.scores) {
            totals[*tool as usize] += score;
        }
        let mut best: Vec<(Tool, f32)> = (0..).zip(totals).filter(|(_, total)| *total > 0.0).collect();
        best.sort_unstable_by(|one, other| other.1.total_cmp(&one.1).then(one.0.cmp(&other.0)));
        let candidate = |(tool, _): (Tool, f32)| {
            // A clue's scores are in the order of the tools.
            let score =
                |scores: &[(Tool, f32)]| scores.binary_search_by_key(&tool, |it| it.0).map_or(0.0, |at| scores[at].1);
            Candidate { tool, scores: query.clues.iter().map(|clue| score(&clue.scores)).collect() }
        };
        best.into_iter().take(length).map(candidate).collect()
    }

    /// A factor for three things that BM25 hardly sees.
    fn fit(&self, candidate: &Candidate, query: &Query) -> f32 {
        let subject = &self.subjects[candidate.tool as usize];
        // The tool is about little else: "Delete a repository" before "Delete a repository's invitation".
        let asked = |terms: &[Term]| self.share_asked(terms, &query.asked);
        let focus =
            SUMMARY_FOCUS * asked(&subject.summary) + NAME_FOCUS * asked(&subject.name).max(asked(&subject.route));
        // It has the query's nouns, and not merely its verb or its rarest word.
        let nouns = || query.clues.iter().zip(&candidate.scores).filter(|(clue, _)| clue.is_noun);
        let coverage = nouns().filter(|(_, score)| **score > 0.0).count() as f32 / nouns().count().max(1) as f32;
        // It reads where the query reads, and deletes where it deletes.
        let agrees = query.actions.iter().any(|wanted| subject.actions.contains(wanted));
        let agreement = if agrees { (SHORT_QUERY / query.length as f32).min(1.0) } else { 0.0 };
        (1.0 + focus) * (1.0 + COVERAGE * coverage) * (1.0 + AGREEMENT * agreement)
    }

    /// A rare term that was not asked for counts more against a tool than a common one.
    fn share_asked(&self, terms: &[Term], asked: &HashMap<Term, f32>) -> f32 {
        let all: f32 = terms.iter().map(|term| self.rarity(*term)).sum();
        let found: f32 = terms.iter().filter_map(|term| Some(self.rarity(*term) * asked.get(term)?)).sum();
        if all > 0.0 { found / all } else { 0.0 }
    }
}

/// A task of several steps needs a tool for each, so the clues that one pick answers count less for the next.
fn pick(mut candidates: Vec<Candidate>, query: &Query, limit: usize) -> Vec<usize> {
    let fade = (FADE_PER_CLAUSE * (query.clauses - 1) as f32).min(MAX_FADE);
    let highest = |clue: usize| candidates.iter().map(|each| each.scores[clue]).fold(f32::MIN_POSITIVE, f32::max);
    let highest: Vec<f32> = (0..query.clues.len()).map(highest).collect();
    let mut weights = vec![1.0f32; highest.len()];
    let mut picked = Vec::new();
    while picked.len() < limit {
        let total = |each: &Candidate| each.scores.iter().zip(&weights).map(|(score, weight)| score * weight).sum();
        let totals = candidates.iter().map(total).enumerate();
        // Of equals, `min_by` takes the first.
        let Some((best, _)) = totals.min_by(|one: &(_, f32), other| other.1.total_cmp(&one.1)) else { break };
        let best = candidates.remove(best);
        for ((weight, score), highest) in weights.iter_mut().zip(&best.scores).zip(&highest) {
            *weight = weight.min(1.0 - fade * score / highest);
        }
        picked.push(best.tool as usize);
    }
    picked
}
