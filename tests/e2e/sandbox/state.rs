//! `--sandbox-state`: files that outlive the service.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use reqwest::Method;
use serde_json::{Value, json};

use super::snapshots::{CHECK, FOUND, MAKE};
use crate::sandbox_service::{Service, install_kernels};
use crate::support::{Folder, Run, assert_contains, wait_until};

const SERVE: [&str; 4] = ["sandbox", "serve", "--sandbox-state", "state"];

fn start(folder: &Folder) -> Service {
    install_kernels();
    Service::start(folder.command(&SERVE))
}

fn names(folder: &Folder, path: &str) -> Vec<String> {
    let entries = fs::read_dir(folder.path(path)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn files_settings_and_snapshots_outlive_a_restart() {
    let folder = Folder::with(&[]);
    let mut service = start(&folder);
    let sandbox = service.create_with(json!({"envVars": {"A": "b"}}));
    let id = sandbox.member("sandboxID").to_owned();
    sandbox.shell(MAKE);
    service.post(&format!("/sandboxes/{id}/snapshots"), json!({"name": "early"}));
    let context = sandbox.request(Method::POST, 49999, "/contexts").json(&json!({"cwd": "/srv"})).send().unwrap();
    let context = context.json::<Value>().unwrap()["id"].take();
    // Writing through a map changes no time stamp.
    let mapped = "import mmap; f = open('/tmp/m', 'w+b'); f.truncate(2); m = mmap.mmap(f.fileno(), 2); m[:] = b'ok'";
    assert_eq!(sandbox.run_as(json!({"context_id": context, "code": mapped})).error, "");
    let killed = format!("/sandboxes/{}", service.create().member("sandboxID"));
    service.api(Method::DELETE, &killed).send().unwrap();
    assert_eq!(service.process.stop(), Some(0));
    assert_eq!(names(&folder, "state/sandboxes"), [id.as_str()]);
    assert_eq!(fs::metadata(folder.path("state/sandboxes")).unwrap().permissions().mode() & 0o077, 0);

    let service = start(&folder);
    let sandbox = service.connect(&id);
    let first = sandbox.run("python", "import os; print(os.environ['A'], open('/tmp/m').read())");
    assert_eq!(first.stdout, "b ok\n");
    assert_contains(&first.stderr, "variables and processes are not saved");
    assert_eq!(sandbox.run("python", "1").stderr, "");
    assert_eq!(sandbox.shell(CHECK), FOUND);
    let in_context = sandbox.run_as(json!({"context_id": context, "code": "import os; os.getcwd()"}));
    assert_eq!(in_context.result, "/srv");
    assert_contains(&in_context.stderr, "its state is gone");
    assert_eq!(service.create_with(json!({"templateID": "early"})).shell(CHECK), FOUND);
}

#[test]
fn a_kill_during_a_save_loses_nothing_that_was_saved() {
    let folder = Folder::with(&[]);
    let mut service = start(&folder);
    let sandbox = service.create();
    let id = sandbox.member("sandboxID").to_owned();
    let place = format!("state/sandboxes/{id}");
    let holds = |word: &[u8]| {
        fs::read(folder.path(&format!("{place}/files.tar")))
            .is_ok_and(|tar| tar.windows(word.len()).any(|it| it == word))
    };
    sandbox.shell("echo first-words > notes");
    wait_until("it is saved unasked", || holds(b"first-words"));

    sandbox.shell("head -c 200M /dev/zero > large; setsid sh -c 'while sleep 0.1; do date >> log; done' &>/dev/null &");
    let is_saving = || names(&folder, &place).iter().any(|name| name.starts_with(".unfinished"));
    wait_until("it is stopped in the middle of a save", || {
        is_saving() && {
            service.process.signal("STOP");
            is_saving() || {
                service.process.signal("CONT");
                false
            }
        }
    });
    service.process.signal("KILL");
    service.process.wait();

    let service = start(&folder);
    assert_eq!(service.connect(&id).shell("cat notes"), "first-words\n");
}

#[test]
fn a_sandbox_that_expired_meanwhile_is_gone_unless_it_asked_to_be_paused() {
    let folder = Folder::with(&[]);
    let mut service = start(&folder);
    let ids =
        [false, true].map(|pause| service.create_with(json!({"autoPause": pause})).member("sandboxID").to_owned());
    service.process.stop();
    for id in &ids {
        let path = format!("state/sandboxes/{id}/record.json");
        let mut record: Value = serde_json::from_str(&folder.read(&path)).unwrap();
        record["life"]["ends_at"]["secs_since_epoch"] = 1.into();
        folder.write(&path, record.to_string());
    }
    let service = start(&folder);
    assert_eq!(names(&folder, "state/sandboxes"), [ids[1].as_str()]);
    let info = || service.api(Method::GET, &format!("/sandboxes/{}", ids[1])).send().unwrap().json::<Value>().unwrap();
    wait_until("it is paused", || info()["state"] == "paused");
}

/// Format 1 as it is written out here must open in every later release.
#[test]
fn format_1_opens() {
    let time = |seconds: u64| json!({"secs_since_epoch": seconds, "nanos_since_epoch": 0});
    let record = json!({
        "identity": {
            "id": "iold", "access_token": "a1", "traffic_token": "t1", "preview_secret": "p1", "template": "base",
            "metadata": {}, "variables": {"A": "b"}, "started_at": time(1_798_000_000), "auto_resume": false,
            "auto_pause": false, "auto_pause_memory": true, "first_life": {"secs": 300, "nanos": 0},
        },
        "life": {"state": "paused", "ends_at": time(99_000_000_000)},
        "network": {"allowOut": [], "denyOut": ["0.0.0.0/0"]},
    });
    let snapshot = json!({"id": "old:default", "is_named": true, "sandbox_id": "iold", "taken_at": time(1), "variables": {"A": "c"}});
    let folder = Folder::with(&[
        ("state/format", "naftiko-rs sandbox state 1\n"),
        ("state/sandboxes/iold/record.json", &record.to_string()),
        ("state/sandboxes/ibroken/record.json", "{"),
        ("state/snapshots/k1/record.json", &snapshot.to_string()),
        (
            "root/run/contexts.json",
            r#"[{"context": {"id": "c1", "language": "python", "cwd": "/tmp"}, "has_run": true}]"#,
        ),
        ("root/home/user/notes", "kept\n"),
    ]);
    for place in ["sandboxes/iold", "snapshots/k1"] {
        let mut tar = Command::new("tar");
        tar.args(["-C", "root", "-cf", &format!("state/{place}/files.tar"), "run/contexts.json", "home"]);
        tar.current_dir(folder.root());
        Run::of(tar).exits(0);
    }
    let service = start(&folder);
    let sandbox = service.connect("iold");
    assert_eq!(sandbox.shell("cat notes; echo $A"), "kept\nb\n");
    assert_eq!(sandbox.run_as(json!({"context_id": "c1", "code": "import os; os.getcwd()"})).result, "/tmp");
    assert_eq!(service.create_with(json!({"templateID": "old"})).shell("cat notes; echo $A"), "kept\nc\n");
    assert_contains(&service.process.stderr(), "ibroken cannot be read, and is left alone");
    assert_eq!(folder.read("state/sandboxes/ibroken/record.json"), "{");
}

#[test]
fn a_folder_that_cannot_be_used_names_the_cure() {
    Folder::with(&[("state/thesis.txt", "mine")]).run(&SERVE).exits(1).says("Name an empty folder");
    Folder::with(&[("state/format", "naftiko-rs sandbox state 2\n")]).run(&SERVE).exits(1).says("or a newer one");
    let folder = Folder::with(&[]);
    let _first = start(&folder);
    folder.run(&SERVE).exits(1).says("another naftiko-rs is using it");
}
