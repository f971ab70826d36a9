//! The writes of upstreams that are not plain HTTP.

use std::process::Command;

use super::*;

const JOINED: &str = r#"
ikanos: 1.0.0-beta11
capability:
  consumes:
    - type: sql
      namespace: db
      connection: {url: "jdbc:sqlite:index.db"}
      procedures:
        count: {statement: select count(*) as rows from entries}
        add: {statement: "insert into entries values ('deeds')", readOnly: false}
    - type: graphql
      namespace: graph
      endpoint: GRAPH_URL/graphql
      operations:
        look: {document: "query { title }"}
        touch: {document: "mutation { title }"}
    - type: mcp
      namespace: records
      endpoint: RECORDS_URL
      authentication: {type: bearer, token: "{{env.ADA}}"}
      tools:
        read: {hints: {readOnly: true}, inputParameters: {id: {type: string, required: true}}}
        replace: {inputParameters: {id: {type: string, required: true}}}
  exposes:
    - type: mcp
      namespace: joined
      port: 9090
      tools:
        count: {description: Reads., call: db.count}
        add: {description: Writes., call: db.add}
        touch: {description: Writes., call: graph.touch}
        replace: {description: Writes., call: records.replace, with: {id: "7"}}
        all:
          description: Reads and writes everywhere.
          steps:
            count: {call: db.count}
            look: {call: graph.look}
            read: {call: records.read, with: {id: "7"}}
            add: {call: db.add}
            touch: {call: graph.touch}
            replace: {call: records.replace, with: {id: "7"}}
"#;

#[test]
fn each_connector_has_its_writes_recorded_or_refused() {
    let (archive, graph) = (Archive::new(), Upstream::json(json!({"data": {"title": "Deeds"}})));
    let (records, folder) = (archive.serve(&[]), &archive.folder);
    folder.write(
        "joined.yaml",
        JOINED.replace("GRAPH_URL", &graph.url).replace("RECORDS_URL", &records.url(MCP, "/mcp")),
    );
    let make = "import sqlite3; sqlite3.connect('index.db').execute('create table entries (title)')";
    assert!(Command::new("python3").args(["-c", make]).current_dir(folder.root()).status().unwrap().success());
    let call = |tool, log| folder.run(&["call", "joined.yaml", tool, "--audit-log", log]);

    call("all", "audit.log").exits(0);
    let expected = [
        "db.add sql INSERT null ok".to_owned(),
        format!("graph.touch graphql POST {} ok", graph.url.trim_start_matches("http://")),
        format!("records.replace mcp POST 127.0.0.1:{} ok", records.port(MCP)),
    ];
    assert_eq!(writes_of(&archive.lines(1)[0], "operation type method host outcome"), expected);

    std::thread::scope(|scope| {
        for tool in ["add", "touch", "replace"] {
            scope.spawn(move || call(tool, "/dev/full").exits(1).says("was not sent"));
        }
    });
    assert_eq!(call("count", "audit.log").json()["rows"], json!([{"rows": 1}]));
    assert_eq!((graph.requests().len(), archive.writes().len()), (2, 1));
}
