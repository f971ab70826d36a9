//! What an imported operation sends: styles, encodings and media types.

use serde_json::json;

use super::{Api, document};
use crate::support::{Folder, assert_contains};

fn with_parameters(parameters: &str) -> Api {
    Api::of(&document(&format!("{{/boats: {{get: {{operationId: t, parameters: {parameters}}}}}}}"), "{}"))
}

fn with_body(body: &str, components: &str) -> Api {
    Api::of(&document(&format!("{{/boats: {{post: {{operationId: t, requestBody: {body}}}}}}}"), components))
}

#[test]
fn only_a_required_default_is_sent() {
    let mut api = with_parameters(
        "[{name: kind, in: query, schema: {type: string, default: sail}},
          {name: units, in: query, required: true, schema: {type: string, default: metric}},
          {name: size, in: query, required: true, schema: {type: integer, minimum: 1, default: 0}}]",
    );
    assert_eq!(api.send("t", json!({"size": 2})).target, "/boats?units=metric&size=2");
    assert_eq!(api.schema("t")["properties"]["kind"]["description"], r#"The API's default is "sail"."#);
    api.refuses("t", json!({}), "`size`");
}

#[test]
fn a_query_is_written_as_openapi_prescribes() {
    let mut api = with_parameters(
        "[{name: text, in: query, schema: {type: string}},
          {name: paging, in: query, schema: {type: object}},
          {name: 'filter[x]', in: query, schema: {type: string}},
          {name: deep, in: query, style: deepObject, schema: {type: object}},
          {name: raw, in: query, allowReserved: true, schema: {type: string}},
          {name: 'Built<', in: query, schema: {type: string}}, {name: 'Built>', in: query, schema: {type: string}}]",
    );
    for (arguments, query) in [
        (json!({"text": "a b+c*"}), "text=a%20b%2Bc%2A"),
        (json!({"paging": {"page": 2, "size": 5}}), "page=2&size=5"),
        (json!({"filter_x": "1", "deep": {"a": "2"}}), "filter%5Bx%5D=1&deep%5Ba%5D=2"),
        (json!({"raw": "a/b:c,d@e%2F 5%&f=g#h+"}), "raw=a/b:c,d@e%2F%205%25%26f=g%23h%2B"),
        (json!({"Built_lt": "1", "Built_gt": "2"}), "Built%3C=1&Built%3E=2"),
    ] {
        assert_eq!(api.send("t", arguments).target, format!("/boats?{query}"));
    }
}

#[test]
fn cookies_are_exploded_and_escaped() {
    let mut api = with_parameters(
        "[{name: one, in: cookie, schema: {type: string}}, {name: each, in: cookie, schema: {type: array, items: {}}},
          {name: all, in: cookie, explode: false, schema: {type: array, items: {}}}]",
    );
    let sent = api.send("t", json!({"one": "5%3B;", "each": [1, 2], "all": [3, 4]}));
    assert_eq!(sent.header("cookie"), Some("one=5%253B%3B; each=1; each=2; all=3,4"));
}

#[test]
fn a_path_value_keeps_its_slashes_where_a_vendor_says_so() {
    let marked = "{name: ref, in: path, x-multi-segment: true, schema: {type: string}}";
    let paths = format!(
        "{{'/a/{{+name}}': {{get: {{operationId: a}}}}, '/b/{{ref}}': {{get: {{operationId: b, parameters: [{marked}]}}}}}}"
    );
    let mut api = Api::of(&document(&paths, "{}"));
    assert_eq!(api.send("a", json!({"name": "x/y?z"})).target, "/a/x/y%3Fz");
    assert_eq!(api.send("b", json!({"ref": "heads/main"})).target, "/b/heads/main");
    api.refuses("b", json!({"ref": "heads/../x"}), "`..`");
}

#[test]
fn a_form_sends_an_object_as_json_unless_it_has_a_style() {
    let mut api = with_body(
        "{content: {application/x-www-form-urlencoded: {
           schema: {required: [name], properties: {name: {type: string}, plain: {type: object}, deep: {type: object},
             list: {type: array, items: {type: object}}, listed: {type: boolean, default: true}}},
           encoding: {deep: {style: deepObject}}}}}",
        "{}",
    );
    let sent = api.send("t", json!({"name": "a b", "plain": {"k": 1}, "deep": {"k": 2}, "list": [{"k": 3}]}));
    assert_eq!(sent.text(), "name=a+b&plain=%7B%22k%22%3A1%7D&deep[k]=2&list=%7B%22k%22%3A3%7D");
    // The body is optional, and `name` is required only in one that is sent.
    assert_eq!(api.send("t", json!({})).header("content-type"), None);
    api.refuses("t", json!({"listed": false}), "`name` is required");
}

#[test]
fn each_part_has_its_media_type() {
    let mut api = with_body(
        "{required: true, content: {multipart/form-data: {
           schema: {properties: {cover: {type: string, format: binary}, offer: {type: string}, tags: {type: array, items: {}}}},
           encoding: {cover: {contentType: 'image/png, image/jpeg'}, offer: {contentType: application/sdp}, tags: {explode: false}}}}}",
        "{}",
    );
    let sent = api.send("t", json!({"cover": "ink", "offer": "v=0", "tags": ["a", "b"]})).text();
    assert_contains(&sent, "Content-Type: image/png\r\n\r\nink\r\n");
    assert_contains(&sent, "name=\"offer\"\r\nContent-Type: application/sdp\r\n\r\nv=0\r\n");
    assert_contains(&sent, "name=\"tags\"\r\n\r\na,b\r\n");
    assert_contains(&api.send("t", json!({"cover": {"filename": "c.jpg", "content": "x"}})).text(), "image/jpeg");
}

#[test]
fn a_body_in_json_or_with_a_file_can_be_sent_either_way() {
    let mut api = with_body(
        "{required: true, content: {application/json: {schema: {required: [url], properties: {url: {type: string}}}},
           multipart/form-data: {schema: {required: [scan], properties: {scan: {type: string, format: binary}, note: {type: string}}}}}}",
        "{}",
    );
    let sent = api.send("t", json!({"body": {"url": "u"}}));
    assert_eq!((sent.header("content-type"), sent.json()), (Some("application/json"), json!({"url": "u"})));
    assert_contains(
        &api.send("t", json!({"scan": {"filename": "s.txt", "content": "ink"}})).text(),
        "filename=\"s.txt\"",
    );
    api.refuses("t", json!({"body": {"url": "u"}, "note": "n"}), "either it or `note`");
    api.refuses("t", json!({}), "`scan` is required");
}

#[test]
fn the_media_type_fits_the_body_and_can_be_chosen() {
    let offers = "[application/json-patch+json, application/merge-patch+json, application/strategic-merge-patch+json]";
    let operation = |id: &str, kind: &str| {
        format!(
            "{{patch: {{operationId: {id}, consumes: {offers}, parameters: [{{name: b, in: body, schema: {{type: {kind}}}}}]}}}}"
        )
    };
    let text = format!("swagger: '2.0'\npaths: {{/a: {}, /b: {}}}", operation("a", "object"), operation("b", "array"));
    let mut api = Api::of(&text);
    assert_eq!(api.send("a", json!({"body": {}})).header("content-type"), Some("application/merge-patch+json"));
    assert_eq!(api.send("b", json!({"body": []})).header("content-type"), Some("application/json-patch+json"));
    let strategic = "application/strategic-merge-patch+json";
    let mut api = Api::start(Folder::with(&[("api.yaml", &text)]), &["--body-type", strategic], &[]);
    assert_eq!(api.send("a", json!({"body": {}})).header("content-type"), Some(strategic));

    let mut api = with_body("{content: {text/json: {schema: {}}, application/json: {schema: {}}}}", "{}");
    assert_eq!(api.send("t", json!({"body": 1})).header("content-type"), Some("application/json"));
}

#[test]
fn bytes_of_several_types_take_their_type_from_the_caller() {
    let mut api = with_body("{required: true, content: {image/png: {}, image/jpeg: {}}}", "{}");
    assert_eq!(api.send("t", json!({"body": "AP8="})).header("content-type"), Some("image/png"));
    let sent = api.send("t", json!({"body": "AP8=", "contentType": "image/jpeg"}));
    assert_eq!((sent.header("content-type"), &sent.body[..]), (Some("image/jpeg"), &[0, 255][..]));
    let mut api = with_body("{required: true, content: {'*/*': {schema: {type: string, format: binary}}}}", "{}");
    assert_eq!(api.send("t", json!({"body": "AP8="})).body, [0, 255]);
}

#[test]
fn an_xml_body_follows_its_schema() {
    let mut api = with_body(
        "{required: true, content: {text/xml: {schema: {$ref: '#/components/schemas/Boat'}}}}",
        "{schemas: {Boat: {type: object, xml: {namespace: 'urn:quay'}, properties: {
           id: {type: integer, xml: {attribute: true}}, name: {type: string, xml: {name: Name}},
           flag: {type: array, items: {type: string}}, tender: {$ref: '#/components/schemas/Tender'},
           crew: {type: array, xml: {wrapped: true}, items: {type: string, xml: {name: hand}}}}},
           Tender: {type: object, properties: {oars: {type: integer}}}}}",
    );
    let body = json!({"crew": ["Ada"], "tender": {"oars": 2}, "flag": ["NO", "SE"], "name": "<T>\r", "id": 7});
    let sent = api.send("t", json!({"body": body}));
    let boat = "<Boat xmlns=\"urn:quay\" id=\"7\"><Name>&lt;T&gt;&#13;</Name><flag>NO</flag><flag>SE</flag>\
                <tender><oars>2</oars></tender><crew><hand>Ada</hand></crew></Boat>";
    assert_eq!((sent.header("content-type"), sent.text().split_once("?>").unwrap().1), (Some("text/xml"), boat));
    assert_eq!(api.send("t", json!({"body": "<Boat/>"})).text(), "<Boat/>");
    api.refuses("t", json!({"body": {"name": "\u{1b}[0m"}}), "U+001B");
    api.refuses("t", json!({"body": {"a><b": 1}}), "cannot be a name");
}

#[test]
fn a_recorded_case_with_raw_brackets_still_passes() {
    let api = with_parameters("[{name: 'filter[x]', in: query, schema: {type: string}}]");
    let case = |path: &str| {
        format!(
            "cases: [{{name: c, tool: t, arguments: {{filter_x: a}}, upstream: [{{request: {{path: '{path}'}}, reply: {{}}}}]}}]"
        )
    };
    api.folder.write("out.test.yaml", case("/boats?filter[x]=a"));
    api.folder.run(&["test", "out.yaml"]).exits(0);
    api.folder.write("out.test.yaml", case("/boats?filter[y]=a"));
    api.folder.run(&["test", "out.yaml"]).exits(1);
}
