//! Script steps, in QuickJS and in a real jail.

use serde_json::{Value, json};

use crate::support::{Folder, Mcp, Reply, Run, Upstream, assert_contains, client, text};

const CAPABILITY: &str = r#"
naftiko: "1.0.0-alpha2"
binds:
  - { namespace: env, keys: { PORT_TOKEN: PORT_TOKEN } }
capability:
  consumes:
    - type: http
      namespace: port
      description: A port authority.
      baseUri: UPSTREAM
      authentication: { type: bearer, token: "{{PORT_TOKEN}}" }
      resources:
        - { name: ships, path: /ships, operations: [{ name: list, method: GET }] }
  exposes:
    - type: control
      port: 9199
      management:
        scripting: { defaultLocation: "file:///./scripts", SETTINGS }
    - type: mcp
      port: 9090
      namespace: tools
      tools:
        - name: run
          description: Runs the script.
          inputParameters:
            - { name: flag, type: string, description: A flag state. }
          steps:
            - { type: call, name: ships, call: port.list }
            - type: script
              name: out
              language: LANGUAGE
              file: main
              dependencies: [lib/helper]
              with: { greeting: "hi {{flag}}" }
          mappings:
            - { targetName: value, value: $.out }
            - { targetName: crew, value: "$.ships[0].crew" }
          outputParameters:
            - { name: value }
            - { name: crew, type: number }
"#;
const SHIPS: &str = r#"[{"id":12345678901234567891,"name":"Åda","crew":3},{"id":2,"name":"Bo","crew":4}]"#;
const TOKEN: &str = "port-secret-5521";

fn setup(language: &str, settings: &str, script: &str) -> (Folder, Upstream) {
    let upstream = Upstream::start(|_| Reply::new("application/json", SHIPS));
    let file =
        CAPABILITY.replace("UPSTREAM", &upstream.url).replace("LANGUAGE", language).replace("SETTINGS", settings);
    let helper =
        if language == "python" { "def twice(n):\r\n    return 2 * n\r\n" } else { "const twice = n => 2 * n" };
    let helper = format!("\u{feff}{helper}");
    let files = [("port.yaml", &*file), ("scripts/main", script), ("scripts/lib/helper", &*helper)];
    (Folder::with(&files).env("PORT_TOKEN", TOKEN), upstream)
}

fn call(language: &str, settings: &str, script: &str) -> Run {
    let (folder, _upstream) = setup(language, settings, script);
    folder.run(&["call", "port.yaml", "run", "flag=NO"])
}

#[track_caller]
fn result(language: &str, script: &str) -> Value {
    call(language, "", script).exits(0).json()["value"].take()
}

#[track_caller]
fn fails(language: &str, settings: &str, script: &str, cause: &str) {
    call(language, settings, script).exits(1).says(cause);
}

/// Serves `script` over REST, and calls it with each `flag` of the cases.
#[track_caller]
fn assert_statuses(language: &str, script: &str, cases: &[(&str, u16)]) {
    let (folder, _upstream) = setup(language, "", script);
    let route = format!(
        "    - {{type: rest, port: 8080, namespace: api, resources: [{{path: /run, operations: [{{name: go, method: GET, \
         inputParameters: [{{name: flag, in: query}}], \
         steps: [{{type: script, name: out, language: {language}, file: main}}]}}]}}]}}"
    );
    folder.write("port.yaml", folder.read("port.yaml") + &route);
    let server = folder.serve(&["port.yaml"], &[9199, 9090, 8080]);
    for (index, (flag, status)) in cases.iter().enumerate() {
        let query = percent_encoding::utf8_percent_encode(flag, percent_encoding::NON_ALPHANUMERIC);
        let request = client().get(server.url(8080, &format!("/run?flag={query}")));
        let reply = request.header("x-request-id", format!("case-{index}")).send().unwrap();
        assert_eq!(reply.status(), *status, "{flag}: {}", reply.text().unwrap());
        let outcome = match status {
            200 => "ok",
            400 => "bad_arguments",
            _ => "internal",
        };
        server.wait_for_log(&format!("request_id=case-{index} operation=go namespace=api via=rest outcome={outcome}"));
    }
}

fn whole_context() -> String {
    format!(r#"{{"flag":"NO","ships":{SHIPS},"greeting":"hi NO"}}"#)
}

#[test]
fn javascript_sees_arguments_steps_and_with_but_no_bind() {
    assert_eq!(result("javascript", "result = context").to_string(), whole_context());
    let sum = "console.log('noise'); const result = twice(context.ships.reduce((sum, s) => sum + s.crew, 0))";
    assert_eq!(result("javascript", sum), 14);
    assert_eq!(result("javascript", "result = (async () => await 5)()"), 5);
    assert_eq!(call("javascript", "", "let unused = 1").exits(0).json(), json!({"crew": 3}));
}

#[test]
fn javascript_has_nothing_of_the_host() {
    let script = "result = ['require', 'process', 'fetch', 'std', 'os', 'Deno'].filter(name => name in globalThis)";
    assert_eq!(result("javascript", script), json!([]));
    fails("javascript", "", "result = import('./port.yaml')", "could not load module");
}

#[test]
fn javascript_failures_name_their_place() {
    fails("javascript", "", "\nthrow new RangeError('no such flag')", "RangeError: no such flag (at <eval> (main:2");
    fails("javascript", "", "result = (", "SyntaxError");
    fails("javascript", "", "result = {}; result.self = result", "circular");
    fails("javascript", "", "result = new Promise(() => {})", "never settles");
}

#[test]
fn a_throw_is_the_callers_fault_and_a_bug_is_the_servers() {
    let cases = [
        ("throw 'no'", 400),
        ("throw {code: 1}", 400),
        ("throw new Error('no')", 400),
        ("throw new TypeError('no')", 400),
        ("throw RangeError('no')", 400),
        ("class Refusal extends TypeError {}; throw new Refusal('no')", 400),
        ("result = Promise.reject(new TypeError('no'))", 400),
        ("try { context.a.b } catch (cause) { throw new TypeError('no', {cause}) }", 400),
        (
            "try { context.a.b } catch (e) { if (!(e instanceof TypeError && e.constructor === TypeError)) throw e }",
            200,
        ),
        ("context.a.b", 500),
        ("missing + 1", 500),
        ("JSON.parse('{')", 500),
        ("try { context.a.b } catch (error) { throw error }", 500),
        ("result = (async () => context.a.b)()", 500),
        ("(function down() { down() })()", 500),
        ("const all = []; for (;;) all.push(new Uint8Array(1 << 24))", 500),
        ("result = {}; result.self = result", 500),
        ("result = 'x'.repeat(33 << 20)", 500),
        ("result = new Promise(() => {})", 500),
    ];
    assert_statuses("javascript", "(0, eval)(context.flag)", &cases);
}

#[test]
fn validate_parses_javascript_and_runs_none_of_it() {
    for (script, code) in
        [("for (;;);", 0), ("#!/bin/node\nresult = 1 // the end", 0), ("'use strict'; with (a) {}", 1)]
    {
        let (folder, _upstream) = setup("javascript", "", script);
        assert_eq!(folder.run(&["validate", "."]).exits(code).stdout.contains("bad-script"), code == 1);
    }
}

#[test]
fn javascript_is_held_to_its_limits() {
    fails("javascript", "timeout: 200", "for (;;) try { for (;;); } catch {}", "ran past its 200 ms");
    fails("javascript", "statementLimit: 50000", "for (;;);", "passed its 50000 statements");
    call("javascript", "statementLimit: 100", "for (let i = 0; i < 20; i++) result = i").exits(0);
    fails("javascript", "", "const all = []; for (;;) all.push(new Uint8Array(1 << 24))", "more than 256 MiB");
    fails("javascript", "", "(function down() { down() })()", "stack");
    fails("javascript", "", "result = []; for (let i = 0; i < 500; i++) result = [result]", "recursion limit");
    fails("javascript", "enabled: false", "result = 1", "scripting.enabled");
    fails("javascript", "allowedLanguages: [python]", "result = 1", "allowedLanguages");
}

#[test]
fn no_call_sees_the_globals_of_another() {
    let script = "globalThis.n = (globalThis.n ?? 0) + 1; if (context.flag == 'bad') throw 'refused'; result = n";
    let (folder, _upstream) = setup("javascript", "", script);
    let mut mcp = folder.stdio(&["port.yaml"]);
    assert_contains(&text(&mcp.call("run", json!({"flag": "bad"}))), "the script `main` failed: refused");
    assert_eq!(mcp.call("run", json!({"flag": "NO"}))["structuredContent"]["value"], 1);
}

#[test]
fn groovy_gets_a_diagnostic() {
    setup("groovy", "", "result = 1").0.run(&["validate", "port.yaml"]).exits(1).says("error[unsupported]");
}

#[cfg(all(target_os = "linux", feature = "local-sandbox"))]
mod python {
    use super::*;

    #[test]
    fn sees_the_same_context() {
        let value = result("python", "print('noise')\nresult = [context, twice(4)]");
        assert_eq!(value.to_string(), format!("[{},8]", whole_context()));
    }

    #[test]
    fn runs_in_a_local_jail_whatever_the_sandbox_flag_says() {
        let (folder, upstream) = setup("python", "", "");
        let script = format!(
            "import os, socket\nresult = [os.path.exists({:?}), {TOKEN:?} in str(os.environ), \
             socket.socket().connect_ex(('127.0.0.1', {})) == 0]",
            folder.path("port.yaml"),
            upstream.url.rsplit(':').next().unwrap(),
        );
        folder.write("scripts/main", script);
        let folder = folder.env("E2B_API_URL", &upstream.url).env("E2B_API_KEY", "e2b_unused");
        let run = folder.run(&["call", "--sandbox", "e2b", "port.yaml", "run", "flag=NO"]).exits(0);
        assert_eq!(run.json()["value"], json!([false, false, false]));
        assert_eq!(upstream.requests().len(), 1);
    }

    #[test]
    fn a_raise_is_the_callers_fault_and_a_bug_is_the_servers() {
        let cases = [
            ("raise KeyError('no')", 400),
            ("def check(): raise TypeError('no')\ncheck()", 400),
            ("try: context['a']\nexcept KeyError as cause: raise ValueError('no') from cause", 400),
            ("assert 'a' in context", 400),
            ("import sys; sys.exit('no')", 400),
            ("context['a']", 500),
            ("missing + 1", 500),
            ("1 + 'a'", 500),
            ("import json; json.loads('{')", 500),
            ("try: context['a']\nexcept KeyError as error: raise error", 500),
            ("def down(): down()\ndown()", 500),
            ("bytearray(1 << 40)", 500),
            ("result = {1}", 500),
        ];
        assert_statuses("python", "exec(compile(context['flag'], 'main', 'exec'))", &cases);
    }

    #[test]
    fn failures_name_their_place() {
        fails("python", "", "\ncontext['nope']", "KeyError: 'nope' (at main:2)");
        fails("python", "", "result = {1, 2}", "`result` is not JSON");
        fails("python", "timeout: 300", "while True: pass", "ran past its 300 ms");
    }
}
