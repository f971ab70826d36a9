//! Pausing a sandbox, forking it, and its snapshots.

use serde_json::{Value, json};

use super::stand_in::{CREATE, StandIn};
use super::{EXECUTE, RUN, Tools, WORKSPACE};

const SNAPSHOTS: &str = "builtin:extras/snapshots";

fn sandbox(id: &str) -> Value {
    json!({"sandboxID": id})
}

#[test]
fn a_paused_sandbox_keeps_its_place_and_outlives_the_server() {
    let e2b = StandIn::plain();
    let mut mcp = e2b.folder().stdio(&[EXECUTE, SNAPSHOTS, "--max-sandboxes=2"]);
    for id in ["s1", "s2"] {
        mcp.ok(RUN, json!({"code": "1"}));
        for _ in 0..2 {
            assert_eq!(mcp.ok("e2b-pause-sandbox", sandbox(id)), json!({"sandboxID": id, "paused": true}));
        }
    }
    mcp.fails(RUN, json!({"code": "1"}), "--max-sandboxes");
    mcp.fails("e2b-pause-sandbox", sandbox("unheard"), "it and its state are gone");
    assert_eq!(mcp.ok("e2b-resume-sandbox", sandbox("s2")), json!({"sandboxID": "s2", "timeout": 600}));
    mcp.close();
    assert_eq!((e2b.killed(), e2b.cloud().sandbox("s1").is_paused), (vec!["s2".to_owned()], true));
    e2b.folder().stdio(&[EXECUTE]).ok(RUN, json!({"code": "1", "sandboxID": "s1"}));
}

#[test]
fn a_fork_is_a_sandbox_of_ours_within_the_cap_and_the_quota() {
    let e2b = StandIn::plain();
    let mut mcp = e2b.folder().stdio(&[WORKSPACE, SNAPSHOTS, "--max-sandboxes=2"]);
    mcp.ok("e2b-create-sandbox", json!({}));
    e2b.cloud().sandbox("s1").is_paused = true;
    let fork = mcp.ok("e2b-fork-sandbox", sandbox("s1"));
    assert_eq!(fork, json!({"sandboxID": "s2", "forkedFrom": "s1", "timeout": 600}));
    // The second fork must not take the place of the first, which its caller has had no time to use.
    mcp.fails("e2b-fork-sandbox", sandbox("s1"), "--max-sandboxes");
    mcp.ok("e2b-kill-sandbox", sandbox("s2"));
    e2b.cloud().quota = 2;
    mcp.fails("e2b-fork-sandbox", sandbox("s1"), "as many sandboxes as it may");
    e2b.cloud().quota = 3;
    assert!(mcp.ok("e2b-fork-sandbox", json!({"sandboxID": "s1", "timeout": 7200}))["endsAt"].is_string());
    mcp.close();
    assert_eq!(e2b.killed(), ["s1", "s2", "s3"]);
}

#[test]
fn snapshots_are_bounded_and_no_other_template_can_be_deleted() {
    let e2b = StandIn::plain();
    e2b.cloud().snapshots.push("team/production:default".into());
    let mut mcp = e2b.folder().stdio(&[SNAPSHOTS, "--max-sandboxes=1"]);
    e2b.cloud().sandbox("theirs").is_paused = true;
    let id =
        mcp.ok("e2b-create-snapshot", json!({"sandboxID": "theirs", "label": "Data: loaded/clean!"}))["snapshotID"]
            .take();
    assert!(id.as_str().unwrap().ends_with("-data-loaded-clean:default"), "{id}");
    mcp.fails("e2b-create-snapshot", sandbox("theirs"), "Delete one");
    let snapshot = json!({"snapshotID": id});
    assert_eq!(mcp.ok("e2b-list-snapshots", json!({})), json!({"snapshots": [snapshot]}));
    mcp.ok("e2b-restore-snapshot", snapshot.clone());
    assert_eq!(e2b.sent(CREATE)[0].json()["templateID"], id);

    mcp.fails("e2b-delete-snapshot", json!({"snapshotID": "team/production:default"}), "`snapshotID` must be");
    assert_eq!(mcp.ok("e2b-delete-snapshot", snapshot.clone())["deleted"], true);
    assert_eq!(mcp.ok("e2b-delete-snapshot", snapshot)["deleted"], false);
    assert_eq!(e2b.cloud().snapshots, ["team/production:default"]);
}

#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
mod local {
    use super::super::{COMMAND, printed};
    use super::*;
    use crate::support::{Folder, StdioMcp};

    fn shell(mcp: &mut StdioMcp, sandbox: &Value, command: &str) -> Value {
        mcp.ok(COMMAND, json!({"sandboxID": sandbox["sandboxID"], "command": command}))["stdout"].take()
    }

    #[test]
    fn copies_have_the_files_of_their_moment() {
        let mut mcp = Folder::with(&[]).stdio(&[EXECUTE, WORKSPACE, SNAPSHOTS]);
        let id = mcp.ok(RUN, json!({"code": "kept = 1; print('one', file=open('log', 'w'))"}))["sandboxID"].take();
        let original = json!({"sandboxID": id});
        mcp.ok("e2b-pause-sandbox", original.clone());
        let snapshot = json!({"snapshotID": mcp.ok("e2b-create-snapshot", original.clone())["snapshotID"]});
        shell(&mut mcp, &original, "echo two >> log");
        let fork = mcp.ok("e2b-fork-sandbox", original.clone());
        assert_eq!(shell(&mut mcp, &fork, "echo three >> log; cat log"), "one\ntwo\nthree\n");
        let result = mcp.ok(RUN, json!({"code": "print(kept, open('log').read().split())", "sandboxID": id}));
        assert_eq!(printed(&result, "stdout"), "1 ['one', 'two']\n");

        mcp.ok("e2b-kill-sandbox", original);
        assert_eq!(mcp.ok("e2b-list-snapshots", json!({})), json!({"snapshots": [snapshot]}));
        let restored = mcp.ok("e2b-restore-snapshot", snapshot.clone());
        assert_eq!(shell(&mut mcp, &restored, "cat log"), "one\n");
        mcp.ok("e2b-kill-sandbox", json!({"sandboxID": restored["sandboxID"]}));
        assert_eq!(mcp.ok("e2b-delete-snapshot", snapshot.clone())["deleted"], true);
        mcp.fails("e2b-restore-snapshot", snapshot, "404");
    }

    #[test]
    fn with_a_state_folder_an_id_outlives_the_server() {
        let folder = Folder::with(&[]);
        let serve = || folder.stdio(&[WORKSPACE, "builtin:extras/desktop", "--sandbox-state=state"]);
        let mut first = serve();
        let job = first.ok(COMMAND, json!({"command": "echo kept > note; echo begun; sleep 600", "background": true}));
        crate::support::wait_until("it writes", || shell(&mut first, &job, "cat note; true") == "kept\n");
        let desktop = first.ok("e2b-desktop-press", json!({"key": "a"}))["sandboxID"].take();
        assert_eq!(first.close(), Some(0));

        let mut second = serve();
        assert_eq!(shell(&mut second, &job, "cat note"), "kept\n");
        let named = json!({"sandboxID": job["sandboxID"], "commandID": job["commandID"]});
        assert_eq!(second.fails("e2b-read-command", named, "ended with no exit code")["running"], false);
        assert_eq!(second.ok("e2b-desktop-press", json!({"key": "a"})), json!({"sandboxID": desktop, "pressed": "a"}));
    }
}
