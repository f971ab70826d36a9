//! Regular expressions in filters and conditions. Their libraries compile one anew for each value that it tests, so
//! these functions stand in for theirs.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use cel::common::types::{CelBool, CelString};
use cel::{Env, ExecutionError};
use regex::Regex;
use serde_json::Value;
use serde_json_path::functions::{LogicalType, ValueType};

/// A caller's `select` can bring any number of patterns.
const MOST_KEPT: usize = 32;

fn compiled(pattern: &str) -> Result<Arc<Regex>, regex::Error> {
    static KEPT: Mutex<BTreeMap<String, Result<Arc<Regex>, regex::Error>>> = Mutex::new(BTreeMap::new());
    let kept = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = kept().get(pattern) {
        return known.clone();
    }
    let (new, mut kept) = (Regex::new(pattern).map(Arc::new), kept());
    if kept.len() == MOST_KEPT {
        kept.clear();
    }
    kept.insert(pattern.to_owned(), new.clone());
    new
}

/// In a filter, a pattern that does not compile matches nothing.
fn test(text: &ValueType<'_>, pattern: &ValueType<'_>, [before, after]: [&str; 2]) -> LogicalType {
    let (Some(Value::String(text)), Some(Value::String(pattern))) = (text.as_value(), pattern.as_value()) else {
        return LogicalType::False;
    };
    compiled(&[before, pattern, after].concat()).is_ok_and(|pattern| pattern.is_match(text)).into()
}

#[serde_json_path::function(name = "match")]
fn match_whole(text: ValueType, pattern: ValueType) -> LogicalType {
    test(&text, &pattern, ["(?R)^(", ")$"])
}

#[serde_json_path::function]
fn search(text: ValueType, pattern: ValueType) -> LogicalType {
    test(&text, &pattern, ["(?R)(", ")"])
}

fn matches(text: &CelString<'_>, pattern: &CelString<'_>) -> Result<CelBool, ExecutionError> {
    let pattern = pattern.inner();
    let broken = |error| ExecutionError::function_error("matches", format!("'{pattern}' not a valid regex:\n{error}"));
    Ok(compiled(pattern).map_err(broken)?.is_match(text.inner()).into())
}

/// Gives CEL its `matches`, as a function and as a method. Either fails only if it is declared twice.
pub(crate) fn add_to(env: &mut Env) {
    cel::add_overload!(env, fn matches: (CelString, CelString) -> Result<CelBool>, id = "matches").ok();
    cel::add_member_overload!(env, fn matches: (CelString, CelString) -> Result<CelBool>).ok();
}
