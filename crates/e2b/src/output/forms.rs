//! Chooses the one form of a value that tells a model the most.

use serde_json::{Map, Value};

const PICTURES: [&str; 2] = ["png", "jpeg"];
/// For a value whose text does not show it, the most readable first.
const STAND_INS: [&str; 8] = ["markdown", "latex", "data", "html", "svg", "pdf", "extra", "javascript"];

pub fn keep_best(formats: &mut Map<String, Value>) {
    let has = |name: &&str| formats.contains_key(*name);
    let text = formats.get("text").and_then(Value::as_str).filter(|text| !is_only_a_label(text)).map(|_| "text");
    // The text of a long list leaves items out, and its JSON does not.
    let best = PICTURES.into_iter().chain(["json"]).chain(text).chain(STAND_INS).chain(["text"]).find(has);
    formats.retain(|name, _| Some(&**name) == best || name == "is_main_result");
    if let Some(Value::String(html)) = formats.get_mut("html") {
        ["style", "script"].into_iter().for_each(|element| remove_elements(html, element));
    }
}

/// As `<IPython.core.display.HTML object>` and `<Styler at 0x7f3a>` are.
fn is_only_a_label(text: &str) -> bool {
    let text = text.trim();
    text.is_empty() || (text.starts_with('<') && (text.ends_with(" object>") || text.contains(" at 0x")))
}

fn remove_elements(html: &mut String, element: &str) {
    let (opening, closing) = (format!("<{element}"), format!("</{element}>"));
    let (mut kept, mut rest) = (String::new(), html.as_str());
    while let Some((before, (_, after))) =
        rest.split_once(&opening).and_then(|(before, inside)| Some((before, inside.split_once(&closing)?)))
    {
        kept.push_str(before);
        rest = after;
    }
    *html = kept + rest;
}
