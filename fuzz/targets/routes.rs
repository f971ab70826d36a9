//! Any line as a request's path, against the other lines as route patterns.
#![no_main]

#[allow(dead_code)]
#[path = "../../crates/serve/src/pattern.rs"]
mod pattern;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((path, patterns)) = text.split_once('\n') else { return };
    let mut tree = pattern::PatternTree::default();
    patterns.lines().for_each(|pattern| tree.insert(pattern, ()));
    for (name, value) in tree.find(path, |()| true).into_iter().flat_map(|found| found.variables) {
        assert!(name == pattern::REST_OF_PATH || !value.contains('/'));
    }
});
