//! Uploading and downloading whole folders.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::stand_in::{StandIn, frames, refusal};
use super::{COMMAND, Tools, WORKSPACE};
use crate::support::{Folder, Reply};

const UPLOAD: &str = "e2b-upload-file";
const DOWNLOAD: &str = "e2b-download-file";

#[test]
fn a_project_goes_in_and_comes_back() {
    let deep = format!("{}/é \"$x\".txt", "long name ".repeat(14));
    let folder = Folder::with(&[
        ("shared/app/run.sh", "#!/bin/sh\necho ran"),
        (&format!("shared/app/{deep}"), "deep"),
        ("shared/app/--help", ""),
        ("shared/app/web/node_modules/big.js", "left out"),
        ("private/diary.txt", "private"),
    ]);
    fs::set_permissions(folder.path("shared/app/run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    symlink("run.sh", folder.path("shared/app/start")).unwrap();
    symlink("../../private", folder.path("shared/app/up")).unwrap();
    symlink(folder.path("private/diary.txt"), folder.path("shared/app/diary")).unwrap();
    let mut mcp = folder.stdio(&[WORKSPACE, "--files=shared"]);
    let sent = mcp.ok(UPLOAD, json!({"localPath": "app/", "exclude": ["node_modules"]}));
    assert_eq!([&sent["path"], &sent["files"], &sent["size"]], [&json!("/home/user/app"), &json!(3), &json!(22)]);
    assert_eq!(sent["skipped"]["first"], json!(["diary"]));

    let id = &sent["sandboxID"];
    let work =
        "./start; grep -Rs private . ; ls -A web; ls -A | grep naftiko; ln run.sh twin; mkfifo pipe; touch .env a.pyc";
    assert_eq!(mcp.ok(COMMAND, json!({"sandboxID": id, "cwd": "app", "command": work}))["stdout"], "ran\n");
    let got =
        mcp.ok(DOWNLOAD, json!({"sandboxID": id, "path": "~/app", "localPath": "out/", "exclude": ["*.pyc", ".*"]}));
    assert_eq!([&got["localPath"], &got["files"], &got["skipped"]["count"]], [&json!("out/app"), &json!(4), &json!(3)]);
    assert_eq!(folder.read(&format!("shared/out/app/{deep}")), "deep");
    let mode = |name| fs::metadata(folder.path("shared/out/app").join(name)).unwrap().permissions().mode();
    assert_eq!([mode("twin") & 0o100, mode("--help") & 0o100], [0o100, 0]);
    assert!(folder.path("shared/out/app/web").is_dir() && !folder.path("shared/out/app/up").is_symlink());

    let all = mcp.ok(UPLOAD, json!({"localPath": ".", "sandboxID": id}));
    assert_eq!(all["path"], "/home/user");
    mcp.fails(UPLOAD, json!({"localPath": "app", "exclude": ["web/x"]}), "Give names such as");
}

#[test]
fn a_download_that_is_refused_writes_nothing() {
    let folder =
        Folder::with(&[("shared/site/z.txt", "mine"), ("shared/file/docs", "mine"), ("private/diary.txt", "")]);
    fs::create_dir(folder.path("shared/linked")).unwrap();
    symlink("../../private", folder.path("shared/linked/docs")).unwrap();
    let mut mcp = folder.stdio(&[WORKSPACE, "--files=shared"]);
    let make =
        "mkdir -p site/docs empty many; echo theirs | tee site/{a,z,docs/b}.txt; cd many; seq 50001 | xargs touch";
    let id = mcp.ok(COMMAND, json!({"command": make}))["sandboxID"].take();
    let to = |place: &str, overwrite: bool| json!({"sandboxID": id, "path": "site", "localPath": place, "overwrite": overwrite});
    mcp.fails(DOWNLOAD, to("site", false), "z.txt\", which exists");
    mcp.fails(DOWNLOAD, to("linked", true), "outside the folder");
    mcp.fails(DOWNLOAD, to("../private", true), "outside the folder");
    mcp.fails(DOWNLOAD, to("file", true), "needs a folder where there is a file");
    mcp.fails(DOWNLOAD, json!({"sandboxID": id, "path": "many"}), "Leave some out with `exclude`");
    for (place, entries) in
        [("shared", 3), ("shared/site", 1), ("shared/linked", 1), ("shared/file", 1), ("private", 1)]
    {
        assert_eq!(fs::read_dir(folder.path(place)).unwrap().count(), entries, "{place}");
    }
    mcp.ok(DOWNLOAD, to("site", true));
    assert_eq!(folder.read("shared/site/z.txt"), "theirs\n");
    assert_eq!(mcp.ok(DOWNLOAD, json!({"sandboxID": id, "path": "empty"}))["files"], 0);
    assert!(folder.path("shared/empty").is_dir());
}

/// One entry of a tar archive, with any name and a size that need not be true.
fn entry(name: &str, size: usize, content: &str) -> Vec<u8> {
    let mut header = [0; 512];
    let fields =
        [(0, name.to_owned()), (100, "0000644".into()), (124, format!("{size:011o}")), (148, "        0".into())];
    fields.iter().for_each(|(at, text)| header[*at..][..text.len()].copy_from_slice(text.as_bytes()));
    let sum: u32 = header.iter().map(|byte| u32::from(*byte)).sum();
    header[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    [&header[..], format!("{content:\0<512}").as_bytes()].concat()
}

#[test]
fn an_archive_that_leaves_its_folder_or_is_cut_short_is_refused() {
    for last in [entry("../notes.txt", 2, "hi"), entry("/notes.txt", 2, "hi"), entry("big", 9000, "hi")] {
        let archive = BASE64_STANDARD.encode([entry("fine.txt", 2, "hi"), last].concat());
        let e2b = StandIn::with(move |request| match request.path() {
            "/files" => Some(refusal(400, "path is a directory")),
            "/filesystem.Filesystem/ListDir" => Some(Reply::json(json!({}))),
            "/process.Process/Start" => Some(frames(&[json!({"data": {"stdout": archive}}), json!({"end": {}})])),
            _ => None,
        });
        let folder = e2b.folder();
        folder.write("shared/notes.txt", "mine");
        let arguments = json!({"sandboxID": "theirs", "path": "site", "overwrite": true});
        folder.stdio(&[WORKSPACE, "--files=shared"]).fails(DOWNLOAD, arguments, "damaged archive");
        assert_eq!((folder.read("shared/notes.txt"), folder.path("shared/site").exists()), ("mine".into(), false));
    }
}
