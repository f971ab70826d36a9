use std::sync::{Mutex, mpsc};

use serde_json::json;

use super::{GREETER, pets, pets_without_token};
use crate::support::{Folder, Mcp, Reply, Upstream, client, wait_until};

#[test]
fn watch_follows_edits_and_outlasts_a_broken_one() {
    let folder = Folder::with(&[("apis/a.yaml", GREETER)]);
    let mut mcp = folder.stdio(&["apis", "--watch"]);
    folder.write("apis/b.yaml", GREETER.replace("greet", "welcom"));
    assert_eq!(mcp.receive()["method"], "notifications/tools/list_changed");
    assert_eq!(mcp.tool_names(), ["greet", "welcom"]);

    folder.write("apis/a.yaml", GREETER.replace("port: 9090", "port: [9090"));
    mcp.server.wait_for_log("the last good version");
    mcp.server.wait_for_log("yaml-syntax");
    assert_eq!(mcp.tool_names(), ["greet", "welcom"]);

    folder.write("apis/a.yaml", GREETER.replace("name: greet", "name: salute"));
    wait_until("the mended file is served", || mcp.tool_names() == ["salute", "welcom"]);
    std::fs::remove_file(folder.path("apis/b.yaml")).unwrap();
    wait_until("the removed file is gone", || mcp.tool_names() == ["salute"]);
}

#[test]
fn watch_takes_up_a_rotated_secret() {
    let (folder, upstream) = pets_without_token();
    folder.write(".env", "PETS_TOKEN=first");
    let mut mcp = folder.stdio(&["pets.yaml", "--watch", "--env-file", ".env"]);
    folder.write(".env", "PETS_TOKEN=second");
    mcp.server.wait_for_log("Reloaded");
    mcp.call("get-pet", json!({"id": 1}));
    assert_eq!(upstream.last().header("authorization"), Some("Bearer second"));
}

#[test]
fn a_hangup_reloads_without_dropping_a_call() {
    let (folder, _upstream) = pets();
    let (release, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let slow = Upstream::start(move |_| Reply::json(json!(held.lock().unwrap().recv().is_ok())));
    let server = folder.serve(&["pets.yaml", "--base-uri", &slow.url], &[9090, 8080]);
    let url = server.url(8080, "/pets/1");
    let in_flight = std::thread::spawn(move || client().get(url).send().unwrap().text().unwrap());
    wait_until("the call is upstream", || !slow.requests().is_empty());

    folder.write("pets.yaml", folder.read("pets.yaml").replace("{name: get-pet,", "{name: find-pet,"));
    server.signal("HUP");
    server.wait_for_log("Reloaded");
    assert_eq!(server.mcp(9090).tool_names(), ["delete-pet", "find-pet"]);
    release.send(()).unwrap();
    assert_eq!(in_flight.join().unwrap(), "true");
}
