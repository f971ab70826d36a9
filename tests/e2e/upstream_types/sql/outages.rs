//! Statements that are cut off: by a timeout, by the caller, or by the end of the database.

use super::*;
use crate::support::{Server, wait_until};

const PROCEDURES: &str = "
procedures:
  count: {statement: select count(*) as n from log}
  nap: {statement: select nap(600), timeout: 10m}
  brief: {statement: select nap(600), timeoutMs: 1500}
  write:
    statement: insert into log select nap({{seconds}})
    readOnly: false
    timeout: 10m
    inputParameters: {seconds: {type: integer}}
  slow-commit: {statement: insert into log values (-1), readOnly: false, timeout: 10m}
pool: {maxSize: 1, connectionTimeoutMs: 3000}
discovery: off
";

impl Tools {
    /// Begins a call, and gives the connection on which it sleeps.
    fn begin(&mut self, database: &Database, tool: &str, arguments: Value) -> String {
        let params = json!({"name": tool, "arguments": arguments});
        self.0
            .send(&json!({"jsonrpc": "2.0", "id": format!("{tool} begun"), "method": "tools/call", "params": params}));
        wait_until("the statement runs", || !database.sleepers().is_empty());
        database.sleepers().concat()
    }

    #[track_caller]
    fn ends_with(&mut self, part: &str) -> String {
        let said = text(&self.0.receive()["result"]);
        assert_contains(&said, part);
        said
    }
}

fn recovers(mut database: Database) {
    let mut tools = Tools::of(&database, PROCEDURES);
    let all_awake = |database: &Database| wait_until("the statement is cancelled", || database.sleepers().is_empty());
    let count = |tools: &mut Tools| tools.rows("count", json!({}))[0]["n"].clone();

    tools.fails("brief", json!({}), "no answer in 1500 ms, so it was cancelled");
    all_awake(&database);
    tools.begin(&database, "write", json!({"seconds": 600}));
    tools.fails("count", json!({}), "no connection came free in 3000 ms");
    tools
        .0
        .send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "write begun"}}));
    all_awake(&database);
    assert_eq!(count(&mut tools), 0);

    // The server is still there, so a second attempt would go to sleep, and no error would come.
    database.end_connection(&tools.begin(&database, "write", json!({"seconds": 600})));
    assert!(!tools.ends_with("was lost").contains("may have written"));
    database.end_connection(&tools.begin(&database, "nap", json!({})));
    tools.ends_with("was lost");
    if database.kind == Kind::Postgres {
        database.end_connection(&tools.begin(&database, "slow-commit", json!({})));
        tools.ends_with("`db.slow-commit` may have written");
    }

    tools.begin(&database, "write", json!({"seconds": 600}));
    database.kill();
    tools.ends_with(&format!(
        "`db.write`: the connection to {}",
        database.url().replace(&format!("clerk:{PASSWORD}@"), "").replace("postgres:", "postgresql:")
    ));
    tools.fails("count", json!({}), "cannot connect to");
    database.start();
    assert_eq!(count(&mut tools), 0);

    // Now the pool has a connection that died unnoticed.
    database.kill();
    database.start();
    assert_eq!(tools.result("write", json!({"seconds": 0}))["rowCount"], 1);
    database.kill();
    database.start();
    assert_eq!(count(&mut tools), 1);

    // The command must not end before the server has heard.
    let folder = folder(&database.url(), PROCEDURES);
    folder.run(&["call", "db.yaml", "brief"]).exits(1).says("cancelled");
    all_awake(&database);
    let mut call = Server::spawn(folder.command(&["call", "db.yaml", "nap"]));
    wait_until("the statement runs", || !database.sleepers().is_empty());
    call.stop();
    all_awake(&database);
    tools.begin(&database, "nap", json!({}));
    tools.0.close();
    all_awake(&database);
}

#[test]
fn in_postgres() {
    let schema = "
        create table log (n int);
        create function nap(seconds int) returns int language sql as 'select 0 from pg_sleep(seconds)';
        create function stall() returns trigger language plpgsql as 'begin perform nap(600); return null; end';
        create constraint trigger stall after insert on log initially deferred for each row
            when (new.n < 0) execute function stall()";
    recovers(Database::new(Kind::Postgres, schema));
}

#[test]
fn in_mariadb() {
    let schema = "create table log (n int); create function nap(seconds int) returns int return sleep(seconds)";
    recovers(Database::new(Kind::MariaDb, schema));
}
