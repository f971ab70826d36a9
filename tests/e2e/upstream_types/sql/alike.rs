//! What holds for all three databases.

use super::*;

const PROCEDURES: &str = r#"
procedures:
  add:
    statement: insert into books (title, copies) values ({{title}}, {{ copies }}); -- not {{this}}
    readOnly: false
    generatedKeys: [id]
    inputParameters: {title: {type: string}, copies: {type: integer, required: false}}
  find:
    statement: |
      /* A '{{note}} */ select id, title, copies from books
      where ({{title}} is null or title = {{title}}) and title <> 'it''s; {not} ?'
      order by id desc limit{{most}}
    inputParameters: {title: {type: string, required: false}, most: {type: integer, default: 10}}
  restock:
    statement: update books set copies = {{copies}} where id >= {{from}}
    readOnly: false
    maxAffectedRows: 2
    inputParameters: {copies: {type: integer}, from: {type: number}}
  remove:
    statement: delete from books where id > {{after}} returning title
    readOnly: false
    maxRows: 1
    inputParameters: {after: {type: integer}}
  endless:
    statement: with recursive n(i) as (select 1 union all select i + 1 from n where i < 500) select a.i from n a, n b, n c, n d
    maxRows: 3
  beyond-limit:
    statement: with recursive n(i) as (select 1 union all select i + 1 from n where i < 500) select a.i from n a, n b, n c, n d limit 9000000000
    maxRows: 3
  exactly: {statement: select 1 as n union all select 2, maxRows: 2}
  wide: {statement: "with recursive n(i) as (select 1 union all select i + 1 from n where i < 500) select a.i from n a, n b"}
  twins: {statement: "select id, title as id from books"}
  mistaken: {statement: select author from books}
  by-day:
    statement: select {{day}} as d, count(*) as n from books group by {{day}}
    inputParameters: {day: {sqlType: DATE}}
  spin:
    statement: with recursive n(i) as (select 1 union all select i + 1 from n where i < 900) select max(a.i + b.i + c.i + d.i) from n a, n b, n c, n d
    timeoutMs: 200
pool: {maxSize: 1}
"#;

fn holds(kind: Kind, id: &str) {
    let schema = format!("create table books (id {id} primary key, title varchar(80) not null unique, copies integer)");
    let database = Database::new(kind, &schema);
    let mut tools = Tools(folder(&database.url(), PROCEDURES).stdio(&["db.yaml", "--max-reply-size", "20kB"]));
    tools.0.server.wait_for_log("`db.mistaken` failed");
    assert_contains(&tools.0.server.stderr(), "`db.twins`: two columns are named `id`");

    let hostile = r#"'); drop table books; -- \' $1 ? {{copies}} "é😀""#;
    let added = tools.result("add", json!({"title": hostile, "copies": "4"}));
    assert_eq!(added, json!({"rows": [], "rowCount": 1, "generatedKeys": [{"id": 1}]}));
    for title in ["Emma", "Ulysses"] {
        tools.result("add", json!({"title": title}));
    }
    let found = tools.result("find", json!({"title": hostile}));
    assert_eq!(found, json!({"rows": [{"id": 1, "title": hostile, "copies": 4}], "rowCount": 1}));
    let last_two = json!([{"id": 3, "title": "Ulysses", "copies": null}, {"id": 2, "title": "Emma", "copies": null}]);
    assert_eq!(tools.rows("find", json!({"most": 2})), last_two);
    assert_eq!(tools.result("find", json!({"title": ""})), json!({"rows": [], "rowCount": 0}));
    tools.fails("add", json!({"title": "Emma"}), "(SQLSTATE 23");

    tools.fails("restock", json!({"copies": 9, "from": 1}), "it would change 3 rows, and `maxAffectedRows` is 2");
    assert_eq!(database.sql("select count(*) from books where copies = 9"), "0");
    for _ in 0..2 {
        assert_eq!(tools.result("restock", json!({"copies": 9, "from": 1.5}))["rowCount"], 2);
    }
    assert_eq!(database.sql("select count(*) from books where copies = 9"), "2");

    // Neither of these would end if all its rows were read.
    for tool in ["endless", "beyond-limit"] {
        let cut = tools.0.call(tool, json!({}));
        assert_eq!(cut["structuredContent"]["rowCount"], 3, "{cut}");
        assert_contains(&cut.to_string(), "only the first 3 rows are given");
    }
    assert!(!tools.0.call("exactly", json!({})).to_string().contains("maxRows"));
    tools.fails("wide", json!({}), "raise `--max-reply-size`");
    tools.fails("twins", json!({}), "rename one with `AS`");
    tools.fails("mistaken", json!({}), "author");
    assert_eq!(tools.rows("by-day", json!({"day": "2030-01-31"})), json!([{"d": "2030-01-31", "n": 3}]));
    tools.fails("by-day", json!({"day": "2030-02-31"}), "`day` must be a date");
    tools.fails("spin", json!({}), "no answer in 200 ms, so it was cancelled");

    let removed = tools.result("remove", json!({"after": 1}));
    assert_eq!((removed["rows"].as_array().unwrap().len(), &removed["rowCount"]), (1, &json!(2)));
    assert_eq!(database.sql("select count(*) from books"), "1");
    database.sql("alter table books add author varchar(9) default 'Anon'");
    assert_eq!(tools.rows("mistaken", json!({})), json!([{"author": "Anon"}]));
}

#[test]
fn in_postgres() {
    holds(Kind::Postgres, "serial");
}

#[test]
fn in_mariadb() {
    holds(Kind::MariaDb, "integer auto_increment");
}

#[test]
fn in_sqlite() {
    holds(Kind::Sqlite, "integer");
}
