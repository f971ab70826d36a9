//! Code as models really write it.

use std::sync::{Arc, RwLock};

use super::*;

#[test]
fn arguments_go_by_position_too() {
    let upstream = Upstream::start(registry);
    let folder = fleet(&upstream);
    let mut session = Session::start(&folder, &[]);
    let python = "import pandas
[ship['tonnage'] for ship in (tools.get_ship(1), tools.call('get-ship', '2'), tools.get_ship(pandas.Series({'imo': 3})))]";
    assert_eq!(session.value("python", python), "[10, 20, 30]");
    assert_eq!(session.value("python", "tools.list_ships(4)['total'], tools.list_ships(None)['total']"), "(4, 2)");
    assert_eq!(session.value("javascript", "(await tools.get_ship(5)).tonnage"), "50");
    let mapped = "(await Promise.all([{imo: '6'}, 7].map(tools.get_ship))).reduce((sum, it) => sum + it.tonnage, 0)";
    assert_eq!(session.value("javascript", mapped), "130");
    for (code, cause) in [
        ("tools.get_ship(1, 2)", "`get-ship` takes `imo`, and was given 2 by position"),
        ("tools.get_ship(1, imo=2)", "`imo` both by position and by name"),
    ] {
        assert_contains(session.run("python", code)["error"]["value"].as_str().unwrap(), cause);
    }
}

#[test]
fn tools_can_be_listed_and_cannot_be_lost() {
    let upstream = Upstream::start(registry);
    let folder = fleet(&upstream);
    let mut session = Session::start(&folder, &["--only", "*t-ship", "--only", "probe"]);
    assert_eq!(session.value("python", "dir(tools)"), "['call', 'call_many', 'get_ship', 'probe']");
    assert_contains(&session.value("javascript", "Object.keys(tools).join()"), "call,get_ship,probe");
    for code in ["tools = []", "import builtins; builtins.tools = None"] {
        session.run("python", code);
        assert_eq!(session.value("python", "tools.get_ship(1)['tonnage']"), "10", "{code}");
    }
    for code in ["tools = []", "var tools = 1", "const tools = []", "let tools = await tools.probe()"] {
        session.run("javascript", code);
        assert_eq!(session.value("javascript", "(await tools.get_ship(1)).tonnage"), "10", "{code}");
    }
}

#[test]
fn one_failure_among_many_is_named_and_the_others_can_be_kept() {
    let upstream = Upstream::start(registry);
    let folder = fleet(&upstream);
    let mut session = Session::start(&folder, &[]);
    session.run("python", "calls = [('get-ship', {'imo': imo}) for imo in '12x']");
    let failed = session.run("python", "tools.call_many(calls)");
    let message = failed["error"]["value"].as_str().unwrap();
    assert_contains(message, "calls[2], ('get-ship', {'imo': 'x'}), failed: ");
    assert_contains(message, "Of 3 calls, 2 succeeded, 1 failed and 0 were not made");
    assert_eq!(failed["_notice"], Value::Null);
    let caught = "try:\n    tools.call_many(calls)\nexcept ToolError as e:\n    seen = e.index, e.tool, e.results[1]['imo']\nseen";
    assert_eq!(session.value("python", caught), "(2, 'get-ship', '2')");
    let kept = "[it.status if isinstance(it, ToolError) else it['tonnage']
        for it in tools.call_many(calls[::-1] * 20, return_exceptions=True)][-3:]";
    assert_eq!(session.value("python", kept), "[404, 20, 10]");
}

#[test]
fn calls_left_open_are_reported_and_go_no_further() {
    // Ship 900 is not answered while the test runs.
    let gate = Arc::new(RwLock::new(()));
    let waiting = gate.clone();
    let upstream = Upstream::start(move |request| {
        if request.path() == "/ships/900" {
            drop(waiting.read());
        }
        registry(request)
    });
    let _closed = gate.write().unwrap();
    let folder = fleet(&upstream);
    let mut session = Session::start(&folder, &[]);
    let notice = |run: Value| run["_notice"].as_str().unwrap_or_else(|| panic!("{run}")).to_owned();

    let each = "Array(20).fill(900).forEach(async (imo) => { await tools.get_ship(imo); await tools.scrap_ship(imo) })";
    let said = notice(session.run("javascript", each));
    assert_contains(&said, "20 of its 20 tool calls unfinished");
    assert_contains(&said, "Never sent: ");
    assert_contains(&said, "Wait for every call");

    // Wherever in a chain the run ends, one call is open.
    let chain = "async function chain() { for (;;) await tools.get_ship(1) }; chain(); await tools.get_ship(2); 0";
    assert_contains(&notice(session.run("javascript", chain)), "ended with 1 of its ");
    let whole = session.run("javascript", "for (const imo of [3, 4, 5]) await tools.get_ship(imo)");
    assert_eq!(whole["_notice"], Value::Null, "{whole}");

    let thread = "import threading, time\nthreading.Thread(target=tools.get_ship, args=[900]).start()\ntime.sleep(1)";
    assert_contains(&notice(session.run("python", thread)), "may have taken effect: 1 × get_ship.");

    let limited = json!({"code": "tools.get_ship(900)", "timeout": 2, "sandboxID": session.sandbox});
    let late = session.mcp.call("run-code", limited);
    assert_fails(&late, "after its limit of 2 s");
    assert_contains(&text(&late), "may have taken effect: 1 × get_ship.");
    assert!(upstream.requests().iter().all(|request| request.method == "GET"));
}

#[test]
fn a_last_promise_is_awaited_with_its_calls_and_its_error() {
    let upstream = Upstream::start(registry);
    let folder = fleet(&upstream);
    let mut session = Session::start(&folder, &[]);
    let code = "async function main(imos) { for (const imo of imos) await tools.scrap_ship(imo); return imos.length }
main([...Array(20).keys()])";
    assert_eq!(session.value("javascript", code), "20");
    assert_eq!(upstream.requests().len(), 20);
    assert_eq!(session.run("javascript", "main([1, 'x'])")["error"]["name"], "ToolError");
}
