//! `type: graphql`, with the manual's example, against graphql-js.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

struct Library {
    port: u16,
    process: Server,
}

impl Library {
    fn start() -> Library {
        Library::on(free_ports(1)[0])
    }

    fn on(port: u16) -> Library {
        let mut node = Command::new("node");
        node.arg(repository("tests/clients/graphql_server.cjs")).arg(port.to_string());
        node.env("NODE_PATH", repository("target/test-tools/node_modules"));
        let process = Server::spawn(node);
        process.wait_for_log("listening");
        Library { port, process }
    }

    fn flag(&self) -> String {
        format!("--base-uri=http://127.0.0.1:{}", self.port)
    }

    fn requests(&self) -> Vec<Value> {
        self.process.stderr().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    fn call(&self, folder: &Folder, words: &[&str]) -> Run {
        folder.run(&[&["call", "library.yaml", &self.flag()], words].concat())
    }
}

/// The manual's files, with each pair of texts replaced in the capability.
fn example(changes: &[(&str, &str)]) -> Folder {
    let read = |name: &str| fs::read_to_string(repository("docs/examples/graphql").join(name)).unwrap();
    let changed = changes.iter().fold(read("library.yaml"), |text, (old, new)| {
        assert_contains(&text, old);
        text.replacen(old, new, 1)
    });
    Folder::with(&[("library.yaml", &changed), ("library.graphql", &read("library.graphql"))])
        .env("LIBRARY_TOKEN", "library-key")
}

#[test]
fn variables_become_typed_inputs_and_data_is_the_result() {
    let (library, folder) = (Library::start(), example(&[]));
    folder.run(&["validate", "--deny", "warnings", "library.yaml"]).exits(0);
    let server = folder.serve(&["library.yaml", &library.flag()], &[9090]);
    let mut client = server.mcp(9090);
    let tools = client.tools();
    let schema = |name: &str| &tools.iter().find(|tool| tool["name"] == name).unwrap()["inputSchema"];
    assert_eq!(schema("list-books")["properties"]["genre"]["enum"], json!(["NOVEL", "POETRY"]));
    assert_eq!(schema("list-books")["properties"]["first"]["type"], "integer");
    assert_eq!(schema("get-book")["required"], json!(["id"]));
    assert_eq!(schema("save-book")["properties"]["title"]["description"], "As it stands on the cover.");

    let listed = client.call("list-books", json!({"genre": "POETRY"}));
    assert_eq!(listed["structuredContent"], json!({"books": [{"id": "2", "title": "Tides"}]}));
    assert_contains(&text(&client.call("list-books", json!({"genre": "PLAY"}))), "NOVEL");
    assert_eq!(library.requests().len(), 1);
}

#[test]
fn select_picks_a_document_and_text_stays_a_variable() {
    let (library, folder) = (Library::start(), example(&[]));
    let title = r#""}) { id } x: addBook(input: {title: "{{LIBRARY_TOKEN}} é"#;
    let added = library.call(&folder, &["save-book", &format!("title={title}")]).exits(0).json();
    assert_eq!(added, json!({"book": {"id": "3", "title": title, "genre": null}}));
    let changed = library.call(&folder, &["save-book", "id=3", "genre=NOVEL"]).exits(0).json();
    assert_eq!(changed, json!({"book": {"id": "3", "title": title, "genre": "NOVEL"}}));
    library.call(&folder, &["save-book", "id=3"]).exits(0);
    let variables: Vec<Value> = library.requests().iter().map(|it| it["variables"].clone()).collect();
    let expected =
        json!([{"input": {"title": title}}, {"id": "3", "input": {"genre": "NOVEL"}}, {"id": "3", "input": {}}]);
    assert_eq!(Value::from(variables), expected);
}

#[test]
fn a_fixed_field_beats_a_whole_object_and_text_is_converted() {
    let library = Library::start();
    let inputs = ("title: {wireName: input.title}", "book: {wireName: input}");
    let folder = example(&[
        inputs,
        ("genre: {wireName: input.genre}", "genre: {wireName: input.genre, value: POETRY}"),
        ("call: library.list-books,", "call: library.list-books, with: {first: '1'},"),
    ]);
    let added = library.call(&folder, &["save-book", r#"book:={"title": "Fog", "genre": "NOVEL"}"#]).exits(0).json();
    assert_eq!(added["book"]["genre"], "POETRY");
    library.call(&folder, &["save-book", r#"book:={"titel": "Fog"}"#]).exits(1).says("titel");
    assert_eq!(
        library.call(&folder, &["list-books"]).exits(0).json(),
        json!({"books": [{"id": "1", "title": "Salt"}]})
    );
}

#[test]
fn errors_in_a_200_are_errors() {
    let (library, folder) = (Library::start(), example(&[]));
    library
        .call(&folder, &["get-book", "id=9"])
        .exits(1)
        .says("`library.get-book` failed: there is no book 9 (NOT_FOUND, at book)");
    let partial =
        library.call(&folder, &["get-book", "id=2"]).exits(0).says("only staff may know (FORBIDDEN, at book.borrower)");
    assert_eq!(partial.json(), json!({"book": {"title": "Tides", "genre": "POETRY", "borrower": null}}));
    let strict = example(&[("          partialData: allow\n", "")]);
    library.call(&strict, &["get-book", "id=2"]).exits(1).says("failed in part").says("only staff may know");

    library
        .call(&example(&[]).env("LIBRARY_TOKEN", "wrong"), &["list-books"])
        .exits(1)
        .says("401 Unauthorized: who are you?");
    let elsewhere = example(&[(".test/graphql", ".test/graphql/")]);
    library
        .call(&elsewhere, &["list-books"])
        .exits(1)
        .says("(text/html) is no GraphQL response")
        .says("check `endpoint`");
}

#[test]
fn an_errors_code_decides_the_outcome_and_the_status() {
    let library = Library::start();
    let rest = "    - type: rest
      namespace: desk
      port: 8080
      resources:
        books:
          path: /books
          operations: {add: {method: POST, call: library.save-book}}
        book:
          path: /books/{id}
          operations:
            exists:
              method: GET
              inputParameters: {id: {in: path, type: string}}
              steps:
                found: {type: call, call: library.get-book, successCriteria: [\"outcome.found == 'not-found'\"]}
    - type: mcp";
    let server = example(&[("    - type: mcp", rest)]).serve(&["library.yaml", &library.flag()], &[8080, 9090]);
    let refused = client().post(server.url(8080, "/books")).json(&json!({"genre": "NOVEL"})).send().unwrap();
    assert_eq!(refused.status(), 400);
    assert_contains(&refused.text().unwrap(), "a book needs a title");
    let statuses =
        ["9", "1"].map(|id| client().get(server.url(8080, &format!("/books/{id}"))).send().unwrap().status());
    assert_eq!(statuses.map(|status| status.is_success()), [true, false]);
}

#[test]
fn a_server_that_dies_in_a_mutation_is_not_sent_it_again() {
    let library = Library::start();
    let server = example(&[]).serve(&["library.yaml", &library.flag()], &[9090]);
    let (mut client, port) = (server.mcp(9090), library.port);
    let (cut_off, library) = std::thread::scope(|scope| {
        let call = scope.spawn(|| client.call("save-book", json!({"title": "Endless"})));
        library.process.wait_for_log("Endless");
        drop(library);
        let library = Library::on(port);
        (call.join().unwrap(), library)
    });
    assert_eq!(cut_off["isError"], true);
    assert_contains(&text(&cut_off), "`library.save-book` got no reply from http://127.0.0.1");
    assert_eq!(client.call("get-book", json!({"id": "1"}))["structuredContent"]["book"]["title"], "Salt");
    assert_eq!(library.requests().len(), 1);
}

#[test]
fn a_query_is_repeated_and_a_mutation_is_not() {
    let busy = Upstream::start(|_| Reply::json(json!({})).status(503));
    let folder = example(&[]);
    for (tool, sent) in [("save-book", 1), ("list-books", 4)] {
        folder.run(&["call", "library.yaml", tool, "--base-uri", &busy.url]).exits(1).says("503");
        assert_eq!(busy.requests().len(), sent);
    }
}

#[test]
fn a_dry_run_shows_the_request_and_a_recorded_case_needs_no_server() {
    let (library, folder) = (Library::start(), example(&[]));
    let shown = folder.run(&["call", "library.yaml", "get-book", "id=1", "--dry-run"]).exits(0).stdout;
    for part in ["POST https://api.library.test/graphql\n", "authorization: Bearer ***", r#""variables":{"id":"1"}"#] {
        assert_contains(&shown, part);
    }
    library.call(&folder, &["get-book", "id=1", "--record"]).exits(0);
    library.call(&folder, &["get-book", "id=9", "--record"]).exits(1);
    drop(library);
    assert_contains(&folder.run(&["test", "library.yaml"]).exits(0).stdout, "2 passed");
    folder.write("library.yaml", folder.read("library.yaml").replace("title genre borrower", "title"));
    assert_contains(&folder.run(&["test", "library.yaml"]).exits(1).stdout, "2 failed");
}

#[test]
fn mistakes_are_found_where_they_stand() {
    // What is written, what takes its place, the text that the diagnostic points at, and its words.
    let mistakes = [
        ("{ title genre borrower }", "{ title genre borower }", "borower", "did you mean `borrower`?"),
        ("book(id: $id) {", "bok(id: $id) {", "bok", "did you mean `book`?"),
        ("first: $first)", "frist: $first)", "frist", "`frist`"),
        ("query ($id: ID!)", "query ($id: Int!)", "id: $id) { title genre", "`Int!`"),
        ("book(id: $id) {", "book(id: {{id}}) {", "{{id}}", "declare a variable"),
        ("{ id title }", "{ id title ) }", ") }", "syntax error"),
        ("input.title}", "input.titel}", "input.titel", "did you mean `title`?"),
        ("input.title}", "inpt.title}", "inpt.title", "did you mean `input`?"),
        ("input.title}", "id.title}", "id.title", "`ID!` has no field `title`"),
        ("then: change", "then: chnage", "chnage", "did you mean `change`?"),
        ("when: id", "when: idd", "idd", "did you mean `id`?"),
        ("partialData: allow", "operationName: Book", "Book\n          document", "no operation `Book`"),
        ("schema: library.graphql", "schema: library.yaml", "library.yaml\n", "is no GraphQL schema"),
        (
            "call: library.save-book}",
            "call: library.save-book, hints: {readOnly: true}}",
            "save-book: {",
            "but `library.save-book` writes",
        ),
    ];
    for (old, new, marked, words) in mistakes {
        let folder = example(&[(old, new)]);
        let written = folder.read("library.yaml");
        let before = &written[..written.find(marked).unwrap()];
        let place = (before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap().len() + 1);
        for line_end in ["\n", "\r\n"] {
            folder.write("library.yaml", written.replace('\n', line_end));
            let report = folder.run(&["validate", "--format", "json", "library.yaml"]).exits(1).json();
            let is_it = |it: &Value| it["line"] == place.0 && it["column"] == place.1 && it.to_string().contains(words);
            assert!(report["diagnostics"].as_array().unwrap().iter().any(is_it), "{new} at {place:?}: {report:#}");
        }
    }
}
