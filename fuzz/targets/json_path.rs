//! Any text as a JSONPath.
#![no_main]

use naftiko_template::JsonPath;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(path) = JsonPath::parse(text) else { return };
    let mut document = json!({"a": [{"b": 1, "c-d": "é"}, {"b": 2.5}, []], "e f": {"a": null}});
    let selected = path.select(&document);
    if let Some(node) = path.find_mut(&mut document) {
        assert_eq!(Some(&*node), selected.as_ref());
    }
});
