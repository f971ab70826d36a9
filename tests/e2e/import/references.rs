//! References, shared schemas and the schemas of replies.

use serde_json::{Map, Value, json};

use super::{Api, document, import};
use crate::support::{Folder, Mcp, assert_contains, text};

fn taking(schema: &str, schemas: &str) -> Api {
    let body = format!("{{required: true, content: {{application/json: {{schema: {schema}}}}}}}");
    let paths = format!("{{/boats: {{post: {{operationId: t, requestBody: {body}}}}}}}");
    Api::of(&document(&paths, &format!("{{schemas: {schemas}}}")).replace('@', "#/components/schemas/"))
}

/// Each of `count` schemas leads to all the others, and each is the body and the reply of an operation.
fn ring(count: usize) -> String {
    let reference = |at: usize| json!({"$ref": format!("#/components/schemas/S{}", at % count)});
    let (mut schemas, mut paths) = (Map::new(), Map::new());
    for at in 0..count {
        let size = json!({"type": "integer", "description": "How long it is. ".repeat(40)});
        let members = json!({"next": reference(at + 1), "after": reference(at + 2), "size": size});
        schemas.insert(format!("S{at}"), json!({"type": "object", "properties": members}));
        let content = json!({"content": {"application/json": {"schema": reference(at)}}});
        let operation = json!({"operationId": format!("t{at}"), "requestBody": content, "responses": {"200": content}});
        paths.insert(format!("/p{at}"), json!({"post": operation}));
    }
    document(&Value::from(paths).to_string(), &json!({"schemas": schemas}).to_string())
}

#[test]
fn a_reference_is_followed_wherever_it_stands() {
    let operation = "{operationId: t, description: {$ref: about.md}, parameters: {$ref: 'more.yaml#/parameters'},
        requestBody: {content: {application/json: {$ref: 'more.yaml#/media'}}}}";
    let more = "{parameters: [{name: quay, in: query, schema: {enum: {$ref: '#/quays'}}}], quays: [north],
        media: {schema: {properties: {$ref: '#/members'}}}, members: {size: {$ref: '#size'}}, size: {$anchor: size, type: integer}}";
    let mut api = Api::start(
        Folder::with(&[
            ("api.yaml", &document("{$ref: parts/paths.yaml}", "{}")),
            ("parts/paths.yaml", "{/boats: {post: {$ref: add.yaml}}}"),
            ("parts/add.yaml", operation),
            ("parts/more.yaml", more),
            ("parts/about.md", "Adds: a boat.\n"),
        ]),
        &[],
        &[],
    );
    assert_eq!(api.tools[0]["description"], "Adds: a boat.");
    assert_eq!(api.send("t", json!({"quay": "north", "body": {"size": 3}})).target, "/boats?quay=north");
    api.refuses("t", json!({"quay": "south"}), "north");
    api.refuses("t", json!({"body": {"size": []}}), "integer");
}

#[test]
fn a_reference_that_leads_nowhere_is_named() {
    let paths = "{/a: {get: {$ref: gone.yaml}, put: {$ref: bad.yaml},
        post: {parameters: [{name: q, in: query, schema: {$ref: 'good.yaml#/gone'}}]}}}";
    let folder =
        Folder::with(&[("api.yaml", &document(paths, "{}")), ("bad.yaml", "a: ["), ("good.yaml", "{a: 1, a: 2}\n#")]);
    let run = folder.run(&["import", "openapi", "api.yaml"]).exits(0).says("`gone.yaml` is not a local file");
    run.says("`bad.yaml` cannot be read: line").says("`good.yaml#/gone` points at nothing").says("two equal keys");
}

#[test]
fn the_file_grows_with_the_document_and_not_with_its_square() {
    let size = |count: usize| {
        let folder = Folder::with(&[("api.yaml", &ring(count))]);
        folder.run(&["import", "openapi", "api.yaml"]).exits(0).stdout.len()
    };
    let (small, large) = (size(50), size(200));
    assert!(large < small * 5 && large < ring(200).len() * 3, "{small} and {large} bytes");
}

#[test]
fn what_is_too_far_to_list_is_still_checked() {
    let folder = Folder::with(&[(
        "api.yaml",
        &ring(300).replace("description", "format").replace("How long", &"long".repeat(10)),
    )]);
    let mut api = Api::start(folder, &["--operation", "t0"], &[]);
    let listed = api.schema("t0");
    assert!(listed.to_string().len() < 200 << 10);
    assert_eq!((listed["$defs"].get("S1").is_some(), listed["$defs"].get("S180")), (true, None));
    let nested = |size: Value| (0..90).fold(json!({"size": size}), |inner, _| json!({"after": inner}));
    api.send("t0", json!({"body": nested(json!(1))}));
    api.refuses("t0", json!({"body": nested(json!([]))}), "integer");
}

#[test]
fn shapes_may_overlap_and_a_base_stands_for_its_subtypes() {
    let mut api =
        taking("{oneOf: [{properties: {name: {type: string}}}, {properties: {number: {type: integer}}}]}", "{}");
    api.send("t", json!({"body": {"name": "Tern"}}));

    let subtypes = "Sail: {allOf: [{$ref: '@Boat'}, {required: [masts], properties: {masts: {type: integer}}}]},
        Tug: {allOf: [{$ref: '@Boat'}, {required: [pull], properties: {pull: {type: integer}}}]}";
    let base = "type: object, required: [kind], discriminator: {propertyName: kind, mapping: {sail: '@Sail'}}";
    for listing in ["", ", oneOf: [{$ref: '@Sail'}, {$ref: '@Tug'}]"] {
        let mut api = taking("{$ref: '@Boat'}", &format!("{{Boat: {{{base}{listing}}}, {subtypes}}}"));
        let schema = api.schema("t").to_string();
        ["masts", "`kind` set to `sail`", "`kind` set to `Tug`"].iter().for_each(|part| assert_contains(&schema, part));
        api.send("t", json!({"body": {"kind": "sail", "masts": 2}}));
        api.refuses("t", json!({"body": {"masts": 2}}), "body");
    }
}

#[test]
fn a_closed_schema_still_takes_what_it_inherits_or_passes_on() {
    let schemas = "{Boat: {type: object, additionalProperties: false, properties: {name: {type: string}}},
        Sail: {allOf: [{$ref: '@Boat'}], additionalProperties: false, properties: {masts: {type: integer}}}}";
    let mut api = taking("{properties: {sail: {$ref: '@Sail'}, plain: {$ref: '@Boat'}}}", schemas);
    api.send("t", json!({"body": {"sail": {"name": "Tern", "masts": 2}}}));
    api.refuses("t", json!({"body": {"plain": {"masts": 2}}}), "masts");
}

#[test]
fn slips_and_vendors_types_are_read_as_they_are_meant() {
    let members = "port: {type: string, format: int-or-string}, level: {type: Integer, enum: ['1', '2'], maximum: '9'},
        odd: {type: uuid}, tags: {type: array, enum: [a]}, id: {allOf: [{$ref: '@Id'}]}, loop: {$ref: '@Loop'}";
    let schemas = "{Id: {type: string, readOnly: true}, Loop: {anyOf: [{type: integer}, {$ref: '@Loop'}]}}";
    let mut api = taking(&format!("{{type: object, required: [id], properties: {{{members}}}}}"), schemas);
    for body in [json!({"port": 8080, "level": 2, "odd": [], "tags": ["a"], "loop": 1}), json!({"port": "http"})] {
        assert_eq!(api.send("t", json!({"body": body})).json(), body);
    }
    api.refuses("t", json!({"body": {"tags": ["b"]}}), "tags");
}

#[test]
fn a_reply_is_described_in_short_and_never_enforced() {
    let reply = "{content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Boat'}}}}}";
    let boat =
        "{type: object, required: [id], description: Long prose., properties: {id: {type: integer, readOnly: true},
        pin: {type: string, writeOnly: true}, escort: {allOf: [{$ref: '#/components/schemas/Boat'}], nullable: true}}}";
    let paths = format!("{{/boats: {{get: {{operationId: t, responses: {{200: {reply}}}}}}}}}");
    let folder = Folder::with(&[("api.yaml", &document(&paths, &format!("{{schemas: {{Boat: {boat}}}}}")))]);
    let mut api = Api::start(folder, &[], &["--tools", "search"]);
    let described: Value = serde_json::from_str(&text(&api.mcp.call("describe-tool", json!({"name": "t"})))).unwrap();
    let members = &described["outputSchema"]["items"]["properties"];
    assert_eq!(members["escort"]["properties"]["id"], json!({"type": "integer"}));
    assert_eq!((&members["escort"]["type"], members.get("pin")), (&json!(["object", "null"]), None));
    assert!(!described.to_string().contains("Long prose") && api.tools[0]["outputSchema"].is_null());
    // The upstream answers with an object.
    api.send("call-tool", json!({"name": "t"}));

    let mut code = api.folder.stdio(&["out.yaml", "--tools", "code", "--sandbox", "local"]);
    let described: Value = serde_json::from_str(&text(&code.call("describe-tool", json!({"name": "t"})))).unwrap();
    assert_contains(
        described["signature"]["returns"].as_str().unwrap(),
        "Array<{id: number, escort: {id: number, escort:",
    );
}

#[test]
fn upstreams_bring_their_schemas_when_they_are_imported() {
    let folder = Folder::with(&[]);
    for (name, kind) in [("north", "integer"), ("south", "boolean")] {
        folder.write("api.yaml", ring(3).replace("integer", kind));
        import(&folder, &["--name", name, "--base-uri", "http://127.0.0.1:9"]);
        folder.write(&format!("{name}.yaml"), folder.read("out.yaml"));
    }
    let both = "naftiko: 1.0.0-alpha2\ncapability:
      consumes: [{import: north-api, location: north.yaml}, {import: south-api, location: south.yaml}]
      exposes: [{type: mcp, namespace: m, port: 9090, tools: [{name: n, call: north-api.t0}, {name: s, call: south-api.t0}]}]";
    folder.write("both.yaml", both);
    let call = |tool: &str| folder.run(&["call", "both.yaml", tool, r#"body:={"next": {"size": []}}"#, "--dry-run"]);
    call("n").exits(1).says("integer");
    call("s").exits(1).says("boolean");
}

#[test]
fn a_shared_schema_that_is_missing_or_broken_leaves_out_its_users() {
    let folder = Folder::with(&[("api.yaml", &ring(3))]);
    import(&folder, &["--base-uri", "http://127.0.0.1:9"]);
    let sound = folder.read("out.yaml");
    for (right, wrong, cause) in [
        ("schema: S1\n", "schema: S11\n", "`definitions` has no schema `S11`"),
        ("type: integer", "type: 7", "cannot be used"),
        ("$defs/S2", "$defs/S9", "cannot be used"),
    ] {
        folder.write("out.yaml", sound.replace(right, wrong));
        folder.run(&["validate", "out.yaml"]).exits(1).says("bad-schema").says(cause);
        folder.run(&["call", "out.yaml", "t1", "--dry-run"]).exits(1).says(cause);
    }
}
