//! SQLite, and on it all that does not depend on the database: steps, adapters, dry runs and recorded cases.

use std::fs;

use super::*;
use crate::support::{client, repository, wait_until};

#[test]
fn values_come_back_as_they_are_stored() {
    let schema =
        "create table things (big integer, ratio real, ok boolean, doc json, note text, photo blob, at datetime);
        create table shelves (id integer primary key);
        create table places (shelf references shelves deferrable initially deferred)";
    let database = Database::new(Kind::Sqlite, schema);
    let procedures = "
procedures:
  add:
    statement: insert into things values ({{big}}, {{ratio}}, {{ok}}, {{doc}}, {{note}}, {{photo}}, {{at}})
    readOnly: false
    inputParameters:
      {big: {type: integer}, ratio: {}, ok: {}, doc: {}, note: {}, photo: {sqlType: BLOB}, at: {sqlType: TIMESTAMP_WITH_TIMEZONE}}
  find:
    statement: select *, json_array(1) as list, 9e999 as vast from things where note in (select value from json_each(:notes))
    jsonColumns: [list]
    inputParameters: {note-list: {type: array, placeholder: notes}}
  place: {statement: insert into places values (7), readOnly: false}
  look: {statement: select 1 where false, readOnly: false}
  extend: {statement: \"select load_extension('none')\"}
pool: {maxSize: 1}
";
    let mut tools = Tools::of(&database, procedures);
    let mut thing = exact(
        r#"{"big": 9223372036854775807, "ratio": 0.30000000000000004, "ok": true, "doc": {"n": 1.50}, "note": "[1]",
        "photo": "AP8Q", "at": "2030-01-31T14:30:00+02:00"}"#,
    );
    tools.fails("place", json!({}), "FOREIGN KEY constraint failed");
    tools.result("add", thing.clone());
    assert_eq!(tools.result("look", json!({}))["rowCount"], 0);
    let mut too_long = thing.clone();
    too_long["big"] = exact("9223372036854775809");
    tools.fails("add", too_long, "`big` has more digits than SQLite's numbers hold");
    (thing["at"], thing["list"], thing["vast"]) = (json!("2030-01-31 12:30:00"), json!([1]), json!("Infinity"));
    assert_eq!(tools.rows("find", json!({"note-list": ["a", "[1]"]})), json!([thing]));
    tools.fails("extend", json!({}), "not authorized");
    assert_eq!(database.sql("select count(*) from places"), "0");
}

/// The example of the manual, in a folder of its own beside its database.
fn library() -> Folder {
    let page = fs::read_to_string(repository("docs/databases.md")).unwrap();
    let block = |language: &str| page.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap();
    let folder = Folder::with(&[("library/library.yaml", block("yaml"))]);
    let database = Database::new(Kind::Sqlite, block("sql"));
    folder.write("library/library.db", fs::read(database.path("shop.db")).unwrap());
    folder
}

const FILE: &str = "library/library.yaml";

#[test]
fn the_manuals_example_answers_over_mcp_and_rest() {
    let folder = library();
    folder.run(&["validate", "--deny", "warnings", "--strict", FILE]).exits(0);
    let server = folder.serve(&[FILE], &[9090, 8080]);
    let mut mcp = server.mcp(9090);
    let emma = json!({"rows": [{"id": 1, "title": "Emma", "copies": 2}], "rowCount": 1});
    assert_eq!(mcp.call("find-books", json!({"words": "mm"}))["structuredContent"], emma);

    let add = |title: &str| client().post(server.url(8080, "/books")).json(&json!({"title": title})).send().unwrap();
    assert_eq!(add("Ulysses").json::<Value>().unwrap(), json!({"id": 3}));
    let again = add("Ulysses");
    assert_eq!(again.status(), 409);
    assert_contains(&again.text().unwrap(), "UNIQUE constraint failed: books.title");
}

#[test]
fn dry_runs_and_recorded_cases_need_no_database() {
    let folder = library();
    folder.run(&["call", FILE, "find-books", "words=mm", "--record"]).exits(0);
    folder.run(&["call", FILE, "add-book", "title=Emma", "--record"]).exits(1);
    fs::remove_file(folder.path("library/library.db")).unwrap();
    folder.run(&["test", FILE]).exits(0).says("2 passed");
    folder
        .run(&["call", FILE, "add-book", "title=Kim", "--dry-run"])
        .exits(0)
        .says("insert into books")
        .says(r#"{"title":"Kim""#);
    folder.run(&["call", FILE, "add-book", "title=Kim"]).exits(1).says("there is no such file");
    assert!(!folder.path("library/library.db").exists());
}

#[test]
fn under_a_fence_the_file_must_be_in_the_capabilitys_folder() {
    let folder = library();
    let call = || folder.run(&["call", FILE, "find-books", "words=a", "--allow-host", "127.0.0.1"]);
    call().exits(0);
    fs::rename(folder.path("library/library.db"), folder.path("private.db")).unwrap();
    std::os::unix::fs::symlink(folder.path("private.db"), folder.path("library/library.db")).unwrap();
    call().exits(1).says("own folder");
    folder.run(&["call", FILE, "find-books", "words=a"]).exits(0);
}

#[test]
fn a_tool_that_promises_to_read_cannot_reach_a_write() {
    let folder = library();
    let promised = folder.read(FILE).replacen("call: db.add", "call: db.add\n          hints: {readOnly: true}", 1);
    folder.write(FILE, promised);
    folder.run(&["validate", FILE]).exits(1).says("not-read-only");
}

#[test]
fn steps_claims_and_search_work_as_for_any_upstream() {
    let database = Database::new(Kind::Sqlite, "create table loans (book integer primary key, member, branch)");
    let folder = Folder::with(&[("desk.yaml", include_str!("desk.yaml"))]).env("URL", &database.url());
    let folder = folder.env("BRANCH", "harbour");
    let borrow = |arguments: &[&str]| folder.run(&[&["call", "desk.yaml", "borrow"], arguments].concat());
    assert_eq!(borrow(&["book=7", "--claim", "sub=ada"]).exits(0).json(), json!({"holder": "ada", "lent": 1}));
    assert_eq!(borrow(&["book=7", "--claim", "sub=bob"]).exits(0).json(), json!({"holder": "ada"}));
    borrow(&["book=8", "branch=other", "--claim", "sub=bob"]).exits(1);
    borrow(&["book=8"]).exits(1).says("sub");
    borrow(&["book=9", "--claim", "sub=bob"]).exits(0);
    assert_eq!(database.sql("select * from loans"), "7|ada|harbour\n9|bob|harbour");

    let mut mcp = folder.stdio(&["desk.yaml", "--tools", "search"]);
    assert_contains(&text(&mcp.call("search-tools", json!({"query": "list loans"}))), "list-loans");
    let listed = text(&mcp.call("call-tool", json!({"name": "list-loans"})));
    assert_contains(&listed, r#"{"books":[7]"#);
    assert_contains(&listed, "only the first 1 rows are given");
}

#[test]
fn a_write_waits_for_a_lock_until_its_time_is_up() {
    let database = Database::new(Kind::Sqlite, "create table log (n)");
    let procedures = "
procedures:
  hog:
    statement: with recursive n(i) as (select 1 union all select i + 1 from n) insert into log select max(i) from n
    readOnly: false
    timeout: 10m
  note: {statement: insert into log values (1), readOnly: false, timeoutMs: 300}
  patient: {statement: insert into log values (2), readOnly: false}
";
    let mut tools = Tools::of(&database, procedures);
    tools.0.send(&json!({"jsonrpc": "2.0", "id": "hog", "method": "tools/call", "params": {"name": "hog"}}));
    wait_until("the lock is taken", || text(&tools.0.call("note", json!({}))).contains("no answer in 300 ms"));
    tools.0.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "hog"}}));
    tools.result("patient", json!({}));
    assert_eq!(database.sql("pragma busy_timeout = 60000; select max(n) from log").lines().last(), Some("2"));
}

#[test]
fn a_misspelt_column_in_quotes_is_no_text() {
    let database = Database::new(Kind::Sqlite, "create table books (title)");
    let mut tools = Tools::of(&database, r#"procedures: {it: {statement: select "titel" from books}}"#);
    tools.fails("it", json!({}), "no such column");
}
