//! `import openapi` and `export openapi`.

mod choices;
mod references;
mod wire;

use serde_json::{Value, json};

use crate::support::{Folder, Mcp, Request, StdioMcp, Upstream, assert_contains, client, repository, text};

const HARBOUR: &str = include_str!("../openapi/harbour.yaml");

fn harbour() -> Folder {
    let parts = include_str!("../openapi/parts/crate.yaml");
    let folder = Folder::with(&[("api.yaml", HARBOUR), ("parts/crate.yaml", parts)]);
    folder.env("HARBOUR_KEY", "key-1").env("HARBOUR_LOGIN_USERNAME", "pilot").env("HARBOUR_LOGIN_PASSWORD", "tide")
}

fn import(folder: &Folder, flags: &[&str]) -> Vec<Value> {
    folder.run(&[&["import", "openapi", "api.yaml", "-o", "out.yaml", "--force"], flags].concat()).exits(0);
    folder.run(&["validate", "out.yaml", "--deny", "warnings"]).exits(0);
    folder.run(&["list", "out.yaml", "--json", "--schemas", "written"]).json()["tools"].as_array().unwrap().clone()
}

/// A document with these `paths` and `components`, both in YAML's flow style or indented.
fn document(paths: &str, components: &str) -> String {
    format!("openapi: 3.0.3\ninfo: {{title: Quay}}\npaths: {paths}\ncomponents: {components}\n")
}

/// An imported document, served to an upstream that records what it gets.
struct Api {
    folder: Folder,
    upstream: Upstream,
    mcp: StdioMcp,
    tools: Vec<Value>,
}

impl Api {
    fn of(document: &str) -> Api {
        Api::start(Folder::with(&[("api.yaml", document)]), &[], &[])
    }

    fn start(folder: Folder, import_flags: &[&str], serve_flags: &[&str]) -> Api {
        let upstream = Upstream::json(json!({}));
        let tools = import(&folder, &[&["--base-uri", &upstream.url], import_flags].concat());
        Api { mcp: folder.stdio(&[&["out.yaml"], serve_flags].concat()), folder, upstream, tools }
    }

    fn send(&mut self, tool: &str, arguments: Value) -> Request {
        let result = self.mcp.call(tool, arguments);
        assert_ne!(result["isError"], true, "{result}");
        self.upstream.last()
    }

    fn refuses(&mut self, tool: &str, arguments: Value, cause: &str) {
        let result = self.mcp.call(tool, arguments);
        assert_eq!(result["isError"], true, "{result}");
        assert_contains(&text(&result), cause);
    }

    fn schema(&self, tool: &str) -> &Value {
        &self.tools.iter().find(|it| it["name"] == tool).unwrap()["inputSchema"]
    }
}

fn names(tools: &[Value]) -> Vec<&str> {
    tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

#[test]
fn requests_keep_their_styles_encodings_and_credentials() {
    let (folder, upstream) = (harbour(), Upstream::json(json!({})));
    import(&folder, &[]);
    assert_contains(&folder.read("out.yaml"), "baseUri: https://north.harbour.test/v1\n");
    let mut mcp = folder.stdio(&["out.yaml", "--base-uri", &upstream.url]);
    let mut send = |tool: &str, arguments: Value| {
        let result = mcp.call(tool, arguments);
        assert_ne!(result["isError"], true, "{result}");
        upstream.last()
    };

    let sent = send(
        "getBerth",
        json!({
            "berth_id": "a/1", "berth_id_query": 2, "each": ["x", "y"], "comma": [1, 2], "pipe": ["p", "q"],
            "filter": {"depth": 9}, "near": {"n": 1}, "top": 5, "session": "s1",
        }),
    );
    let url = reqwest::Url::parse(&format!("{}{}", upstream.url, sent.target)).unwrap();
    let query: Vec<String> = url.query_pairs().map(|(name, value)| format!("{name}={value}")).collect();
    assert_eq!(url.path(), "/berths/a%2F1");
    assert_eq!(query.join("&"), r#"berth id=2&each=x&each=y&comma=1,2&pipe=p|q&filter[depth]=9&near={"n":1}&$top=5"#);
    assert_eq!((sent.header("x-key"), sent.header("cookie")), (Some("key-1"), Some("session=s1")));

    let sent = send("patchBerth", json!({"berth_id": "b", "body": {"depth": null}}));
    assert_eq!(
        (sent.header("content-type"), sent.json()),
        (Some("application/merge-patch+json"), json!({"depth": null}))
    );

    let sent = send("listCargo", json!({"order": "010"}));
    assert_eq!((sent.header("accept"), sent.header("x-key")), (Some("text/csv"), None));
    assert_eq!(sent.target, "/cargo?order=010");

    let sent = send("leaveNote", json!({"body_body": "a&b", "meta": {"k": "v"}}));
    assert_eq!(sent.text().replace("%5B", "[").replace("%5D", "]"), "body=a%26b&meta[k]=v");
    assert_eq!((sent.header("authorization"), sent.header("x-key")), (Some("Basic cGlsb3Q6dGlkZQ=="), Some("key-1")));

    let sent = send("filePaper", json!({"title": "T", "scan": {"filename": "s.txt", "content": "ink"}}));
    assert_contains(&sent.text(), r#"name="scan"; filename="s.txt""#);

    let sent = send("replacePaper", json!({"body": "AP8="}));
    assert_eq!((sent.header("content-type"), &sent.body[..]), (Some("image/png"), &[0, 255][..]));
}

#[test]
fn a_cycle_is_kept_and_checked_at_every_depth() {
    let (folder, upstream) = (harbour(), Upstream::json(json!({})));
    import(&folder, &[]);
    let load = |body: &str| folder.run(&["call", "out.yaml", "loadCargo", body, "--base-uri", &upstream.url]);
    load(r#"body:={"label": "a", "note": null, "holds": [{"label": "b", "holds": [{"label": "c"}]}]}"#).exits(0);
    assert_eq!(upstream.last().json()["holds"][0]["holds"][0], json!({"label": "c"}));
    load(r#"body:={"label": "a", "holds": [{"label": "b", "holds": [{}]}]}"#).exits(1).says("label");
    assert_eq!(upstream.requests().len(), 1);
}

#[test]
fn schemas_keep_enums_defaults_and_digits() {
    let tools = import(&harbour(), &[]);
    let properties = |name: &str| &tools.iter().find(|tool| tool["name"] == name).unwrap()["inputSchema"]["properties"];
    let order = json!({"type": "string", "enum": ["asc", "desc", "010", "1e999"], "description": "The API's default is \"asc\"."});
    assert_eq!(properties("listCargo")["order"], order);
    assert_eq!(properties("getBerth")["top"]["maximum"].to_string(), "18446744073709551617");
    assert_eq!(properties("getBerth")["top"]["exclusiveMinimum"], 0);
    assert_eq!(properties("getBerth").get("X-Key"), None);
}

#[test]
fn long_names_are_cut_apart_and_filters_do_not_change_them() {
    let folder = harbour();
    let all = import(&folder, &[]);
    let long: Vec<&str> = names(&all).into_iter().filter(|name| name.starts_with("listEvery")).collect();
    assert_eq!(long.iter().map(|name| name.len()).collect::<Vec<_>>(), [64, 64]);
    assert_ne!(long[0], long[1]);
    let id = "listEveryVesselThatHasEverMooredInTheOuterHarbourDuringAStormByNationality";
    assert_eq!(names(&import(&folder, &["--tag", "berths", "--operation", id])), ["getBerth", "patchBerth", long[1]]);
    folder.run(&["import", "openapi", "api.yaml", "--tag", "berth"]).exits(1).says("did you mean `berths`");
}

#[test]
fn what_is_left_out_is_named() {
    let run = harbour().run(&["import", "openapi", "api.yaml"]).exits(0);
    run.says("`trace`").says("POST /cargo: the `application/xml` form").says("GET /broken: the whole operation");
}

#[test]
fn awkward_documents_validate_and_send_what_they_mean() {
    let folder = Folder::with(&[("api.yaml", include_str!("../openapi/awkward.yaml"))]);
    let upstream = Upstream::json(json!({}));
    import(&folder, &["--base-uri", &format!("{}/api", upstream.url)]);
    let send = |words: &[&str]| {
        folder.run(&[&["call", "out.yaml"], words].concat()).exits(0);
        upstream.last()
    };
    assert_eq!(send(&["inner", "flag=true"]).target, "/api/api/keys?flag=true");
    assert_eq!(send(&["outer", r#"body:={"name":"x"}"#]).target, "/api/keys");
    assert_eq!(send(&["note", "body_body=a b"]).text(), "body=a+b");
    assert_eq!(send(&["either", "a=1", "c=3", "kind=c"]).text(), "a=1&kind=c&c=3");
    assert_eq!(send(&["either", "b=2", "kind=b"]).text(), "b=2&kind=b");
    assert_contains(&folder.read("out.yaml"), "eval (x) gives, for retrieval(s)");
    assert_eq!(send(&["upload", r#"files:=["a","b"]"#]).text().matches(r#"name="files"; filename="#).count(), 2);
    assert_eq!(send(&["by-name", "name=n"]).target, "/api/keys/n");
    let notes = folder.run(&["import", "openapi", "api.yaml"]).exits(0);
    notes.says("of GET /keys/{name}: its REST route");

    let server = folder.serve(&["out.yaml"], &[9090, 8080, 8081]);
    let upload = |field: &str| {
        let part = format!("--b\r\nContent-Disposition: form-data; name=\"{field}\"; filename=\"f\"\r\n\r\nink\r\n");
        let request =
            client().post(server.url(8080, "/files")).header("content-type", "multipart/form-data; boundary=b");
        request.body(format!("{part}{part}--b--\r\n")).send().unwrap().status()
    };
    assert_eq!(upload("files"), 200);
    assert_eq!(upstream.last().text().matches("ink").count(), 2);
    assert_eq!(upload("cover"), 400);
}

#[test]
fn swagger_keeps_collection_formats_and_takes_its_host_from_a_variable() {
    let list = |name: &str, format: &str| json!({"name": name, "in": "query", "type": "array", "items": {"type": "string"}, "collectionFormat": format});
    let parameters = [list("c", "csv"), list("m", "multi"), json!({"name": "n", "in": "formData", "type": "integer"})];
    let document = json!({
        "swagger": "2.0", "info": {"title": "Old"}, "basePath": "/api", "paths": {"/x": {"post": {"parameters": parameters}}},
    });
    let upstream = Upstream::json(json!({}));
    let folder = Folder::with(&[("api.yaml", &document.to_string())]).env("OLD_BASE_URL", &upstream.url);
    import(&folder, &[]);
    folder.run(&["call", "out.yaml", "post-x", r#"c:=["a","b"]"#, r#"m:=["a","b"]"#, "n=3"]).exits(0);
    let sent = upstream.last();
    assert_eq!((sent.target.replace("%2C", ","), sent.text()), ("/api/x?c=a,b&m=a&m=b".into(), "n=3".into()));

    // Cases end alike whether or not the variable is set.
    let moved = folder.env("OLD_BASE_URL", &format!("{}/mine", upstream.url));
    moved.run(&["call", "out.yaml", "post-x", "n=3", "--record"]).exits(0);
    assert_contains(&moved.read("out.test.yaml"), "path: /api/x\n");
    moved.run(&["test", "."]).exits(0);
}

#[test]
fn a_document_saved_on_windows_imports_alike() {
    let folder = harbour();
    let clean = folder.run(&["import", "openapi", "api.yaml"]).exits(0).stdout;
    let text = format!("\u{feff}{}", HARBOUR.replace('\n', "\r\n"));
    folder.write("api.yaml", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(folder.run(&["import", "openapi", "api.yaml"]).stdout, clean);
}

#[test]
fn other_files_are_refused_with_the_cause() {
    for (text, cause) in [
        ("", "it is empty"),
        ("// exported\n{\n  \"swagger\": \"2.0\"\n}", "a comment"),
        ("openapi:\u{a0}3.1.0\ninfo: {}", "no-break space"),
        ("[1]", "not an OpenAPI document"),
        ("swagger: '1.2'", "version 1.2"),
        ("openapi: 3.1.0\npaths: 7", "no operation"),
        ("openapi: 3.1.0\npaths: {/a: {$ref: '#/paths/~1a'}}", "refers only to itself"),
        ("a: [", "line "),
    ] {
        Folder::with(&[("api.yaml", text)]).run(&["import", "openapi", "api.yaml"]).exits(1).says(cause);
    }
}

#[test]
fn a_listener_serves_what_export_prints_behind_its_guard() {
    let (folder, upstream) = (harbour(), Upstream::json(json!({})));
    import(&folder, &["--base-uri", &upstream.url]);
    let guard = "- type: rest\n    authentication: {type: bearer, token: '{{env.HARBOUR_KEY}}'}\n";
    folder.write("out.yaml", folder.read("out.yaml").replace("- type: rest\n", guard));
    let exported = folder.run(&["export", "openapi", "out.yaml"]).json();
    assert_eq!(exported["paths"]["/cargo"]["post"]["security"], json!([{"bearer": []}]));

    let server = folder.serve(&["out.yaml"], &[9090, 8080, 8081]);
    let request = || client().get(server.url(8080, "/openapi.json"));
    assert_eq!(request().send().unwrap().status(), 401);
    let served: Value = request().bearer_auth("key-1").send().unwrap().json().unwrap();
    assert_eq!(served["paths"], exported["paths"]);
    assert!(!served.to_string().contains("key-1"));
}

#[test]
fn a_fastapi_server_imports_and_the_exports_pass_public_validators() {
    let mut python = std::process::Command::new(repository("target/test-tools/venv/bin/python"));
    python.arg(repository("tests/clients/openapi_round_trip.py")).arg(env!("CARGO_BIN_EXE_naftiko-rs"));
    let output = python.output().expect("`make test-tools` installs the Python tools");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
