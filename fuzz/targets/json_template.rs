//! Any text as a JSON body with holes.
#![no_main]

use naftiko_template::{JsonTemplate, Template};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let scope = json!({"s": "\",\"x\":\"\\", "n": 7, "z": null, "l": [1, {"s": "x"}]});
    let scope = scope.as_object().unwrap();
    let from_text = Template::parse(text).ok().and_then(|template| JsonTemplate::from_template(&template));
    let from_tree = serde_json::from_str::<Value>(text).ok().and_then(|tree| JsonTemplate::from_value(&tree).ok());
    for template in [from_text, from_tree].into_iter().flatten() {
        let _ = template.render(scope);
    }
});
