//! An audit log that is rotated, full, gone or not read.

use std::fs;
use std::process::Command;

use super::*;
use crate::support::{Mcp, assert_contains, text, wait_until};

#[test]
fn no_line_is_lost_or_torn_by_rotation_under_load() {
    let archive = Archive::new();
    let server = archive.audited(&[]);
    let mut rotations = 0;
    std::thread::scope(|scope| {
        let put = |caller| (0..40).for_each(|_| assert_eq!(rest(&server, caller, "PUT /records/7").status(), 200));
        let callers = ["ada", "bo"].map(|caller| scope.spawn(move || put(caller)));
        wait_until("the callers are done", || {
            let rotated = archive.folder.path(&format!("audit.log.{rotations}"));
            rotations += usize::from(fs::rename(archive.folder.path("audit.log"), rotated).is_ok());
            callers.iter().all(|caller| caller.is_finished())
        });
    });
    rest(&server, "ada", "GET /records/7");
    let read =
        |suffix: String| fs::read_to_string(archive.folder.path(&format!("audit.log{suffix}"))).unwrap_or_default();
    let all = || (0..rotations).map(|number| format!(".{number}")).chain([String::new()]).map(read).collect::<String>();
    wait_until("the last line is written", || read(String::new()).contains("get-record"));
    let lines: Vec<Value> = all().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(summary(&lines, "caller operation").iter().filter(|line| *line == "bo put-record").count(), 40);
    assert!(lines.len() == 81 && rotations > 1, "{} lines, {rotations} rotations", lines.len());

    archive.folder.write("audit.log", "");
    rest(&server, "bo", "GET /records/7");
    assert_eq!(archive.lines(1)[0]["caller"], "bo");
}

#[test]
fn while_the_file_cannot_be_written_no_write_is_sent_and_the_lines_are_kept() {
    let archive = Archive::new();
    fs::create_dir(archive.folder.path("logs")).unwrap();
    let server = archive.serve(&["--audit-log", "logs/audit.log", "--tools", "search"]);
    fs::remove_dir_all(archive.folder.path("logs")).unwrap();

    // The very first is refused, though no line has failed yet.
    assert_eq!(rest(&server, "ada", "PUT /records/7").status(), 503);
    assert_eq!(rest(&server, "ada", "POST /raw/records").status(), 503);
    assert_eq!(rest(&server, "ada", "GET /raw/records").status(), 200);
    let mut bo = mcp(&server, "bo");
    let mut call = |name| text(&bo.call("call-tool", json!({"name": name, "arguments": {"id": "7"}})));
    assert_contains(&call("read"), "Deeds");
    assert_contains(&call("refile"), "the audit log cannot be written, so `archive.file` was not sent");
    assert_eq!(archive.writes(), [""; 0]);
    assert_eq!(server.stderr().matches("so writes are refused: No such file").count(), 1);

    fs::create_dir(archive.folder.path("logs")).unwrap();
    let lines = archive.lines_in("logs/audit.log", 7);
    assert_eq!(
        summary(&lines[..3], "operation outcome writes"),
        ["put-record refused []", "raw refused []", "raw ok []"]
    );
    assert_eq!(rest(&server, "ada", "PUT /records/7").status(), 200);
    server.wait_for_log("the audit log is written again");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_device_refuses_the_first_write_and_fails_the_exit() {
    let archive = Archive::new();
    let mut server = archive.serve(&["--audit-log", "/dev/full"]);
    assert_eq!(rest(&server, "ada", "PUT /records/7").status(), 503);
    assert_eq!(rest(&server, "ada", "GET /records/7").status(), 200);
    assert_eq!(archive.writes(), [""; 0]);
    assert_eq!(server.stop(), Some(1));
    assert_contains(&server.stderr(), "the last lines of the audit log could not be written");
}

#[test]
fn a_line_that_fits_only_in_part_is_written_whole_later() {
    let archive = Archive::new();
    let limited = || {
        let own = archive.folder.command(&[&["serve", "archive.yaml", "--log-level", "error"], &AUDITED[..]].concat());
        let mut shell = Command::new("sh");
        // Stderr is a file too, and has the same limit.
        shell.args(["-c", r#"trap '' XFSZ; ulimit -f 8; exec "$0" "$@""#]).arg(own.get_program()).args(own.get_args());
        shell.envs(own.get_envs().filter_map(|(name, value)| Some((name, value?)))).current_dir(archive.folder.root());
        shell
    };
    let server = Server::start(limited, &[MCP, REST]);
    let mut count = 0;
    while !server.stderr().contains("File too large") {
        assert!(rest(&server, "ada", "GET /records/7").status() == 200 && count < 100);
        count += 1;
    }
    assert_eq!(rest(&server, "bo", "PUT /records/7").status(), 503);
    fs::rename(archive.folder.path("audit.log"), archive.folder.path("old.log")).unwrap();
    wait_until("the rest is written", || {
        fs::read_to_string(archive.folder.path("audit.log")).is_ok_and(|text| text.contains("put-record"))
    });
    let earlier = archive.folder.read("old.log").lines().count();
    archive.lines_in("old.log", earlier);
    archive.lines(count + 1 - earlier);
}

#[test]
fn a_log_that_cannot_be_opened_stops_the_start() {
    let Archive { folder, .. } = Archive::new();
    let serve = |flags: &[&str]| folder.run(&[&["serve", "archive.yaml", "--stdio"], flags].concat());
    serve(&["--audit-log", "no/such/audit.log"]).exits(1).says("cannot open the audit log no/such/audit.log");
    serve(&["--audit-log", "/dev/stdout"]).exits(2).says("cannot go to `/dev/stdout` here");
    serve(&["--audit-arguments"]).exits(2).says("--audit-log");
}
