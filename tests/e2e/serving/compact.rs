//! `--results compact`, and the notices that every mode gives.

use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::*;
use crate::support::{HttpMcp, Mcp, text};

const COMPACT: [&str; 3] = ["shipyard.yaml", "--results", "compact"];
const READ: &str = "3d-plan";

/// The header of a PNG, which is all that tells its size.
fn png(width: u32) -> Vec<u8> {
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".as_slice(), &width.to_be_bytes(), &[0, 0, 0, 1, 8, 6, 0, 0, 0]].concat()
}

fn many_boats() -> Value {
    (0..3000).map(|number| json!({"name": format!("Tërn \"{number}\""), "masts": 2})).collect()
}

fn files() -> Upstream {
    Upstream::start(|request| match request.path().trim_start_matches("/files/") {
        "notes" => Reply::new("text/plain; charset=iso-8859-1", b"Sk\xe5ne".as_slice()),
        "readme" => Reply::new("application/octet-stream", "# Boats\n"),
        "long" => Reply::new("text/plain", "é".repeat(50_000)),
        "list" => Reply::new("application/octet-stream", many_boats().to_string()),
        "mislabelled" => Reply::new("image/jpeg", png(1)),
        "wide" => Reply::new("image/png", png(9000)),
        "login" => Reply::new("image/png", "<html>Log in</html>"),
        "broken" => Reply::new("image/png", [0xff; 40]),
        "tiff" => Reply::new("image/tiff", b"II*\0\x08\0\0\0\xff\xfe".as_slice()),
        "failure" => Reply::new("text/plain", "x".repeat(360_000)).status(500),
        _ => Reply::new("application/zip", vec![0; 300_000]),
    })
}

/// Every page links to the next.
fn endless_pages() -> Upstream {
    Upstream::start(|request| {
        let page = request.target.split_once("page=").map_or(1, |(_, rest)| rest[..1].parse().unwrap());
        let link = format!("</boats?page={}&limit=1&key=yard-secret-7731>; rel=\"next\"", page + 1);
        Reply::json(json!([{"name": format!("Boat {page}")}])).header("link", &link)
    })
}

fn block(result: &Value, index: usize) -> &str {
    result["content"][index]["text"].as_str().unwrap_or_else(|| panic!("no text at {index}: {result}"))
}

#[test]
fn cut_json_is_json_and_says_how_to_ask_for_less() {
    let upstream = Upstream::json(json!({"total": 3000, "boats": many_boats(), "next": "abc"}));
    let folder = shipyard(&upstream);
    for (size, bytes) in [("1KiB", 1024), ("64KiB", 65_536)] {
        let flags = [&COMPACT[..], &["--result-size", size]].concat();
        let direct = folder.stdio(&flags).call("boats.list", json!({}));
        let mut search = folder.stdio(&[&flags[..], &["--tools", "search"]].concat());
        let through = search.call("call-tool", json!({"name": "boats.list"}));
        for (result, advice) in [(direct, "arguments such as `page`, `limit`"), (through, "pass `select`")] {
            let kept: Value = serde_json::from_str(block(&result, 0)).unwrap();
            assert_eq!(
                [&kept["total"], &kept["next"], &kept["boats"][1]],
                [&json!(3000), &json!("abc"), &many_boats()[1]]
            );
            assert!((bytes * 9 / 10..=bytes).contains(&text(&result).len()), "{}", text(&result).len());
            assert_contains(block(&result, 1), advice);
            assert_eq!(result.get("structuredContent"), None);
        }
    }
}

#[test]
fn the_url_chooses_for_one_client() {
    let upstream = Upstream::json(many_boats());
    let folder = shipyard(&upstream);
    let size = |server: &Server, path: &str| {
        text(&HttpMcp::connect(&server.url(MCP, path), &[]).call("boats.list", json!({}))).len()
    };
    let (full, compact) = (folder.serve(&["shipyard.yaml"], &[MCP]), folder.serve(&COMPACT, &[MCP]));
    let whole = many_boats().to_string().len();
    assert_eq!([size(&full, "/mcp"), size(&compact, "/mcp?results=full")], [whole, whole]);
    assert!(size(&full, "/mcp/shipyard?results=compact") <= 65_536 && size(&compact, "/mcp") <= 65_536);
    assert_problem(client().post(full.url(MCP, "/mcp?results=small")).send().unwrap(), 400, "`compact` or `full`");
}

#[test]
fn an_empty_success_says_so() {
    let created = Reply::new("text/plain", "").status(201).header("location", "/boats/4711?key=yard-secret-7731");
    let upstream = Upstream::start(move |_| created.clone());
    let folder = shipyard(&upstream);
    let said = "The call succeeded (201 Created), and the reply has no content. Location: /boats/4711?key=***";
    assert_eq!(text(&folder.stdio(&COMPACT).call("build", json!({}))), said);
    let mut search = folder.stdio(&[&COMPACT[..], &["--tools", "search"]].concat());
    assert_eq!(text(&search.call("call-tool", json!({"name": "build"}))), said);
    assert_eq!(folder.stdio(&["shipyard.yaml"]).call("build", json!({}))["content"], json!([]));
}

#[test]
fn a_file_is_readable_or_left_out_with_the_cause() {
    let upstream = files();
    let folder = shipyard(&upstream);
    let mut mcp = folder.stdio(&[&COMPACT[..], &["--result-size", "1KiB"]].concat());
    for (file, part) in [
        ("notes", "Skåne"),
        ("readme", "# Boats"),
        ("long", "é…This result was cut: it has 100000 bytes"),
        ("list", r#""masts":2}]This result was cut"#),
        ("login", "<html>Log in</html>"),
        ("wide", "Left out of this result: image/png (9000 by 1 pixels"),
        ("broken", "its bytes are not such an image"),
        ("archive", "application/zip (300000 bytes, more than `--result-size` has room for)"),
        ("failure", "the upstream answered 500"),
    ] {
        let result = mcp.call(READ, json!({"file": file}));
        assert_contains(&text(&result), part);
        assert!(result["content"].as_array().unwrap().iter().all(|block| block["type"] == "text"), "{result}");
        assert!(text(&result).len() <= 1024, "{result}");
    }
    assert_eq!(mcp.call(READ, json!({"file": "mislabelled"}))["content"][0]["data"], BASE64_STANDARD.encode(png(1)));
}

#[test]
fn an_image_block_holds_only_what_models_take() {
    let upstream = files();
    let folder = shipyard(&upstream);
    let mut mcp = folder.stdio(&["shipyard.yaml"]);
    let mut first = |file: &str| mcp.call(READ, json!({"file": file}))["content"][0].take();
    assert_eq!(first("mislabelled")["mimeType"], "image/png");
    assert_contains(first("failure")["text"].as_str().unwrap(), "x… (cut; 360000 bytes in all)");
    for file in ["tiff", "login", "notes"] {
        assert_eq!(first(file)["type"], "resource", "{file}");
    }
}

#[test]
fn one_page_of_several_says_how_to_get_the_next() {
    let upstream = endless_pages();
    let folder = shipyard(&upstream);
    let server = folder.serve(&["shipyard.yaml"], &[MCP]);
    let notice = "this is one page, and there is more; for the next page, call again with `page` set to 2";
    let result = server.mcp(MCP).call("boats.list", json!({"limit": 1}));
    assert_eq!([block(&result, 0), block(&result, 1)], [r#"[{"name":"Boat 1"}]"#, notice]);
    assert_eq!(result["structuredContent"], json!({"result": [{"name": "Boat 1"}], "_notice": notice}));
    let reply: Value = modern(&server, "tools/call", json!({"name": "boats.list"})).send().unwrap().json().unwrap();
    assert_eq!(reply["result"]["structuredContent"], json!([{"name": "Boat 1"}]));
    assert_contains(&text(&server.mcp(MCP).call(READ, json!({"file": "a"}))), "add `paginate` to the file");
    folder.run(&["call", "shipyard.yaml", "boats.list", "limit=1"]).exits(0).says(notice);
}

#[test]
fn a_cut_list_says_so_to_a_client_that_reads_only_the_structure() {
    let upstream = endless_pages();
    let folder = shipyard(&upstream);
    let (full, compact) = (folder.serve(&["shipyard.yaml"], &[MCP]), folder.serve(&COMPACT, &[MCP]));
    let call = |server: &Server, name: &str| {
        modern(server, "tools/call", json!({"name": name})).send().unwrap().json::<Value>().unwrap()["result"].take()
    };
    for result in [call(&full, "boats.all"), full.mcp(MCP).call("names", json!({})), call(&compact, "names")] {
        assert_eq!(result["structuredContent"]["result"], json!([{"name": "Boat 1"}, {"name": "Boat 2"}]));
        assert_contains(result["structuredContent"]["_notice"].as_str().unwrap(), "only the first 2 pages");
    }
    let listed: Value = modern(&compact, "tools/list", json!({})).send().unwrap().json().unwrap();
    assert_eq!(listed["result"]["tools"][6]["outputSchema"]["properties"]["result"]["type"], "array");
    assert_eq!(call(&compact, "boats.all").get("structuredContent"), None);
}

#[test]
fn a_model_hears_of_an_argument_that_did_nothing() {
    let upstream = registry();
    let folder = shipyard(&upstream);
    let mut mcp = folder.stdio(&COMPACT);
    assert_eq!(mcp.call("boats.list", json!({}))["structuredContent"]["result"][0]["name"], "Tern");
    let result = mcp.call("boats.list", json!({"colour": "red"}));
    assert_eq!(block(&result, 1), "`colour` had no effect, since the tool has no such argument");
    assert_eq!(result.get("structuredContent"), None);
}
