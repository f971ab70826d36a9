//! Any text as a template, rendered for every destination.
#![no_main]

use naftiko_template::{Escape, Template};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(template) = Template::parse(text) else { return };
    let scope = json!({"s": "a\"<é/{{n}}", "n": 7, "t": true, "z": null, "l": [{"s": "x"}, 2], "o": {"l": [[]]}});
    for escape in [Escape::None, Escape::PathSegment, Escape::Form, Escape::Xml, Escape::JsonString, Escape::Json] {
        let rendered = template.render(scope.as_object().unwrap(), escape);
        if !text.contains("{{") {
            assert_eq!(rendered.as_deref(), Ok(text));
        }
    }
});
