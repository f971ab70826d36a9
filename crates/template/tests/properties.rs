//! Seeded properties: whatever a caller sends stays data.
#![cfg(test)]

use naftiko_template::{Escape, JsonPath, JsonTemplate, Redactor, Secret, Template};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Map, Value, json};

/// Any text, with the characters that mean something somewhere made common.
fn text() -> impl Strategy<Value = String> {
    let marks =
        ["{{", "}}", "{{w}}", "\"", "\\", "/", "..", "?", "#", "&", "=", "+", "%2F", "<", "'", "\n", "\u{f8f0}0"];
    let piece =
        prop_oneof![prop::sample::select(marks.to_vec()).prop_map(String::from), any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        text().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<bool>().prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn scope(v: impl Into<Value>) -> Map<String, Value> {
    Map::from_iter([("v".to_owned(), v.into()), ("w".to_owned(), "rendered twice".into())])
}

fn render(template: &str, v: impl Into<Value>, escape: Escape) -> String {
    Template::parse(template).unwrap().render(&scope(v), escape).unwrap()
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_value_is_never_rendered_again(v in text()) {
        prop_assert_eq!(render("[{{v}}]", &*v, Escape::None), format!("[{v}]"));
    }

    #[test]
    fn a_path_value_is_one_segment_that_decodes_to_itself(v in text()) {
        let segment = render("{{v}}", &*v, Escape::PathSegment);
        prop_assert!(!segment.contains(['/', '\\', '?', '#']));
        prop_assert_eq!(percent_encoding::percent_decode_str(&segment).decode_utf8().unwrap(), v);
    }

    #[test]
    fn a_form_value_adds_no_field(v in text()) {
        let form = render("a={{v}}&b=1", &*v, Escape::Form);
        let fields: Vec<_> = form_urlencoded::parse(form.as_bytes()).into_owned().collect();
        prop_assert_eq!(fields, [("a".to_owned(), v), ("b".to_owned(), "1".to_owned())]);
    }

    #[test]
    fn an_xml_value_adds_no_markup(v in text()) {
        let rendered = Template::parse("{{v}}").unwrap().render(&scope(Value::from(&*v)), Escape::Xml);
        let fits = v.chars().all(|c| matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..));
        prop_assert_eq!(rendered.is_ok(), fits);
        let Ok(escaped) = rendered else { return Ok(()) };
        prop_assert!(!escaped.contains(['<', '>', '"', '\'', '\r']));
        let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&#13;", "\r"), ("&amp;", "&")];
        prop_assert_eq!(entities.iter().fold(escaped, |text, (entity, raw)| text.replace(entity, raw)), v);
    }

    #[test]
    fn a_json_body_keeps_its_shape_and_its_types(v in value()) {
        let body = r#"{"bare": {{v}}, "quoted": "\"{{v}}\\", "last": [{{v}}, 1]}"#;
        let wanted = json!({"bare": v, "quoted": format!("\"{}\\", naftiko_template::as_text(&v)), "last": [v, 1]});
        let as_tree = JsonTemplate::from_template(&Template::parse(body).unwrap()).unwrap();
        prop_assert_eq!(as_tree.render(&scope(v.clone())).unwrap(), Some(wanted.clone()));
        prop_assert_eq!(serde_json::from_str::<Value>(&render(body, v, Escape::Json)).unwrap(), wanted);
    }

    #[test]
    fn a_section_visits_each_element_once(v in prop::collection::vec(value(), 0..5)) {
        let list = render("[{{#v}}{{.}}{{^-last}},{{/-last}}{{/v}}]", v.clone(), Escape::Json);
        prop_assert_eq!(serde_json::from_str::<Vec<Value>>(&list).unwrap(), v);
    }

    #[test]
    fn a_quoted_key_selects_that_key(key in text(), v in value()) {
        let path = JsonPath::parse(&format!("$.a[{}]", Value::from(&*key))).unwrap();
        prop_assert_eq!(path.select(&json!({"a": {key: v}})), Some(v));
    }

    #[test]
    fn a_secret_is_masked_however_it_was_escaped(tail in text(), ways in prop::collection::vec(0..5_u8, 7)) {
        let secret = format!("key-{tail}");
        let mut redactor = Redactor::default();
        redactor.add(&Secret::new(&*secret));
        for escape in [Escape::None, Escape::PathSegment, Escape::Form, Escape::Xml, Escape::JsonString] {
            let echoed = format!("bad {} given", escape.apply(&secret));
            prop_assert_eq!(redactor.mask(&echoed), "bad *** given");
        }
        let spell = |(character, way): (char, u8)| match way {
            _ if character.is_ascii_alphanumeric() => character.to_string(),
            0 => character.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect(),
            1 => character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect(),
            2 => format!("&#{};", u32::from(character)),
            3 => format!("&#x{:x};", u32::from(character)),
            _ => character.to_string(),
        };
        let mixed: String = secret.chars().zip(ways.into_iter().cycle()).map(spell).collect();
        let echoed = format!("bad {mixed} given");
        prop_assert_eq!(redactor.mask(&echoed), "bad *** given");
    }
}
