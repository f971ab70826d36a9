//! Compact results of real runs, in the local sandbox.

use super::*;
use crate::support::{Mcp, text};

#[test]
fn a_run_shows_a_model_each_thing_once() {
    let flags = ["builtin:code-interpreter-execute", "--sandbox", "local", "--results", "compact"];
    let mut mcp = Folder::with(&[]).stdio(&flags);
    let first = mcp.call("e2b-run-code", json!({"code": "import matplotlib.pyplot as plt, pandas as pd"}));
    let mut run = |code: &str| {
        let result =
            mcp.call("e2b-run-code", json!({"code": code, "sandboxID": first["structuredContent"]["sandboxID"]}));
        assert!(text(&result).len() < 2000, "{result}");
        (serde_json::from_str::<Value>(&text(&result)).unwrap(), result)
    };

    let (fitted, _) =
        run("from sklearn.linear_model import LinearRegression\nLinearRegression().fit([[0], [1]], [0, 1])");
    assert_eq!(fitted["results"], json!([{"text": "LinearRegression()", "is_main_result": true}]));
    let (forms, _) = run("from IPython.display import HTML\ndisplay(HTML('<style>b {}</style><b>7</b>'))\n{'a': [1]}");
    let expected = json!([{"html": "<b>7</b>", "is_main_result": false}, {"json": {"a": [1]}, "is_main_result": true}]);
    assert_eq!(forms["results"], expected);

    let (plot, blocks) = run("figure, axes = plt.subplots()\naxes.plot(range(1000))\nfigure");
    assert_eq!(plot["results"], json!([{"png": "[attachment 1]", "is_main_result": true}]));
    assert_eq!((blocks["content"].as_array().unwrap().len(), blocks.get("structuredContent")), (2, None));
    let (junk, _) = run("display({'image/png': 'aGVsbG8='}, raw=True)");
    assert_eq!(junk["results"][0]["omitted"], json!(["png"]));

    let (bar, _) =
        run("print('start')\nfor n in range(501): print(f'\\r{n} ' + '#' * 200, end='', flush=True)\nprint('!')");
    assert_eq!(bar["logs"]["stdout"], json!([format!("start\n500 {}!\n", "#".repeat(200))]));

    let traceback = |result: Value| result["error"]["traceback"].as_str().unwrap().to_owned();
    let missing = traceback(run("def column(frame):\n    return frame['draught']\ncolumn(pd.DataFrame())").0);
    assert_contains(&missing, "----> 2     return frame['draught']\n[2 library frames left out]\nKeyError: 'draught'");
    assert!(!missing.contains("site-packages"), "{missing}");
    assert_contains(&traceback(run("def forever(): forever()\nforever()").0), "repeated frames left out]");
}
