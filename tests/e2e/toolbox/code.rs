//! Code mode, with real kernels in the local jail.

mod slips;

use std::sync::Barrier;

use super::*;
use crate::sandbox_service::Service;
use crate::support::StdioMcp;

/// One sandbox, kept from run to run.
struct Session {
    mcp: StdioMcp,
    sandbox: Option<Value>,
}

impl Session {
    fn start(folder: &Folder, flags: &[&str]) -> Session {
        let mcp = folder.stdio(&[&["fleet.yaml", "--tools", "code", "--sandbox", "local"], flags].concat());
        Session { mcp, sandbox: None }
    }

    fn run(&mut self, language: &str, code: &str) -> Value {
        let mut arguments = json!({"language": language, "code": code});
        if let Some(sandbox) = &self.sandbox {
            arguments["sandboxID"] = sandbox.clone();
        }
        let reply = self.mcp.call("run-code", arguments);
        assert!(reply["structuredContent"].is_object(), "{reply}");
        self.sandbox = Some(reply["structuredContent"]["sandboxID"].clone());
        reply["structuredContent"].clone()
    }

    /// The text of the last expression, which must be the only result.
    #[track_caller]
    fn value(&mut self, language: &str, code: &str) -> String {
        let run = self.run(language, code);
        assert!(run["error"].is_null() && run["results"].as_array().unwrap().len() == 1, "{run}");
        run["results"][0]["text"].as_str().unwrap().to_owned()
    }
}

const STATUS_OF: &str = "
def status(name, **arguments):
    try:
        tools.call(name, arguments)
        return 200
    except ToolError as error:
        return error.status
";

#[test]
fn two_hundred_calls_carry_a_credential_that_the_sandbox_never_sees() {
    let upstream = Upstream::start(registry);
    let folder = fleet(&upstream);
    let mut session = Session::start(&folder, &["--max-calls", "1"]);
    assert_eq!(session.mcp.tool_names(), ["call-tool", "describe-tool", "run-code", "search-tools"]);

    // Reply files are all that goes in, so keeping them keeps the traffic.
    session.run("python", "import os\nos.remove = lambda path: None");
    let sum = "sum(tools.get_ship(imo=str(n))['tonnage'] for n in range(1, 201))";
    assert_eq!(session.value("python", sum), "201000");
    let requests = upstream.requests();
    assert_eq!(requests.len(), 200);
    assert!(requests.iter().all(|request| request.header("authorization") == Some(&format!("Bearer {TOKEN}"))));

    session.run("python", STATUS_OF);
    assert_eq!(session.value("python", "status('probe'), status('get-ship', imo='x')"), "(200, 404)");
    // The needle is reversed, or the kernel's history would hold it.
    let needle: String = TOKEN.chars().rev().collect();
    let hunt = format!(
        "import glob
paths = glob.glob('/proc/[0-9]*/environ') + glob.glob('/proc/[0-9]*/cmdline')
paths += [os.path.join(top, name) for root in ('/tmp', '/home', '/dev/shm') for top, _, names in os.walk(root) for name in names]
def content(path):
    try:
        return open(path, 'rb').read() if os.path.isfile(path) else b''
    except OSError:
        return b''
everything = b''.join(map(content, paths)) + str(os.environ).encode()
everything.count(b'\"tonnage\":') >= 200, b'Bearer ***' in everything, b'{needle}'[::-1] in everything"
    );
    assert_eq!(session.value("python", &hunt), "(True, True, False)");
}

#[test]
fn python_calls_work_with_pandas_values_and_under_capture_and_say_what_they_hide() {
    let upstream = Upstream::start(|request| match request.path() {
        "/ships/cut" => Reply::new("application/json", r#"{"name": "\ud83d"}"#),
        _ => registry(request),
    });
    let folder = fleet(&upstream);
    let mut session = Session::start(&folder, &[]);
    session.run("python", "%%capture\nimport pandas\ntools.list_ships(per_page=pandas.Series([7])[0])");
    assert!(upstream.last().target.ends_with("=7"), "{}", upstream.last().target);
    assert_eq!(session.value("python", "ord(tools.get_ship(imo='cut')['name'])"), "65533");
    assert_contains(&session.run("python", "tools.probe()")["logs"]["stderr"].to_string(), "the value of a bind");
    let forked = "import multiprocessing\ndef one(n): return tools.get_ship(imo=n)\nmultiprocessing.get_context('fork').Pool(1).map(one, '1')";
    assert_contains(&session.run("python", forked)["error"].to_string(), "another process cannot call tools");
}

#[test]
fn both_languages_keep_state_raise_statuses_and_call_side_by_side() {
    // Ships 901 to 904 are answered only once all four are asked for.
    let together = Barrier::new(4);
    let upstream = Upstream::start(move |request| {
        if ("/ships/901"..="/ships/904").contains(&request.path()) {
            together.wait();
        }
        registry(request)
    });
    let folder = fleet(&upstream);
    let mut session = Session::start(&folder, &[]);

    let described = first_block(&session.mcp.call("describe-tool", json!({"name": "list-ships"})));
    let python = "tools.list_ships(per_page: int = ...)";
    let javascript = r#"await tools.list_ships({"per-page"?: number})"#;
    assert_eq!(described["signature"], json!({"python": python, "javascript": javascript}));

    session.run("python", "ships = tools.list_ships(per_page=3)['ships']\nget = tools.get_ship");
    assert_eq!(session.value("python", "[get(imo=s['imo'])['tonnage'] for s in ships]"), "[10, 20, 30]");
    let many = "[s['tonnage'] for s in tools.call_many([('get-ship', {'imo': f'90{n}'}) for n in range(1, 5)])]";
    assert_eq!(session.value("python", many), "[9010, 9020, 9030, 9040]");
    session.run("python", "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)");
    for _ in 0..2 {
        assert_eq!(session.value("python", "pool.submit(get, imo='5').result()['tonnage']"), "50");
    }
    let caught = "try:\n    get(imo='x')\nexcept ToolError as e:\n    seen = e.status, e.body['reason']\nseen";
    assert_eq!(session.value("python", caught), "(404, 'unknown ship')");
    let raised = session.run("python", "get()");
    assert_eq!(raised["error"]["name"], "ToolError");
    assert_contains(raised["error"]["value"].as_str().unwrap(), "imo");

    session.run("javascript", "const { ships } = await tools.call('list-ships', {'per-page': 200})");
    let sum = "(await Promise.all(ships.map(({ imo }) => tools.get_ship({ imo })))).reduce((n, s) => n + s.tonnage, 0)";
    assert_eq!(session.value("javascript", sum), "201000");
    let many = "(await Promise.all([1, 2, 3, 4].map(n => tools.getShip({imo: '90' + n}))))[3].tonnage";
    assert_eq!(session.value("javascript", many), "9040");
    let caught = "await tools.get_ship({imo: 'x'}).catch(e => e instanceof ToolError && e.status)";
    assert_eq!(session.value("typescript", caught), "404");
}

#[test]
fn the_bridge_works_through_a_remote_service_with_the_key_from_the_environment() {
    let (upstream, service) = (Upstream::start(registry), Service::ready(&[]));
    let folder = service.settings.iter().fold(fleet(&upstream), |folder, (name, value)| folder.env(name, value));
    folder.write("remote.yaml", FLEET.replace("UPSTREAM", service.url()).replace("namespace: fleet", "namespace: e2b"));
    let flags = ["fleet.yaml", "remote.yaml", "--tools", "code", "--sandbox", "e2b"];
    let mut session = Session { mcp: folder.stdio(&flags), sandbox: None };
    assert_eq!(session.value("python", "tools.fleet_get_ship(imo='4')['tonnage']"), "40");
    assert_eq!(session.value("python", &format!("{STATUS_OF}status('e2b_list-ships')")), "403");
}

#[test]
fn code_mode_is_not_opened_to_strangers() {
    let folder = fleet(&Upstream::start(registry));
    let serve = ["serve", "fleet.yaml", "--host", "0.0.0.0", "--port", "9090=0", "--tools"];
    folder.run(&[&serve[..], &["code"]].concat()).exits(1).says("has nowhere to run");
    folder.run(&[&serve[..], &["code", "--sandbox", "local"]].concat()).exits(1).says("could run code");
    let wrapped = ["search", "--sandbox", "local", "builtin:code-interpreter-execute"];
    folder.run(&[&serve[..], &wrapped].concat()).exits(1).says("could run code");
}

#[test]
fn code_cannot_call_what_the_filters_hide() {
    let upstream = Upstream::start(registry);
    let folder = fleet(&upstream);
    let mut session = Session::start(&folder, &["--read-only", "--exclude", "list-*"]);
    let names = "['scrap-ship', 'scrap_ship', 'list-ships', 'registry.list', 'get-ship']";
    let code = format!("{STATUS_OF}[status(name, imo='1') for name in {names}]");
    assert_eq!(session.value("python", &code), "[404, 404, 404, 404, 200]");
    assert_eq!(upstream.requests().len(), 1);
}

#[test]
fn code_is_capped_and_kept_from_sandboxes_and_from_other_runs() {
    let upstream = Upstream::start(registry);
    let folder = fleet(&upstream);

    let mut session = Session::start(&folder, &["builtin:code-interpreter-execute", "--max-tool-calls", "3"]);
    let runs_code = search(&mut session.mcp, "run python code in a sandbox").remove(0);
    // Through `call-tool` it works, and its images still arrive as images.
    let image = json!({"code": "display({'image/png': 'iVBORw0KGgo='}, raw=True)"});
    let shown = session.mcp.call("call-tool", json!({"name": runs_code, "arguments": image}));
    assert_eq!(shown["content"][1]["type"], "image", "{shown}");

    let code = format!("{STATUS_OF}[status(name, code='1') for name in ['{runs_code}', 'call-tool']]");
    assert_eq!(session.value("python", &code), "[403, 404]");

    let five = "old = dict(tools._settings)\n[status('get-ship', imo='1') for _ in range(5)]";
    assert_eq!(session.value("python", five), "[200, 200, 200, 429, 429]");
    let stale = "import json
for message in ['not json', 7, json.dumps({'run': old['run'], 'id': 0, 'step': 'call', 'name': 'scrap-ship', 'keywords': {'imo': '1'}})]:
    display({old['mediaType']: message}, raw=True)
status('get-ship', imo='1')";
    assert_eq!(session.value("python", stale), "200");
    let outside = json!({"code": "tools.scrap_ship(imo='1')", "sandboxID": session.sandbox});
    let refused = session.mcp.call("call-tool", json!({"name": runs_code, "arguments": outside}));
    assert_contains(&text(&refused), "`tools` works only in `run-code`");
    assert_eq!(session.value("python", "1 + 1"), "2");
    assert_eq!(upstream.requests().iter().map(|request| &*request.method).collect::<Vec<_>>(), ["GET"; 4]);
}
