//! Files, commands, contexts and git, in the local sandbox.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{COMMAND, EXECUTE, RUN, Tools, WORKSPACE, printed};
use crate::support::{Folder, Mcp, assert_contains, client};

#[test]
fn a_large_table_goes_in_and_its_chart_comes_out() {
    let rows = "north,1,some padding text\r\nsouth,2,some padding text\r\n".repeat(400_000);
    let folder = Folder::with(&[("shared/sales.csv", &format!("\u{feff}region,amount,note\r\n{rows}"))]);
    let mut mcp = folder.stdio(&[EXECUTE, WORKSPACE, "--files=shared"]);
    let uploaded = mcp.ok("e2b-upload-file", json!({"localPath": "sales.csv"}));
    assert!(uploaded["size"].as_u64().unwrap() > 20 << 20);
    assert_eq!(uploaded["path"], "/home/user/sales.csv");

    let id = &uploaded["sandboxID"];
    let code = "import pandas as pd\nsums = pd.read_csv('sales.csv').groupby('region').amount.sum()\n\
                sums.plot.bar().figure.savefig('sums.png')\nprint(sums.to_dict())";
    let result = mcp.ok(RUN, json!({"code": code, "sandboxID": id}));
    assert_eq!(printed(&result, "stdout"), "{'north': 400000, 'south': 800000}\n");

    let image = mcp.call("e2b-read-file", json!({"sandboxID": id, "path": "sums.png"}))["content"][1].take();
    assert_eq!([&image["type"], &image["mimeType"]], ["image", "image/png"]);
    mcp.ok("e2b-download-file", json!({"sandboxID": id, "path": "sums.png", "localPath": "out/"}));
    let png = fs::read(folder.path("shared/out/sums.png")).unwrap();
    assert!(png.starts_with(b"\x89PNG"));
    assert_eq!(BASE64_STANDARD.encode(png), image["data"]);
}

#[test]
fn transfers_stay_in_the_shared_folder_and_lose_nothing() {
    let folder = Folder::with(&[("shared/notes.txt", "mine"), ("private/diary.txt", "private")]);
    std::os::unix::fs::symlink("../private", folder.path("shared/link")).unwrap();
    let mut mcp = folder.stdio(&[WORKSPACE, "--files=shared"]);
    let id = mcp.ok("e2b-write-file", json!({"path": "notes.txt", "content": "theirs"}))["sandboxID"].take();
    let download = |to: &str| json!({"sandboxID": id, "path": "notes.txt", "localPath": to, "overwrite": true});
    for path in ["../private/diary.txt", "link/diary.txt", folder.path("private/diary.txt").to_str().unwrap()] {
        mcp.fails("e2b-upload-file", json!({"localPath": path}), "outside the folder");
        mcp.fails("e2b-download-file", download(path), "outside the folder");
    }
    mcp.fails("e2b-download-file", download("link/new/file"), "outside the folder");
    mcp.fails("e2b-upload-file", json!({"localPath": "note.txt"}), "notes.txt");
    mcp.fails("e2b-download-file", json!({"sandboxID": id, "path": "notes.txt"}), "overwrite");
    mcp.fails(
        "e2b-download-file",
        json!({"sandboxID": id, "path": "absent", "localPath": "notes.txt", "overwrite": true}),
        "404",
    );
    assert_eq!(fs::read_dir(folder.path("private")).unwrap().count(), 1);
    assert_eq!([folder.read("private/diary.txt"), folder.read("shared/notes.txt")], ["private", "mine"]);
    mcp.ok("e2b-download-file", download(folder.path("shared/notes.txt").to_str().unwrap()));
    assert_eq!(folder.read("shared/notes.txt"), "theirs");

    folder.run(&["call", WORKSPACE, "e2b-upload-file", "localPath=notes.txt"]).exits(1).says("--files DIR");
    folder.run(&["serve", WORKSPACE, "--files=absent"]).exits(2).says("--files cannot use absent");
}

#[test]
fn files_keep_their_bytes_and_their_names() {
    let mut mcp = Folder::with(&[]).stdio(&[WORKSPACE]);
    let (path, bytes) = ("a b/c&d=é#\"%20+.bin", BASE64_STANDARD.encode((0..=255).collect::<Vec<u8>>()));
    let id =
        mcp.ok("e2b-write-file", json!({"path": path, "content": bytes, "encoding": "base64"}))["sandboxID"].take();
    assert_eq!(mcp.ok("e2b-read-file", json!({"sandboxID": id, "path": path, "encoding": "base64"}))["content"], bytes);
    let listed = mcp.ok("e2b-list-files", json!({"sandboxID": id, "path": "a b"}));
    assert_eq!(
        [&listed["entries"][0]["path"], &listed["entries"][0]["size"]],
        [&json!(format!("/home/user/{path}")), &json!(256)]
    );
    mcp.ok("e2b-remove-file", json!({"sandboxID": id, "path": "a b"}));
    mcp.fails("e2b-read-file", json!({"sandboxID": id, "path": path}), "404");

    // Empty, then `hé` with a byte order mark, in UTF-8 and in UTF-16.
    for (content, text) in [("", ""), ("77u/aMOp", "hé"), ("//5oAOkA", "hé")] {
        mcp.ok("e2b-write-file", json!({"sandboxID": id, "path": "t", "content": content, "encoding": "base64"}));
        assert_eq!(mcp.ok("e2b-read-file", json!({"sandboxID": id, "path": "t"}))["content"], text);
    }
    mcp.fails("e2b-write-file", json!({"path": "t", "content": "?", "encoding": "base64"}), "not base64");
}

#[test]
fn a_file_is_readable_or_refused_and_never_too_much() {
    let mut mcp = Folder::with(&[]).stdio(&[WORKSPACE]);
    let make = r"printf 'caf\xe9;\x80 5\r\n' > sheet.csv; head -c 9M /dev/urandom > model.bin; printf '\0\1' > small.bin
                 (printf '\x89PNG'; cat model.bin) > photo.png; cp model.bin report.pdf; mkdir folder";
    let id = mcp.ok(COMMAND, json!({"command": make}))["sandboxID"].take();
    let read = |path: &str| json!({"sandboxID": id, "path": path});
    assert_eq!(mcp.ok("e2b-read-file", read("sheet.csv"))["content"], "café;€ 5\r\n");
    assert_eq!(mcp.ok("e2b-read-file", read("small.bin"))["content"], "[attachment 1]");
    for path in ["model.bin", "photo.png", "report.pdf"] {
        mcp.fails("e2b-read-file", read(path), "too much to return. Open it with code, or download it");
    }
    mcp.fails("e2b-read-file", read("folder"), "is a directory");
}

#[test]
fn commands_report_their_end_and_are_killed_when_late() {
    let mut mcp = Folder::with(&[]).stdio(&[WORKSPACE]);
    let command = json!({"command": "echo \"$A\" $PWD; echo no >&2; exit 3", "cwd": "/tmp", "envs": {"A": "it's"}});
    let result = mcp.fails(COMMAND, command, r#""exitCode":3,"stdout":"it's /tmp\n","stderr":"no\n""#);
    let id = &result["sandboxID"];
    mcp.fails(
        COMMAND,
        json!({"command": "echo $$ > pid; exec sleep 600", "sandboxID": id, "timeout": 2}),
        "limit of 2 s",
    );
    mcp.ok(COMMAND, json!({"command": "while kill -0 $(cat pid); do sleep 0.05; done", "sandboxID": id}));
    let flood = mcp.ok(COMMAND, json!({"command": "seq 200000", "sandboxID": id}));
    assert!(flood.to_string().len() <= 65_536 && flood["stdout"].as_str().unwrap().ends_with("\n200000\n"));
}

#[test]
fn contexts_have_their_own_variables() {
    let mut mcp = Folder::with(&[]).stdio(&["builtin:extras/contexts"]);
    let mut ids = mcp.ok("e2b-create-context", json!({"language": "sh", "cwd": "/tmp"}));
    ids.as_object_mut().unwrap().retain(|name, _| name.ends_with("ID"));
    let cell = |code: &str| json!({"sandboxID": ids["sandboxID"], "contextID": ids["contextID"], "code": code});
    mcp.ok("e2b-run-in-context", cell("x=7"));
    assert_eq!(printed(&mcp.ok("e2b-run-in-context", cell("echo $x$PWD")), "stdout").trim(), "7/tmp");
    let listed = mcp.ok("e2b-list-contexts", json!({"sandboxID": ids["sandboxID"]}));
    assert_contains(
        &listed.to_string(),
        &json!({"contextID": ids["contextID"], "language": "bash", "cwd": "/tmp"}).to_string(),
    );
    mcp.ok("e2b-restart-context", ids.clone());
    assert_eq!(printed(&mcp.ok("e2b-run-in-context", cell("echo x$x")), "stdout").trim(), "x");
    mcp.ok("e2b-remove-context", ids.clone());
    mcp.fails("e2b-run-in-context", cell("true"), "not found");
}

#[test]
fn git_takes_a_callers_words_as_words() {
    let mut mcp = Folder::with(&[]).stdio(&[WORKSPACE, "builtin:extras/git"]);
    let id = mcp.ok(COMMAND, json!({"command": "git init -q -b trunk 'my repo' && touch 'my repo/é x'"}))["sandboxID"]
        .take();
    let status = mcp.ok("e2b-git-status", json!({"sandboxID": id, "path": "my repo"}));
    assert_eq!(
        status,
        json!({"sandboxID": id, "branch": "trunk", "clean": false, "changes": [{"path": "é x", "status": "??"}]})
    );
    let message = "--amend it's \"$HOME\" `id`";
    let commit =
        mcp.ok("e2b-git-commit", json!({"sandboxID": id, "path": "my repo", "message": message, "authorName": "A B"}));
    mcp.ok(
        "e2b-git-clone",
        json!({"sandboxID": id, "url": "file:///home/user/my repo", "path": "-copy", "branch": "trunk", "depth": 1}),
    );
    let log = mcp.ok(COMMAND, json!({"sandboxID": id, "command": "git -C ./-copy log --format='%H %an %s'"}));
    assert_eq!(log["stdout"], format!("{} A B {message}\n", commit["commit"].as_str().unwrap()));
    assert_eq!(mcp.ok("e2b-git-status", json!({"sandboxID": id, "path": "-copy"}))["clean"], true);
    mcp.ok(COMMAND, json!({"sandboxID": id, "command": "git -C 'my repo' bundle create ../repo.bundle --all"}));
    assert_eq!(mcp.ok("e2b-git-clone", json!({"sandboxID": id, "url": "repo.bundle"}))["path"], "repo");
    assert_eq!(mcp.ok("e2b-git-status", json!({"sandboxID": id, "path": "repo"}))["branch"], "trunk");
    mcp.fails("e2b-git-status", json!({"sandboxID": id, "path": "/tmp"}), "not a git repository");
}

#[test]
fn ten_sandboxes_at_once_keep_their_own_state_and_files() {
    let server = Folder::with(&[]).serve(&[EXECUTE], &[9090, 8080, 8081]);
    let post = |body: Value| -> Value {
        let request = client().post(server.url(8080, "/v1/execute")).timeout(crate::support::PATIENCE * 5);
        request.json(&body).send().unwrap().json().unwrap()
    };
    let begin = |n| post(json!({"code": format!("n = {n}; open('n', 'a').write(str(n))"), "timeout": 240}));
    let firsts = std::thread::scope(|scope| {
        std::array::from_fn::<_, 10, _>(|n| scope.spawn(move || begin(n))).map(|call| call.join().unwrap())
    });
    for (n, first) in firsts.iter().enumerate() {
        let result = post(json!({"code": "print(n, open('n').read())", "sandboxID": first["sandboxID"]}));
        assert_eq!(printed(&result, "stdout"), format!("{n} {n}\n"));
    }
}
