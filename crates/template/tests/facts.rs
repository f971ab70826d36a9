//! What a path or a filter does follows from its structure, whatever its quoted text looks like.
#![cfg(test)]

use naftiko_template::{Escape, JsonPath, Template};
use serde_json::{Value, json};

fn select(path: &str, root: Value) -> Option<Value> {
    JsonPath::parse(path).unwrap().select(&root)
}

fn render(template: &str, values: Value) -> Option<Value> {
    let template = Template::parse(template).unwrap();
    template.value(values.as_object().unwrap()).unwrap().map(|value| value.into_owned())
}

#[test]
fn a_path_that_can_match_several_nodes_always_gives_an_array() {
    assert_eq!(select("$.missing[*].id", json!({})), Some(json!([])));
    assert_eq!(select("$.a.missing[?(@.id)]", json!({"a": 1})), Some(json!([])));
    assert_eq!(select("$.missing[*].length()", json!({})), Some(json!(0)));
    assert_eq!(select("$.missing[0].id", json!({})), None);
}

#[test]
fn a_quoted_name_is_a_key_whatever_it_holds() {
    for (path, first) in [("$['get-a'].ok", "get-a"), ("$.a['$ref']", "a"), (r"$['it\'s *, \u0041']", "it's *, A")] {
        assert_eq!(&**JsonPath::parse(path).unwrap().split_first().unwrap().0, first);
    }
    assert_eq!(select("$['a,b:*?']", json!({"a,b:*?": 1})), Some(json!(1)));
}

#[test]
fn a_dollar_sign_in_a_filter_is_the_root_only_outside_quotes() {
    let root = json!({"least": 2, "rows": [{"n": 1, "unit": "$"}, {"n": 2}]});
    assert_eq!(select("$.rows[?(@.n >= $.least)].n", root.clone()), Some(json!([2])));
    assert_eq!(select("$.rows[?(@.unit == '$')].n", root), Some(json!([1])));
    assert!(JsonPath::parse("$.rows[?(@.unit == '$')]").unwrap().split_first().is_some());
}

#[test]
fn the_word_default_in_an_argument_is_no_filter() {
    assert_eq!(render(r#"{{ a | replace("default", "x") }}"#, json!({})), None);
    assert_eq!(render(r#"{{ a | d("x") }}"#, json!({})), Some(json!("x")));
    assert_eq!(render(r#"{{ a | default("x|y,z") }}"#, json!({"a": {"n": 1.50}})), Some(json!({"n": 1.50})));
    assert_eq!(render("{{ a | default(1) + 1 }}", json!({"a": 4})), Some(json!(5)));
}

#[test]
fn quotes_inside_an_argument_hide_no_filter_and_make_none() {
    let template = Template::parse(r#"{{ a | replace("'", "|x") | upper }}"#).unwrap();
    assert_eq!(template.render(json!({"a": "o'k"}).as_object().unwrap(), Escape::None).unwrap(), "O|XK");
    let error = Template::parse(r#"{{ a | replace("'", "") | shout }}"#).unwrap_err();
    assert!(error.message.contains("there is no `shout`"), "{}", error.message);
}
