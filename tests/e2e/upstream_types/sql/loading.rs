//! What is found wrong when a file loads, with no database at hand.

use super::*;
use crate::support::Run;

const POSTGRES: &str = "postgres://localhost/shop";
const MYSQL: &str = "jdbc:mysql://localhost/shop";
const SQLITE: &str = "jdbc:sqlite::memory:";

fn validate(connection: Value, procedure: Value) -> Run {
    let upstream = json!({"connection": connection, "procedures": {"it": procedure}});
    folder("", &upstream.to_string()).run(&["validate", "db.yaml"])
}

#[test]
fn a_statement_that_cannot_be_run_safely_is_refused() {
    for (url, statement, said) in [
        (POSTGRES, "select 1; select 2", "more than one statement"),
        (POSTGRES, "-- nothing", "the statement is empty"),
        (POSTGRES, "drop table books", "cannot start with `drop`"),
        (POSTGRES, "call restock()", "name the procedure in `storedProcedure`"),
        (POSTGRES, "select 1 where a like '%{{id}}%'", "`{{id}}` stands in quotes"),
        (POSTGRES, "select $$ {{ id }} $$", "`{{id}}` stands in quotes"),
        (POSTGRES, "select {{id | upper}}", "a statement is no template"),
        (POSTGRES, "select {{di}}", "`inputParameters` has no `di`"),
        (POSTGRES, "select {{env.HOME}}", "`inputParameters` has no `env.HOME`"),
        (POSTGRES, "select 1 where a = $1", "`$1` is a driver's marker"),
        (POSTGRES, "select 1 where a = :id", "`:id` is a driver's marker"),
        (POSTGRES, "select {fn now()}", "JDBC escape"),
        (POSTGRES, "select 'open", "never closed"),
        (POSTGRES, "select 1 /* a /* b */", "never closed"),
        (POSTGRES, "select 1) as a, (select 2", "a `)` has no `(`"),
        (POSTGRES, "select * into copy from books", "`SELECT … INTO`"),
        (POSTGRES, "with gone as (delete from books where true returning *) select * from gone", "inside `WITH`"),
        (POSTGRES, "with a as (select 1 where true) delete from books", "changes every row"),
        (POSTGRES, "update books set n = (select 1 where true) -- where", "changes every row"),
        (POSTGRES, "select 1 where a in ({{ids}})", "column = any({{ids}})"),
        (POSTGRES, "select a from books order by {{id}} desc", "names no column"),
        (SQLITE, "select a from books order by lower(a), {{id}}", "names no column"),
        (POSTGRES, "select a from {{id}}", "cannot name a table"),
        (MYSQL, "delete from {{id}} where true", "cannot name a table"),
        (POSTGRES, "select now() - interval {{id}}", "write `{{id}}::interval`"),
        (MYSQL, "select 1 where a = ?", "`?` is a driver's marker"),
        (MYSQL, "select 1 /*!50000 into outfile 'x' */", "the server would run"),
        (MYSQL, "select 1--1; select 2", "more than one statement"),
        (MYSQL, "select 1 into outfile 'x'", "`SELECT … INTO`"),
        (SQLITE, "select @id", "`@id` is a driver's marker"),
        (SQLITE, "attach 'other.db' as other", "cannot start with `attach`"),
        (SQLITE, "select 1 where a in ({{ids}})", "json_each({{ids}})"),
    ] {
        let inputs = json!({"id": {"type": "string"}, "ids": {"type": "array"}});
        validate(json!({"url": url}), json!({"statement": statement, "readOnly": false, "inputParameters": inputs}))
            .exits(1)
            .says(said);
    }
}

#[test]
fn keys_that_contradict_each_other_are_refused() {
    let stored = |inputs: Value| json!({"storedProcedure": "p", "readOnly": true, "inputParameters": inputs});
    for (procedure, said) in [
        (json!({}), "either a `statement` or a `storedProcedure`"),
        (json!({"statement": "insert into a values (1)"}), "add `readOnly: false`"),
        (json!({"statement": "select 1", "maxAffectedRows": 1}), "can be counted"),
        (json!({"statement": "select 1", "maxRows": 0}), "`maxRows` cannot be 0"),
        (
            json!({"statement": "insert into a values (1) returning id", "readOnly": false, "generatedKeys": ["id"]}),
            "without `RETURNING`",
        ),
        (
            json!({"statement": "insert into a values (1)", "readOnly": false, "generatedKeys": ["id\"; --"]}),
            "not a plain column",
        ),
        (json!({"storedProcedure": "p"}), "needs `readOnly`"),
        (json!({"storedProcedure": "p(); drop table a", "readOnly": true}), "not the name of a procedure"),
        (stored(json!({"a": {}})), "`a` needs a `position`"),
        (stored(json!({"a": {"position": 1}, "b": {"position": 1}})), "`b` cannot have the `position` 1"),
        (stored(json!({"a": {"position": 1}, "b": {"position": 3}})), "with no gap"),
    ] {
        validate(json!({"url": POSTGRES}), procedure).exits(1).says(said);
    }
    let write = json!({"statement": "delete from a where true", "readOnly": false});
    validate(json!({"url": "sqlite::memory:?mode=ro"}), write).exits(1).says("the connection is read-only");
    let unused = json!({"statement": "select 1", "inputParameters": {"owner": {}}});
    validate(json!({"url": POSTGRES}), unused).exits(0).says("the statement has no `{{owner}}`");
}

#[test]
fn until_the_url_is_known_any_dialect_will_do() {
    for statement in ["select 'it\\'s'", "select a ? 'b'", "select [it's]"] {
        validate(json!({"url": "{{env.URL}}"}), json!({"statement": statement})).exits(0);
    }
    let partly = json!({"url": "jdbc:mysql://{{env.HOST}}:3306/shop"});
    validate(partly, json!({"statement": "select a ? 'b'"})).exits(1).says("driver's marker");
}

#[test]
fn a_wrong_url_is_explained_and_its_password_is_never_shown() {
    for (url, said) in [
        ("jdbc:sqlserver://localhost;password=Tr1cky", "no driver for `jdbc:sqlserver`"),
        ("host=localhost password=Tr1cky:x", "not that of a PostgreSQL"),
        ("postgres://clerk:Tr1cky?x@localhost/shop", "no host and port"),
        ("postgres://clerk:123?Tr1cky=x@localhost/shop", "no host and port"),
        ("postgres://clerk:Tr1cky@localhost:port/shop", "no host and port"),
        ("postgres://localhost/shop?password=a&Tr1ckyssl", "one after the password"),
        ("postgres://clerk:Tr1cky@localhost/shop?sslmode=yes", "use `disable`"),
        ("postgres://clerk:Tr1cky@localhost/shop?hostaddr=127.0.0.2", "`hostaddr`, is not supported"),
        ("jdbc:postgresql://localhost/shop?socketFactory=a.B&password=Tr1cky", "loads code or files"),
        ("mysql://clerk:Tr1cky@localhost/shop?allowLoadLocalInfile=true", "loads code or files"),
        ("postgres://clerk:Tr1cky@127.0.0.1,[::1]:5433/shop", "the host `[::1]` is not allowed"),
    ] {
        let folder = folder(url, "procedures: {it: {statement: select 1}}");
        let run = folder.run(&["call", "db.yaml", "it", "--dry-run", "--allow-host", "127.0.0.1"]).exits(1).says(said);
        assert!(!format!("{run:?}").contains("Tr1cky"), "{run:?}");
    }
    let select = json!({"statement": "select 1"});
    validate(json!({"url": "mysql://clerk:secret@localhost/shop"}), select.clone()).exits(0).says("written-secret");
    let tuned = json!({"url": MYSQL, "properties": {"useUnicode": "true", "allowLoadLocalInfile": "false"}});
    validate(tuned, select).exits(0).says("do nothing here: `useUnicode`");
}

#[test]
fn a_value_may_stand_near_the_places_of_names() {
    for statement in [
        "select extract(year from {{id}}), {{id}} from books where a is distinct from {{id}}",
        "select a from books order by case {{id}} when 'a' then a end, coalesce(b, {{id}}), {{id}} = a limit 1, {{id}}",
        "select now() - interval {{id}} day",
    ] {
        validate(json!({"url": MYSQL}), json!({"statement": statement, "inputParameters": {"id": {}}})).exits(0);
    }
}

#[test]
fn the_line_of_a_wrong_url_is_not_quoted() {
    let run =
        validate(json!({"url": "postgres://a:Tr1cky@localhost/b?sslmode=requir"}), json!({"statement": "select 1"}));
    assert!(!format!("{:?}", run.exits(1).says("bad-connection")).contains("Tr1cky"));
}

#[test]
fn an_overlay_moves_a_database_and_keeps_the_rest_of_its_connection() {
    let upstream = "{connection: {url: 'sqlite::memory:', properties: {mode: ro}}, \
                    procedures: {it: {statement: delete from a where true, readOnly: false}}}";
    let folder = folder("", upstream);
    folder.write("o.yaml", "[{match: db, consumes: {connection: {url: 'jdbc:sqlite::memory:'}}}]");
    folder.run(&["validate", "db.yaml", "--overlay=o.yaml"]).exits(1).says("the connection is read-only");
}

#[test]
fn no_hint_can_vouch_for_a_delete() {
    let upstream =
        "procedures: {it: {statement: /* Old. */ with a as (select 1) delete from b where true, readOnly: false}}";
    let folder = folder(SQLITE, upstream);
    let hinted =
        folder.read("db.yaml").replace(r#""call": "db.it""#, r#""call": "db.it", "hints": {"destructive": false}"#);
    folder.write("db.yaml", hinted);
    folder.run(&["list", "db.yaml", "--confirm=destructive"]).exits(0).says("approval");
}
