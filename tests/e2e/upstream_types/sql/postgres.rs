//! PostgreSQL's types and stored procedures.

use super::*;

const TYPES: &str = "
create extension citext;
create type mood as enum ('calm', 'wild');
create type pair as (name text, size int);
create domain positive as int check (value > 0);
create table things (
    id uuid, big bigint, price numeric(40, 20), ratio float8, ok boolean, mood mood, moods mood[], tags text[],
    grid int[], doc jsonb, raw json, docs jsonb[], pair pair, day date, at timestamptz, local timestamp, clock time,
    span interval, during int4range, address inet, mail citext, count positive, photo bytea, words tsvector
)";

#[test]
fn every_type_comes_back_as_it_went_in() {
    let database = Database::new(Kind::Postgres, TYPES);
    let thing = exact(
        r#"{"id": "0b0e7c1e-6f0b-4d55-9a5e-3c1d2f4a6b7c", "big": 9223372036854775807,
        "price": 12345678901234567890.12345678901234567890, "ratio": 0.1, "ok": true, "mood": "wild",
        "moods": ["calm", null], "tags": ["a,b", "q\"\\", "NULL", "", "{x}"], "grid": [[1, 2], [3, 4]],
        "doc": {"n": 1.50, "list": [1, "two"]}, "raw": [{"a": null}], "docs": [{"a": "\""}, [1], "text"],
        "pair": {"name": "(a, \"b\")", "size": null}, "day": "2030-01-31", "at": "2030-01-31T12:30:00.25+00:00",
        "local": "2030-01-31T14:30:00", "clock": "14:30:00", "span": "P1Y2M3DT4H5M", "during": "[1,5)",
        "address": "2001:db8::1", "mail": "Ann@Library.test", "count": 7, "photo": "AP8Q", "words": "'cat' 'dog'"}"#,
    );
    let names: Vec<&str> = thing.as_object().unwrap().keys().map(String::as_str).collect();
    let mut inputs: Value = names.iter().map(|name| (*name, json!({"required": false}))).collect();
    inputs["photo"]["sqlType"] = json!("BLOB");
    let values = names.iter().map(|name| format!("{{{{{name}}}}}")).collect::<Vec<_>>().join(", ");
    let procedures = r#"
procedures:
  add: {statement: "insert into things values (VALUES)", readOnly: false, inputParameters: INPUTS}
  find:
    statement: select * from things where ({{id}} is null or id = {{id}}) and mood = any({{moods}}) and doc ? 'n'
    inputParameters: {id: {type: string}, moods: {type: array}}
  odd:
    statement: |
      select 'NaN'::numeric as a, '-infinity'::timestamptz as b, $x$'{;$x$ as c, E'\'' as d, '{{1,2}}'::int[] as e,
        (array[1, 2, 3])[2:3] as f, {{n}} + 1 as g, date '2030-01-31' + {{n}} as h, '[1]' as i, 1 as naftiko_row
    jsonColumns: [i]
    inputParameters: {n: {type: integer}}
  by-unit:
    statement: select date_trunc({{unit}}, local) as start from things where local is not null group by date_trunc({{unit}}, local)
    inputParameters: {unit: {type: string}}
  zone: {statement: select at from things where at is not null}
"#;
    let procedures = procedures.replace("VALUES", &values).replace("INPUTS", &inputs.to_string());
    let mut tools = Tools::of(&database, &procedures);

    let mut sent = thing.clone();
    sent["at"] = json!("2030-01-31T14:30:00.25+02:00");
    tools.result("add", sent);
    tools.result("add", json!({}));
    assert_eq!(tools.rows("find", json!({"id": thing["id"], "moods": ["wild"]})), json!([thing]));
    assert_eq!(
        database.sql("select price, encode(photo, 'hex'), tags[2] from things where ok"),
        format!("{}|00ff10|q\"\\", thing["price"])
    );
    assert_eq!(tools.rows("find", json!({"id": thing["id"], "moods": []})), json!([]));
    tools.fails("find", json!({"id": "7", "moods": []}), "invalid input syntax for type uuid: \"7\" (SQLSTATE 22P02)");
    tools.fails("add", json!({"mail": "a\0b"}), "SQLSTATE 22021");
    tools.fails("add", json!({"count": 0}), "SQLSTATE 23514");

    let odd = json!({"a": "NaN", "b": "-infinity", "c": "'{;", "d": "'", "e": [[1, 2]], "f": [2, 3], "g": 3,
        "h": "2030-02-02", "i": [1], "naftiko_row": 1});
    assert_eq!(tools.rows("odd", json!({"n": 2})), json!([odd]));
    assert_eq!(tools.rows("by-unit", json!({"unit": "month"})), json!([{"start": "2030-01-01T00:00:00"}]));

    let zoned =
        folder(&format!("{}?TimeZone=Asia/Tokyo", database.url()), &procedures).run(&["call", "db.yaml", "zone"]);
    assert_eq!(zoned.json()["rows"][0]["at"], "2030-01-31T21:30:00.25+09:00");
}

const ROUTINES: &str = "
create schema shop;
create table shop.log (n int unique deferrable initially deferred);
create function shop.sneak() returns int language sql as 'insert into shop.log values (1) returning n';
create function shop.upto(last int) returns table (n int) language sql as 'select generate_series(1, last)';
create function shop.halves(whole numeric, out low numeric, out high numeric) language sql as 'select floor(whole), ceil(whole)';
create procedure shop.note(inout n int, out at interval, out lines refcursor) language plpgsql as $$ begin
    insert into shop.log values (n);
    at := '90 minutes';
    open lines for select i, array[i] as list from generate_series(1, n) i;
    n := n + 1;
end $$";

const CALLS: &str = "
procedures:
  sneak: {statement: select sneak()}
  unlock: {statement: \"select set_config('default_transaction_read_only', 'off', false), set_config('search_path', '', false) as b\"}
  sneak-stored: {storedProcedure: shop.sneak, readOnly: true}
  upto: {storedProcedure: upto, readOnly: true, maxRows: 2, inputParameters: {last: {type: integer, position: 1}}}
  halves:
    storedProcedure: shop.halves
    readOnly: true
    inputParameters: {whole: {type: string, sqlType: DECIMAL, position: 1}}
    outParameters: {up: {position: 3, sqlType: DECIMAL}, down: {position: 2, sqlType: DECIMAL, scale: 2}}
  note:
    storedProcedure: shop.note
    readOnly: false
    maxRows: 450
    inputParameters: {n: {type: integer, position: 1}}
    outParameters:
      next: {position: 1, sqlType: INTEGER}
      took: {position: 2, sqlType: OTHER}
      lines: {position: 3, sqlType: REF_CURSOR}
  absent: {storedProcedure: shop.absent, readOnly: true}
pool: {maxSize: 1}
";

#[test]
fn stored_procedures_run_and_cannot_write_unless_they_say_so() {
    let database = Database::new(Kind::Postgres, ROUTINES);
    let url = format!(
        "jdbc:postgresql://127.0.0.1:{}/postgres?user=clerk&password={PASSWORD}&currentSchema=shop",
        database.port
    );
    let mut tools = Tools(folder(&url, CALLS).stdio(&["db.yaml"]));
    tools.0.server.wait_for_log("function shop.absent() does not exist");
    assert_eq!(tools.0.server.stderr().matches("failed").count(), 1, "{}", tools.0.server.stderr());

    tools.result("unlock", json!({}));
    for tool in ["sneak", "sneak-stored"] {
        tools.fails(tool, json!({}), "cannot execute INSERT in a read-only transaction");
    }
    assert_eq!(tools.rows("upto", json!({"last": 5})), json!([{"n": 1}, {"n": 2}]));
    let halves = tools.result("halves", json!({"whole": "12345678901234567890.5"}));
    assert_eq!(halves["out"], exact(r#"{"down": 12345678901234567890, "up": 12345678901234567891}"#));

    let lines = json!([{"i": 1, "list": [1]}, {"i": 2, "list": [2]}]);
    let noted = json!({"rows": [], "rowCount": 0, "out": {"next": 3, "took": "PT1H30M", "lines": lines}});
    assert_eq!(tools.result("note", json!({"n": 2})), noted);
    let cut = tools.0.call("note", json!({"n": 900}));
    assert_eq!(cut["structuredContent"]["out"]["lines"].as_array().unwrap().last().unwrap()["i"], 450);
    assert_contains(&cut.to_string(), "in `lines`, only the first 450 rows");
    // This fails only at the commit.
    let refused = text(&tools.0.call("note", json!({"n": 2})));
    assert!(refused.contains("SQLSTATE 23505") && !refused.contains("may have written"), "{refused}");
    assert_eq!(database.sql("select n from shop.log order by n"), "2\n900");
}

#[test]
fn what_was_read_is_sent_back_whole_or_refused() {
    let database =
        Database::new(Kind::Postgres, "create extension hstore; create table notes (tags hstore, photo bytea)");
    let procedures = "
procedures:
  tag: {statement: 'insert into notes (tags) values ({{a}}) returning tags', readOnly: false, inputParameters: {a: {}}}
  photo: {statement: 'insert into notes (photo) values ({{a}})', readOnly: false, inputParameters: {a: {}}}
  slip: {statement: select tag from notes}
";
    let (mut tools, tags) = (Tools::of(&database, procedures), json!({"a\"=>": "1,\\", "b": null}));
    assert_eq!(tools.rows("tag", json!({"a": tags})), json!([{"tags": tags}]));
    tools.fails("photo", json!({"a": "aGk="}), "`sqlType: BLOB`");
    tools.fails("slip", json!({}), "notes.tags");
}
