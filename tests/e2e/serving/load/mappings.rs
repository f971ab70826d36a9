//! A large reply is mapped on its text, and a small one on its tree. Padding must change no result.

use super::*;

const JSON: &str = r#"{"n": 1, "none": null, "text": "h\u00e9llo", "a b": {"é": [1.50, -2, "x", 7]}, "twice": 1, "twice": 2,
  "empty": [], "\u0071": "escaped", "byId": {"x": {"id": 1}, "y": {"id": 2, "deep": {"id": 3}}},
  "items": [{"id": 1, "name": "Tern", "tags": ["a"]}, {"id": 2, "name": "Skua", "tags": []}, 5, {"id": 4, "tons": 1e3}]}"#;
const XML: &str = "<r><one><id>1</id></one><items><id>1</id></items><items><id>2</id></items><empty/><n>1</n></r>";
const CSV: &str = "id;name;name\n1;\"Tern \"\"I\"\"\";é\n2\n";
const HTML: &str = "<table><tr><th>id<th>name<tr><td>1<td>Tern<tr><td>2</table>";

const PATHS: &str = r"$.n $.none $.missing $.missing[*] $.text $['a b'] $['a b']['é'][0] $.twice $.q $.n.x $.items.1.name
    $.items[0] $.items[-1].tons $.items[9] $.items[-9] $.items[*].id $.items[*] $.byId.* $.byId[0] $.n[*] $.empty[*] $.*.id
    $.items[1:3] $.items[:-2].id $.items[-9:9:2].id $.items[::-1].id $.items[::0] $.items[3:1] $.byId[0:1] $.items[2,0]
    $.items[*]['name','id'] $..id $..[0] $..* $..tags[*] $..[?(@.id>2)] $.items[?(@.id>1)].id $.byId[?(@.deep)].id
    $.items[?(@.id==$.n)].name $.items[?@.id==4,0].id $.items[?(@.name=~/t.*/i)].id $.items.length() $.byId.length()
    $.text.length() $.byId.keys() $.items.keys() $.byId.sum() $.items.first() $.items[*].id.last() $..id.sum() $..id.avg()
    $['a b']['é'].min() $['a b']['é'].max() $['a b']['é'].sum() $.empty.sum() $.empty.first() $.missing[*].length()
    $.one[0].id $.one[*].id $.one $.empty $[*].name_2 $[1] $.length() $.tables[0][*].name";

fn outputs() -> Vec<Value> {
    let at = |path: &str| json!({"type": "string", "mapping": path});
    let members = json!({"id": at("$.id"), "word": {"type": "string", "value": "{{word}}!"}});
    let mut all = Vec::new();
    for path in PATHS.replace("a b", "a\0b").split_whitespace().map(|path| path.replace('\0', " ")) {
        all.push(json!([at(&path)]));
        all.push(json!([{"type": "array", "mapping": path, "items": {"type": "object", "properties": members}}]));
    }
    for path in ["$.items[0]", "$.byId", "$.byId.x", "$.missing", "$.none", "$.items[*]", "$.text", "$.one", "$.empty"]
    {
        let object = json!({"type": "object", "mapping": path, "properties": members});
        all.push(json!([object]));
        all.push(json!([{"type": "object", "properties": {"inner": object, "n": at("$.n")}}]));
        all.push(json!([{"type": "object", "mapping": path, "values": at("$.id")}]));
        all.push(json!([{"type": "array", "mapping": path}]));
        all.push(json!([{"type": "string", "mapping": path, "maxLength": 2}]));
        all.push(json!([at("$.missing[*]"), at(path)]));
    }
    all.push(json!([at("$.missing"), at("$.none")]));
    all.push(json!([{"name": "kind", "type": "string", "header": "content-type"}, {"name": "n", "type": "number", "mapping": "$.n"}]));
    all
}

fn assert_padding_changes_nothing(format: &str, body: &'static str, padding: &'static str) {
    let upstream = Upstream::start(move |request| {
        let count = if request.target.contains("padded") { 70_000 } else { 0 };
        Reply::new("application/octet-stream", body.to_owned() + &padding.repeat(count / padding.len()))
    });
    let word = json!([{"name": "word", "in": "query", "type": "string"}]);
    let read = json!({"outputRawFormat": format, "inputParameters": word});
    let mut with_outputs = read.clone();
    with_outputs["outputParameters"] = json!([{"name": "key", "type": "string", "mapping": "$.id"}, {"name": "ids", "type": "array", "mapping": "$..id"}]);
    let mut tools: Vec<Value> =
        outputs().into_iter().map(|outputs| json!({"call": "up.read", "outputParameters": outputs})).collect();
    let paths = PATHS.split_whitespace().filter(|path| !path.contains(['\'', '?']));
    let parts: Value = paths
        .enumerate()
        .map(|(n, it)| json!({"targetName": format!("p{n}"), "value": it.replace('$', "$.a")}))
        .collect();
    for call in ["up.read", "up.outputs"] {
        for mappings in [parts.clone(), json!([{"targetName": "whole", "value": "$.a"}])] {
            tools.push(json!({"steps": [{"type": "call", "name": "a", "call": call}], "mappings": mappings}));
        }
    }
    let named = tools.iter().enumerate().map(|(n, tool)| (format!("t{n}"), tool.clone())).collect();
    let folder = depot(&upstream.url, json!({"read": read, "outputs": with_outputs}), named);
    let (server, client) = (open(&folder, &[]), client());
    for (n, tool) in tools.iter().enumerate() {
        let [small, large] = ["plain", "padded"].map(|word| {
            let reply = client.post(server.url(REST, &format!("/t{n}?word={word}"))).json(&json!({"word": word}));
            let reply = reply.send().unwrap().error_for_status().unwrap();
            let notice = reply.headers().get("naftiko-notice").cloned();
            (notice, reply.text().unwrap().replace(word, "WORD").trim_end().to_owned())
        });
        assert_eq!(large, small, "{tool}");
    }
    assert!(upstream.last().target.contains("padded"));
    assert_all_given_back(&server);
}

#[test]
fn of_json() {
    assert_padding_changes_nothing("json", JSON, " ");
}

#[test]
fn of_xml() {
    assert_padding_changes_nothing("xml", XML, " ");
}

#[test]
fn of_csv() {
    assert_padding_changes_nothing("csv", CSV, "\n");
}

#[test]
fn of_html() {
    assert_padding_changes_nothing("html", HTML, " ");
}
