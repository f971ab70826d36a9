use super::*;

fn fleet(count: usize) -> (Upstream, Folder) {
    let json = json!({"items": ships(count)}).to_string();
    let csv: String = (0..3 * count).map(|n| format!("{n},ship {n},NO,{}\n", n % 9000)).collect();
    let upstream = Upstream::start(move |request| match request.path() {
        "/csv" => Reply::new("text/csv", format!("id,name,flag,tons\n{csv}")),
        _ => Reply::new("application/json", json.clone()),
    });
    let members =
        |kind| json!({"id": {"type": kind, "mapping": "$.id"}, "name": {"type": "string", "mapping": "$.name"}});
    let list =
        |members| json!([{"type": "array", "mapping": "$.items", "items": {"type": "object", "properties": members}}]);
    let steps = json!([{"type": "call", "name": "a", "call": "up.json"}]);
    let tools = json!({
        "whole": {"call": "up.json"},
        "ids": mapped("json", "$.items[*].id"),
        "csv": mapped("csv", "$[*].id"),
        "named": {"call": "up.json", "outputParameters": list(members("string"))},
        "misfit": {"call": "up.json", "outputParameters": list(members("boolean"))},
        "stepped": {"steps": steps, "mappings": [{"targetName": "last", "value": "$.a.items[-1].id"}]},
    });
    let folder = depot(&upstream.url, json!({"json": {}, "csv": {}}), tools);
    (upstream, folder)
}

/// A tree would take twenty times.
#[test]
fn a_large_reply_fits_in_a_few_times_its_bytes() {
    let (_upstream, folder) = fleet(6000);
    let server = open(&folder, &["--max-memory", "2.5MB"]);
    let mut mcp = server.mcp(MCP);
    let mut result = |tool| {
        let mut result = mcp.call(tool, json!({}));
        assert_eq!(result["isError"], false, "{}", text(&result));
        result["structuredContent"].take()
    };
    assert_eq!(result("whole"), json!({"items": ships(6000)}));
    assert_eq!(result("ids")["result"], (0..6000).collect::<Value>());
    assert_eq!(result("csv")["result"], (0..18_000).map(|id| id.to_string()).collect::<Value>());
    assert_eq!(result("named")["result"][5999], json!({"id": "5999", "name": "ship 5999"}));
    assert_eq!(result("stepped"), json!({"last": 5999}));
    assert_contains(&text(&mcp.call("misfit", json!({}))), "`[0].id` in the result must be of type boolean");
    assert_all_given_back(&server);
}

/// The budget is only as good as its count, so this goes by what the system sees.
#[cfg(target_os = "linux")]
#[test]
fn a_large_reply_takes_no_more_of_the_system_than_eight_times_its_bytes() {
    const COUNT: usize = 50_000;
    let (_upstream, folder) = fleet(COUNT);
    for tool in ["whole", "ids", "csv"] {
        let server = open(&folder, &[]);
        let kilobytes = |measure: &str| -> usize {
            let status = std::fs::read_to_string(format!("/proc/{}/status", server.child.id())).unwrap();
            let line = status.lines().find_map(|line| line.strip_prefix(measure)).unwrap();
            line.trim_end_matches("kB").trim().parse().unwrap()
        };
        // The program's own pages come in as it runs.
        let peak = || kilobytes("VmHWM:").saturating_sub(kilobytes("RssFile:"));
        let (mut mcp, before) = (server.mcp(MCP), peak());
        assert_contains(&text(&mcp.call(tool, json!({}))), &(COUNT - 1).to_string());
        assert!((peak() - before) * 1024 < 8 * 75 * COUNT, "{tool}: {before} kB, then {} kB", peak());
    }
}

#[test]
fn both_copies_of_a_result_are_right_on_every_way_out() {
    let awkward =
        r#"{"quote":"a \"b\" \\ \n é 🦀","cut":"\ud83d","pair":"\ud83e\udd80","big":12345678901234567890123}"#;
    let mended: Value = serde_json::from_str(&awkward.replace(r"\ud83d", r"\ufffd")).unwrap();
    let bodies = move |name: &str| match name {
        "object" => awkward.to_owned(),
        "list" => format!("[{awkward}]"),
        "long" => format!("[{}]", [awkward; 2000].join(",")),
        "empty" => "{}".to_owned(),
        _ => r#"{"_notice":"theirs"}"#.to_owned(),
    };
    let upstream = Upstream::start(move |request| {
        let reply = Reply::new("application/json", bodies(&request.path()[1..]));
        if ["/long", "/noted"].contains(&request.path()) { reply.header("link", "<?p=2>; rel=next") } else { reply }
    });
    let names = ["object", "list", "long", "empty", "noted"];
    let tools = names.iter().map(|name| (*name, json!({"call": format!("up.{name}")}))).collect();
    let folder = depot(&upstream.url, names.iter().map(|name| (*name, json!({}))).collect(), tools);
    let server = open(&folder, &[]);
    let (mut http, mut stdio) = (server.mcp(MCP), folder.stdio(&["depot.json"]));
    for name in names {
        let with_progress = json!({"name": name, "_meta": {"progressToken": 1}});
        for result in
            [http.call(name, json!({})), http.request("tools/call", with_progress), stdio.call(name, json!({}))]
        {
            let notice = result["content"][1]["text"].as_str().unwrap_or_default();
            let expected = match name {
                "object" => mended.clone(),
                "list" => json!({"result": [mended]}),
                "long" => json!({"result": vec![&mended; 2000], "_notice": notice}),
                "empty" => json!({}),
                _ => json!({"_notice": format!("theirs\n{notice}")}),
            };
            assert_eq!(result["structuredContent"], expected, "{name}");
            assert_eq!(result["content"][0]["text"], bodies(name), "{name}");
        }
    }
    let latest: Value = modern(&server, "tools/call", json!({"name": "list"})).send().unwrap().json().unwrap();
    assert_eq!(latest["result"]["structuredContent"], json!([mended]));
}

#[test]
fn a_large_result_is_cut_and_narrowed_with_no_tree() {
    let (_upstream, folder) = fleet(6000);
    let server = open(&folder, &["--max-memory", "2.5MB", "--results", "compact", "--result-size", "2KB"]);
    let result = server.mcp(MCP).call("whole", json!({}));
    let shown: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
    let count = shown["items"].as_array().unwrap().len();
    assert!(count > 15 && shown["items"] == ships(count), "{shown}");
    assert_contains(&text(&result), "{items: [6000 × {id, name, flag, tons, up, tags}]}");

    let server = open(&folder, &["--max-memory", "2.5MB", "--tools", "search"]);
    let select = |path: &str| text(&server.mcp(MCP).call("call-tool", json!({"name": "whole", "select": path})));
    assert_eq!(select("$.items[?(@.id > 5997)].name"), r#"["ship 5998","ship 5999"]"#);
    assert_contains(&select("$.none[*]"), "`select` found nothing. The result is {items: [6000 × {id, name,");
}

#[test]
fn pages_count_against_the_budget_together() {
    let upstream = Upstream::start(|request| {
        let page: usize = request.target.rsplit('=').next().unwrap().parse().unwrap();
        Reply::json(json!({"page": page, "items": ships(if page <= 3 { 1000 } else { 0 })}))
    });
    let operations = json!({"pages": {"paginate": {"type": "page", "items": "$.items", "parameter": "page"}}});
    let folder = depot(
        &upstream.url,
        operations,
        json!({"count": {"call": "up.pages",
        "outputParameters": [{"type": "number", "mapping": "$.items.length()"}]}}),
    );
    let server = open(&folder, &[]);
    assert_eq!(post(&server, "count").text().unwrap(), "3000");
    assert_all_given_back(&server);
    assert_problem(post(&open(&folder, &["--max-memory", "3MB"]), "count"), 507, "--max-memory");
}
