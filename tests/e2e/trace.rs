//! `call --trace`, and the same under a failing case of `test`.

use serde_json::{Value, json};

use crate::support::{Folder, Reply, Run, Upstream, assert_contains};

const KEY: &str = "s3cret-harbour-key";
const FILE: &str = r#"naftiko: 1.0.0-alpha2
binds: [{namespace: env, keys: {KEY: KEY}}]
capability:
  consumes:
    - type: http
      namespace: port
      baseUri: UPSTREAM
      authentication: {type: bearer, token: "{{KEY}}"}
      resources:
        - {path: /ships, operations: [{name: list}]}
        - {path: "/ships/{id}", operations: [{name: get}]}
        - path: /echo
          operations:
            - name: echo
              method: POST
              inputParameters:
                - {name: x-shout, in: header, value: "{{KEY | upper}}"}
                - {name: key, in: query, value: "{{KEY}}"}
                - {name: backwards, in: body, value: "{{KEY | reverse}}"}
  exposes:
    - type: mcp
      namespace: harbour
      port: 9090
      tools:
        - name: survey
          description: Reads each ship.
          inputParameters: [{name: least, type: integer}]
          steps:
            - {name: ships, call: port.list}
            - name: each
              type: forEach
              items: ships.items
              do: {call: port.get, with: {id: $.item.id}, onlyIf: item.tons > least}
            - {name: sum, type: script, source: "console.log('saw', context.each); result = {count: 2}"}
            - {name: hit, type: lookup, index: each, match: nmae, lookupValue: Tern}
            - {name: none, type: forEach, items: ships.itmes, do: {call: port.list}}
          mappings:
            - {targetName: count, value: $.sum.cuont}
            - {targetName: names, value: "$.ships.items[*].nmae"}
            - {targetName: first, value: "$.ships.items[0].flag"}
            - {targetName: wrecks, value: "$.ships.wrecks[*].name"}
        - name: names
          description: Lists names.
          call: port.list
          outputParameters:
            - {type: array, mapping: $.items, items: {type: object, properties: {name: {type: string, mapping: $.title}}}}
        - {name: echo, description: Echoes., call: port.echo}
        - {name: get, description: Reads one., call: port.get}
        - name: asks
          description: Asks first.
          steps:
            - {name: ships, call: port.list}
            - {name: sure, type: elicit, message: Go on?}
            - {name: one, call: port.get, with: {id: 1}}
        - name: follows
          description: Reads the first.
          steps: [{name: ships, call: port.list}, {name: one, call: port.get, with: {id: "no-{{ships.frist}}"}}]
        - name: fails
          description: Prints, and throws.
          steps: [{name: s, type: script, source: "console.error('so far', 1n); throw new Error('no')"}]
        - name: sifts
          description: Has slips inside a macro and a filter.
          steps:
            - {name: ships, call: port.list}
            - {name: one, call: port.get, with: {id: 1}, onlyIf: "ships.items.exists(s, s.tnos > 1)"}
          mappings:
            - {targetName: vast, value: "$.ships.items[?(@.tons > 5000)]"}
            - {targetName: named, value: "$.ships.items[?(@.nmae == 'Tern')]"}
"#;

fn harbour() -> (Folder, Upstream) {
    let upstream = Upstream::start(|request| match request.path() {
        "/ships" => {
            let tern = json!({"id": 1, "name": "Tern", "tons": 900, "registry": {"flag": "NO"}});
            Reply::json(json!({"items": [tern, {"id": 2, "name": "Skua", "tons": 40}], "wrecks": []}))
        }
        "/ships/1" => Reply::json(json!({"id": 1, "name": "Tern"})),
        "/echo" => {
            let all = [request.header("authorization"), request.header("x-shout"), Some(&request.target)];
            Reply::new("text/plain", format!("{all:?} {}", request.text())).status(400)
        }
        _ => Reply::new("text/plain", "gone\x1b[2J\ncall forged: ok").status(404),
    });
    (Folder::with(&[("port.yaml", &FILE.replace("UPSTREAM", &upstream.url))]).env("KEY", KEY), upstream)
}

fn traced(folder: &Folder, words: &[&str]) -> Run {
    folder.run(&[&["call", "port.yaml", "--trace"], words].concat())
}

/// The lines of the trace, without times.
fn lines(text: &str) -> String {
    let untimed = |line: &str| match line.rsplit_once(" ms").or(line.rsplit_once(" s  [")) {
        Some((before, after)) => format!("{}{after}\n", before.rsplit_once(", ").unwrap().0),
        None => format!("{line}\n"),
    };
    text.lines().map(untimed).collect()
}

#[test]
fn each_step_is_shown_with_what_it_sent_got_printed_and_missed() {
    let (folder, upstream) = harbour();
    let run = traced(&folder, &["survey", "least=100"]).exits(0);
    assert_eq!(run.json(), json!({"names": [], "wrecks": []}));
    let trace = lines(&run.stderr).replace(&upstream.url, "URL");
    assert_contains(
        &trace,
        "  arguments: {\"least\":\"100\"}\n  step ships: ok  [port.yaml:29]\n    calls port.list\n",
    );
    assert_contains(
        &trace,
        "  step each (forEach): ok  [port.yaml:30]
    step each[0]: ok  [port.yaml:33]
      calls port.get with {\"id\":1}
      > GET URL/ships/1
      > authorization: ***
      < 200 OK
      < {\"id\":1,\"name\":\"Tern\"}
    step each[1]: skipped  [port.yaml:33]
      note: `item.tons > least` did not hold: `item.tons` is 40, and `least` is 100
    result: [{\"id\":1,\"name\":\"Tern\"},null]
  step sum (script): ok  [port.yaml:34]
    printed: saw [{\"id\":1,\"name\":\"Tern\"},null]
    result: {\"count\":2}
",
    );
    for miss in [
        "the lookup found nothing: there is no `nmae`; did you mean `name`?",
        "`ships.itmes` found nothing: in `ships` there is no `itmes`; did you mean `items`?",
        "`$.sum.cuont` found nothing: there is no `cuont`; did you mean `count`?",
        "`$.ships.items[*].nmae` found nothing: there is no `nmae`; did you mean `name`?",
        "`$.ships.items[0].flag` found nothing: there is no `flag`; did you mean `registry.flag`?",
    ] {
        assert_contains(&trace, &format!("missed: {miss}"));
    }
    assert!(!trace.contains("`$.ships.wrecks"), "a list that is empty is no miss:\n{trace}");
}

#[test]
fn a_miss_in_every_element_is_said_once_with_the_keys_that_there_are() {
    let (folder, _upstream) = harbour();
    traced(&folder, &["names"]).exits(0).says("missed: `$.title` found nothing: there is no `title` among `id`, `name`, `tons`, `registry` (2 times)  [port.yaml:46]");
}

#[test]
fn a_miss_in_with_is_shown_before_the_error_that_it_causes() {
    let (folder, _upstream) = harbour();
    let missed =
        "    missed: `no-{{ships.frist}}` found nothing: there is no `frist` among `items`, `wrecks`\n    error: ";
    traced(&folder, &["follows"]).exits(1).says(missed);
}

#[test]
fn secrets_are_masked_also_when_filtered_or_echoed() {
    let (folder, upstream) = harbour();
    let stderr = traced(&folder, &["echo"]).exits(1).stderr;
    let backwards: String = KEY.chars().rev().collect();
    assert_contains(&upstream.last().text(), &backwards);
    let (trace, _error) = stderr.split_once("\nerror: ").unwrap();
    for secret in [KEY, &KEY.to_uppercase(), &backwards] {
        assert!(!trace.contains(secret), "{trace}");
    }
    assert_contains(trace, "/echo?key=***\n");
    assert_contains(trace, "> {\"backwards\":\"***\"}\n");
}

#[test]
fn a_reply_cannot_move_the_cursor_or_forge_a_line() {
    let (folder, _upstream) = harbour();
    let trace = lines(&traced(&folder, &["get", "id=9"]).exits(1).stderr);
    assert_contains(&trace, "  < 404 Not Found\n  < gone\\u{1b}[2J call forged: ok\n");
}

#[test]
fn a_call_that_asks_has_one_trace_for_all_its_rounds() {
    let (folder, _upstream) = harbour();
    let trace = lines(&traced(&folder, &["asks", "--answer", "sure=accept"]).exits(0).stderr);
    let steps: Vec<_> = trace.lines().filter_map(|line| line.strip_prefix("  step ")?.split("  [").next()).collect();
    assert_eq!(steps, ["ships: ok", "sure (elicit): ok", "one: ok"]);
}

#[test]
fn what_a_script_printed_outlives_its_error_and_json_logs_get_the_parts() {
    let (folder, _upstream) = harbour();
    let run = traced(&folder, &["fails", "--log-format", "json"]).exits(1);
    let lines: Vec<Value> = run.stderr.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let step = &lines.iter().find_map(|line| line.get("trace")).unwrap()[1];
    assert_eq!((&step["state"], &step["printed"]["text"]), (&json!("failed"), &json!("so far 1\n")));
}

#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
#[test]
fn python_prints_are_shown_too() {
    let (folder, _upstream) = harbour();
    let python = r#"language: python, source: "import sys; print('out'); print('err', file=sys.stderr); 1 / 0""#;
    let javascript = r#"source: "console.error('so far', 1n); throw new Error('no')""#;
    folder.write("port.yaml", folder.read("port.yaml").replace(javascript, python));
    traced(&folder, &["fails"]).exits(1).says("    printed: out\n    printed: err\n");
}

#[test]
fn a_dry_run_is_traced_as_far_as_it_gets() {
    let (folder, upstream) = harbour();
    traced(&folder, &["get", "id=1", "--dry-run"]).exits(0).says("  calls port.get with {\"id\":\"1\"}\n");
    assert!(upstream.requests().is_empty());
}

#[cfg(feature = "sql")]
#[test]
fn a_statement_is_shown_with_its_values_and_rows() {
    let file = r#"ikanos: 1.0.0-beta11
capability:
  consumes:
    - type: sql
      namespace: db
      connection: {url: "jdbc:sqlite:empty.db"}
      procedures:
        double: {statement: "select 2 * {{n}} as twice", inputParameters: {n: {type: integer}}}
  exposes: [{type: mcp, namespace: sums, port: 9090, tools: {double: {description: Doubles., call: db.double}}}]
"#;
    let run = traced(&Folder::with(&[("port.yaml", file), ("empty.db", "")]), &["double", "n=4"]).exits(0);
    assert_contains(&lines(&run.stderr), "  sql db.double: ok\n    > select 2 * ");
    run.says("    > {\"n\":4}\n    result: ").says("{\"twice\":8}");
}

#[test]
fn only_a_failing_case_shows_its_trace() {
    let (folder, _upstream) = harbour();
    folder.run(&["call", "port.yaml", "names", "--record"]).exits(0);
    assert!(!folder.run(&["test", "port.yaml"]).exits(0).stdout.contains("missed"));
    folder.write("port.test.yaml", folder.read("port.test.yaml").replacen("name: null", "name: Tern", 1));
    folder.run(&["test", "port.yaml"]).exits(1).says("        < 200 OK").says("missed: `$.title` found nothing");
}

#[test]
fn a_slip_in_a_macro_or_a_filter_is_named_and_an_honest_filter_is_no_miss() {
    let (folder, _upstream) = harbour();
    let trace = folder.run(&["call", "port.yaml", "sifts", "--trace"]).exits(0).stderr;
    let missed: Vec<&str> = trace.lines().filter_map(|line| line.trim().strip_prefix("missed: ")).collect();
    assert_eq!(missed.len(), 2, "{trace}");
    assert_contains(missed[0], "in the items of `ships.items` there is no `tnos`; did you mean `tons`?");
    let line = FILE.lines().position(|line| line.contains("targetName: named")).unwrap() + 1;
    assert_contains(missed[1], &format!("there is no `nmae`; did you mean `name`?  [port.yaml:{line}]"));
}
