//! Names for things that share a listener. A name never stands for two different things.

use std::collections::HashMap;

use naftiko_spec::{Code, Span};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::Merger;
use crate::exposes::Exposed;
use crate::portable::MAX_NAME;

pub fn short_hash(text: &str) -> String {
    Sha256::digest(text).iter().take(4).map(|byte| format!("{byte:02x}")).collect()
}

/// A name of at most 64 characters. One that is cut ends in a hash of the whole.
pub fn fit_name(name: &str) -> String {
    if name.chars().count() <= MAX_NAME {
        return name.to_owned();
    }
    format!("{}-{}", name.chars().take(MAX_NAME - 9).collect::<String>().trim_end_matches('-'), short_hash(name))
}

pub fn safe_namespace(namespace: &str) -> String {
    namespace.replace(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c), "-")
}

pub fn prefixed(namespace: &str, name: &str) -> String {
    fit_name(&format!("{}_{name}", safe_namespace(namespace)))
}

/// One thing that asks for a name.
pub struct Claim<'c> {
    pub name: String,
    pub adapter: &'c Exposed,
    pub span: Span,
}

pub struct Named {
    pub name: String,
    /// The prefix that it was given, if it clashed.
    pub prefix: Option<String>,
    /// The first claim that is identical to it, which may be itself.
    pub original: usize,
}

impl Merger<'_> {
    /// Identical things under one name count once. Different ones all take their namespace as a prefix.
    pub(super) fn settle_names(
        &mut self,
        noun: &str,
        claims: &[Claim<'_>],
        identity: impl Fn(usize) -> String + Sync,
        rename: impl Fn(&str, &str) -> String,
    ) -> Vec<Named> {
        let mut named: Vec<Named> = claims
            .iter()
            .enumerate()
            .map(|(original, claim)| Named { name: claim.name.clone(), prefix: None, original })
            .collect();
        let mut identities: HashMap<usize, String> = HashMap::new();
        // Where files share a namespace too, the file's name tells them apart, and failing that its whole path.
        let prefixes: [fn(&Exposed) -> String; 4] = [
            |adapter| safe_namespace(&adapter.namespace),
            |adapter| {
                format!(
                    "{}-{}",
                    safe_namespace(&adapter.namespace),
                    short_hash(adapter.about.file.rsplit(['/', '\\']).next().unwrap_or(""))
                )
            },
            |adapter| format!("{}-{}", safe_namespace(&adapter.namespace), short_hash(&adapter.about.file)),
            |adapter| {
                format!(
                    "{}-{}",
                    safe_namespace(&adapter.namespace),
                    short_hash(&format!("{}:{}", adapter.about.file, adapter.span.start))
                )
            },
        ];
        let mut rivals: HashMap<usize, usize> = HashMap::new();
        for (round, prefix) in prefixes.iter().enumerate() {
            let mut clashed = false;
            let groups = sharing_a_name(&named);
            let unknown: Vec<usize> = groups.concat().into_iter().filter(|at| !identities.contains_key(at)).collect();
            identities.par_extend(unknown.into_par_iter().map(|index| (index, identity(index))));
            for group in groups {
                for &index in &group {
                    let rival = group.iter().find(|other| identities.get(other) != identities.get(&index));
                    let (Some(&rival), Some(claim), Some(slot)) = (rival, claims.get(index), named.get_mut(index))
                    else {
                        continue;
                    };
                    // A name that was never in dispute keeps its place against a prefixed newcomer.
                    if round == 0 || slot.prefix.is_some() {
                        let prefix = prefix(claim.adapter);
                        (slot.name, slot.prefix, clashed) = (rename(&prefix, &claim.name), Some(prefix), true);
                        rivals.entry(index).or_insert(rival);
                    }
                }
            }
            if !clashed {
                break;
            }
        }
        for group in sharing_a_name(&named) {
            let first = group.first().copied().unwrap_or(0);
            group.iter().for_each(|&index| named.get_mut(index).into_iter().for_each(|slot| slot.original = first));
        }
        for (index, (claim, slot)) in claims.iter().zip(&named).enumerate() {
            if let Some(rival) = rivals.get(&index).and_then(|rival| claims.get(*rival)) {
                let other = self.options.sources.locate(rival.span);
                let message = format!(
                    "the {noun} `{}` clashes with another at {other}, and is served as `{}`",
                    claim.name, slot.name
                );
                self.out.report(
                    Code::NameClash,
                    claim.span,
                    message,
                    "rename one of them, or serve the files on different ports",
                );
            }
        }
        named
    }
}

/// The indices of each set of claims that share a name.
fn sharing_a_name(named: &[Named]) -> Vec<Vec<usize>> {
    let mut groups: HashMap<&str, Vec<usize>> = HashMap::new();
    named.iter().enumerate().for_each(|(index, slot)| groups.entry(&slot.name).or_default().push(index));
    groups.into_values().filter(|group| group.len() > 1).collect()
}
