//! `type: sql`, against real PostgreSQL, MariaDB and SQLite databases.

mod alike;
mod loading;
mod mariadb;
mod outages;
mod postgres;
mod servers;
mod sqlite;
mod tls;

use serde_json::{Value, json};
use servers::{Database, Kind, PASSWORD};

use crate::support::{Folder, Mcp, StdioMcp, assert_contains, text};

/// A capability whose upstream `db` has the keys in `upstream`, with a tool for each of its procedures.
fn capability(upstream: &str) -> String {
    let keys: Value = serde_yaml::from_str(upstream).unwrap();
    let mut upstream = json!({"type": "sql", "namespace": "db", "description": "A database"});
    upstream["connection"] = json!({"url": "{{env.URL}}"});
    upstream.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    let mut tools = json!({});
    for (name, procedure) in upstream["procedures"].as_object_mut().unwrap() {
        procedure["description"] = json!("A procedure");
        tools[name] = json!({"description": "A tool", "call": format!("db.{name}")});
    }
    let adapter = json!({"type": "mcp", "namespace": "tools", "port": 9090, "tools": tools});
    format!("{:#}", json!({"ikanos": "1.0.0-beta11", "capability": {"consumes": [upstream], "exposes": [adapter]}}))
}

fn folder(url: &str, upstream: &str) -> Folder {
    Folder::with(&[("db.yaml", &capability(upstream))]).env("URL", url)
}

/// JSON whose numbers are compared digit for digit.
fn exact(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

struct Tools(StdioMcp);

impl Tools {
    fn of(database: &Database, upstream: &str) -> Tools {
        Tools(folder(&database.url(), upstream).stdio(&["db.yaml"]))
    }

    #[track_caller]
    fn result(&mut self, tool: &str, arguments: Value) -> Value {
        let mut result = self.0.call(tool, arguments);
        assert_ne!(result["isError"], true, "{tool}: {result}");
        result["structuredContent"].take()
    }

    #[track_caller]
    fn rows(&mut self, tool: &str, arguments: Value) -> Value {
        self.result(tool, arguments)["rows"].take()
    }

    #[track_caller]
    fn fails(&mut self, tool: &str, arguments: Value, part: &str) {
        let result = self.0.call(tool, arguments);
        assert_eq!(result["isError"], true, "{tool}: {result}");
        assert_contains(&text(&result), part);
    }
}
