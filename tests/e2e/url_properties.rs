//! Seeded properties of URL building: no argument changes the route or adds a parameter.

use std::cell::RefCell;

use percent_encoding::percent_decode_str;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use crate::support::*;

const FILES: &str = r#"
naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: disk
      baseUri: UPSTREAM/v1
      resources:
        - name: file
          path: /drives/{{drive}}/files/{{file}}
          operations:
            - name: get
              method: GET
              inputParameters:
                - {name: drive, in: path}
                - {name: file, in: path, allowReserved: true}
                - {name: q, in: query}
  exposes:
    - {type: mcp, namespace: tools, port: 9090, tools: [{name: get, description: One file, call: disk.get}]}
"#;

fn text_with_marks() -> impl Strategy<Value = String> {
    let marks = vec!["/", ".", "..", "%2e", "%2F", "%", "?", "#", "&", "=", "+", "\\", " ", "\t", "@", "{{q}}", "a"];
    let piece = prop_oneof![prop::sample::select(marks).prop_map(String::from), any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..5).prop_map(|pieces| pieces.concat())
}

#[test]
fn an_argument_arrives_whole_in_its_place_or_is_refused() {
    let upstream = Upstream::json(json!({}));
    let folder = Folder::with(&[("a.yaml", &FILES.replace("UPSTREAM", &upstream.url))]);
    let mcp = RefCell::new(folder.stdio(&["a.yaml"]));
    let config = Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let decoded = |text: &str| percent_decode_str(text).decode_utf8().unwrap().into_owned();
    let arguments = (text_with_marks(), text_with_marks(), text_with_marks());
    let verdict = TestRunner::new(config).run(&arguments, |(drive, file, q)| {
        let before = upstream.requests().len();
        let result = mcp.borrow_mut().call("get", json!({"drive": drive, "file": file, "q": q}));
        let segments = || file.split('/').chain([&*drive]);
        let climbs = segments().any(|segment| segment == "." || segment == "..");
        if result["isError"] == true {
            prop_assert!(climbs || segments().any(str::is_empty), "{}", result);
            prop_assert_eq!(upstream.requests().len(), before);
            return Ok(());
        }
        prop_assert!(!climbs && !drive.is_empty() && !file.is_empty());
        let target = upstream.last().target;
        let (path, query) = target.split_once('?').unwrap();
        let wanted: Vec<_> = ["", "v1", "drives", &drive, "files"].into_iter().chain(file.split('/')).collect();
        prop_assert_eq!(path.split('/').map(decoded).collect::<Vec<_>>(), wanted);
        prop_assert!(!query.contains('&'));
        prop_assert_eq!(decoded(&query.replace('+', " ")), format!("q={q}"));
        Ok(())
    });
    verdict.unwrap();
    assert!(upstream.requests().len() > 150, "too few cases were sent");
}
