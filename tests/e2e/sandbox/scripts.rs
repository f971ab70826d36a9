//! Code that was written as a script, and that a notebook's kernel would treat otherwise.

use crate::sandbox_service::Service;
use crate::support::assert_contains;

#[test]
fn python_scripts_run_as_they_are() {
    let service = Service::ready(&[]);
    let sandbox = service.create();
    let waits = "import asyncio\nasync def main():\n    await asyncio.gather(asyncio.sleep(0.01))\n    print('done')\n";
    for (code, printed) in [
        (format!("{waits}asyncio.run(main())"), "done\n"),
        (format!("{waits}asyncio.get_event_loop().run_until_complete(main())"), "done\n"),
        (format!("{waits}asyncio.new_event_loop().run_until_complete(main())"), "done\n"),
        (format!("{waits}await main()"), "done\n"),
        ("import argparse; print(argparse.ArgumentParser().parse_args())".into(), "Namespace()\n"),
        ("import pathlib; print(pathlib.Path(__file__).parent)".into(), "/home/user\n"),
        ("import sys; print(1); sys.exit(0); print(2)".into(), "1\n"),
        ("import sys\nprint(1)\nsys.exit()\nprint(2)".into(), "1\n"),
        ("import sys; sys.stdout.reconfigure(encoding='utf-8'); sys.stdout.buffer.write('é'.encode())".into(), "é"),
        ("try: input()\nexcept EOFError: print('none')".into(), "none\n"),
        ("import io, sys; sys.stdin = io.StringIO('7\\n'); print(input('n? '))".into(), "n? 7\n"),
        (
            "import multiprocessing as m\ndef f(x): return 2 * x\nwith m.Pool(2) as p: print(p.map(f, [1]))".into(),
            "[2]\n",
        ),
    ] {
        let outcome = sandbox.run("python", &code);
        assert_eq!([&outcome.stdout, &outcome.stderr, &outcome.error], [printed, "", ""], "{code}");
    }
    let test =
        "import unittest\nclass T(unittest.TestCase):\n    def test(self): self.assertTrue(GOOD)\nunittest.main()";
    assert_eq!(sandbox.run("python", &format!("GOOD = True\n{test}")).error, "");
    assert_contains(&sandbox.run("python", &format!("GOOD = False\n{test}")).error, "SystemExit");
}

#[test]
fn a_cell_that_ends_the_kernel_is_told_and_the_next_runs() {
    let service = Service::ready(&[]);
    let sandbox = service.create();
    assert_contains(&sandbox.run("python", "kept = 1; exit()").error, "its state is gone");
    assert_eq!(sandbox.printed("python", "print('kept' in globals())"), "False\n");
}

#[test]
fn a_last_value_that_is_a_promise_is_awaited() {
    let service = Service::ready(&[]);
    let sandbox = service.create();
    let main =
        "async function main(f) { await new Promise((go) => setTimeout(go, 300)); console.log('late'); return f() }";
    let outcome = sandbox.run("js", &format!("{main}; if (require.main === module) main(() => 6 * 7)"));
    assert_eq!([outcome.stdout, outcome.result, outcome.error], ["late\n", "42", ""]);
    let outcome = sandbox.run("ts", &format!("{main}; main(() => {{ throw new RangeError('too far') }})"));
    assert_eq!(outcome.stdout, "late\n");
    assert_contains(&outcome.error, "RangeError: too far");
    assert_eq!(sandbox.printed("js", "module.exports = { main }; console.log(__dirname)"), "/home/user\n");
}

#[test]
fn the_libraries_that_models_reach_for_are_there() {
    let code = "import bs4, openpyxl, requests, scipy.stats, seaborn, sklearn.linear_model, sympy, tabulate, pandas\n\
                pandas.DataFrame({'a': [1]}).to_excel('t.xlsx'); print(pandas.read_excel('t.xlsx').a.sum())";
    assert_eq!(Service::ready(&[]).create().printed("python", code), "1\n");
}

#[test]
fn a_printed_line_is_one_fragment_whatever_was_printed_before() {
    let service = Service::ready(&[]);
    let sandbox = service.create();
    // The first line's timer comes due while the second is half written. The second's own is far off.
    sandbox.printed("python", "import sys, time; sys.stdout.flush_interval = 1; print('first')");
    let code = "sys.stdout.flush_interval = 600; print('second', end=''); time.sleep(1.5); print()";
    let reply = sandbox.execute(serde_json::json!({"code": code})).text().unwrap();
    assert_contains(&reply, r#""second\n""#);
}
