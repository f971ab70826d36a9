//! The refresh-token grant. The issuer replaces the token at each use, and revokes the grant if it sees an old one.

use std::os::unix::fs::PermissionsExt;
use std::sync::{Mutex, mpsc};

use super::*;

fn refreshing(issuer: &str, url: &str, file: Option<&str>, token: &str) -> Folder {
    let keys = relay(issuer, json!({"refreshToken": "{{env.REFRESH}}", "tokenFile": file}));
    relay_folder(&capability(url, keys, Value::Null)).env("REFRESH", token)
}

/// Takes only what the issuer calls active.
fn depot(issuer: &Issuer) -> Upstream {
    let url = format!("{}/token/introspection", issuer.url);
    Upstream::start(move |request| {
        let token = request.header("authorization").unwrap().replace("Bearer ", "token=");
        let ask = client().post(&url).basic_auth("agent", Some("agent-secret")).body(token);
        let about: Value =
            ask.header("content-type", "application/x-www-form-urlencoded").send().unwrap().json().unwrap();
        Reply::json(json!({"sub": about["sub"]})).status(if about["active"] == true { 200 } else { 401 })
    })
}

fn read(folder: &Folder) -> Run {
    folder.run(&["call", "api.yaml", "read"])
}

#[test]
fn a_replaced_token_survives_a_reload_and_without_a_file_no_restart() {
    let issuer = Issuer::start();
    let upstream = depot(&issuer);
    let folder = refreshing(&issuer.url, &upstream.url, None, &issuer.post("/consent", String::new()));
    let server = folder.serve(&["api.yaml"], &[9090, 8080]);
    for reloads in 1..=3 {
        std::thread::scope(|scope| {
            (0..6).for_each(|_| {
                _ = scope.spawn(|| assert_eq!(get(&server, "/read", &[]), (200, r#"{"sub":"ada"}"#.into())))
            });
        });
        server.signal("HUP");
        wait_until("it reloads", || server.stderr().matches("Reloaded").count() == reloads);
    }
    let mut used: Vec<String> =
        upstream.requests().iter().map(|it| it.header("authorization").unwrap().into()).collect();
    used.dedup();
    assert_eq!(used.len(), 3);
    assert_eq!(server.stderr().matches("name a file for it with `tokenFile`").count(), 1, "{}", server.stderr());
    read(&folder).exits(1).says("(invalid_grant)").says("keep the next with `tokenFile`");
}

#[test]
fn a_token_file_carries_it_over_restarts_and_between_processes() {
    let issuer = Issuer::start();
    let (upstream, first) = (depot(&issuer), issuer.post("/consent", String::new()));
    let folder = refreshing(&issuer.url, &upstream.url, Some("state/tokens.json"), &first);
    folder.run(&["call", "api.yaml", "read", "--dry-run"]).exits(0).says("authorization: Bearer ***");
    assert!(!folder.path("state").exists());
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| read(&folder).exits(0))));
    folder.run(&["call", "api.yaml", "read", "--record"]).exits(0);
    let kept = folder.read("state/tokens.json");
    folder.run(&["test", "api.yaml"]).exits(0);
    assert_eq!(folder.read("state/tokens.json"), kept);
    assert_eq!(serde_json::from_str::<Value>(&kept).unwrap()["version"], 1);
    assert!(!kept.contains(&first) && !folder.read("api.test.yaml").contains(&first));
    assert_eq!(folder.path("state/tokens.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    folder.write("state/tokens.json", format!("\u{feff}{}", kept.replace('\n', "\r\n")));
    read(&folder).exits(0);
    // The kept token belongs to a grant that this revokes, so only the newly set one can work.
    read(&refreshing(&issuer.url, &upstream.url, None, &first)).exits(1);
    read(&folder).exits(1).says("set a new `refreshToken`");
    read(&folder.env("REFRESH", &issuer.post("/consent", String::new()))).exits(0);
}

#[test]
fn no_token_is_spent_unless_its_file_can_be_used() {
    let issuer = Upstream::json(json!({"access_token": "access", "refresh_token": "next"}));
    for (file, content, cause) in [
        ("notes.txt", "Mine.", "no token file of version 1"),
        ("notes.txt", r#"{"version": 2, "refreshTokens": {}}"#, "no token file of version 1"),
        ("notes.txt/tokens.json", "Mine.", "cannot use the `tokenFile` tokens.json"),
    ] {
        let folder = refreshing(&issuer.url, &issuer.url, Some(file), "first");
        folder.write("notes.txt", content);
        read(&folder).exits(1).says(cause);
        assert_eq!(folder.read("notes.txt"), content);
    }
    let outside = refreshing(&issuer.url, &issuer.url, Some("../tokens.json"), "first");
    outside.run(&["call", "api.yaml", "read", "--allow-env", "*"]).exits(1).says("not inside the capability's folder");
    assert_eq!(issuer.requests().len(), 0);
}

#[test]
fn a_call_that_gives_up_does_not_lose_the_new_token() {
    let (release, held) = mpsc::channel();
    let held = Mutex::new(held);
    let issuer = Upstream::start(move |_| {
        held.lock().unwrap().recv().unwrap_or_default();
        Reply::json(json!({"access_token": "access", "refresh_token": "the-next-one"}))
    });
    let mut keys =
        relay(&issuer.url, json!({"refreshToken": "{{env.RELAY}}", "tokenFile": "tokens.json", "clientSecret": null}));
    keys["timeout"] = "500ms".into();
    let folder = relay_folder(&capability(&issuer.url, keys, Value::Null));
    let server = folder.serve(&["api.yaml"], &[9090, 8080]);
    assert_eq!(get(&server, "/read", &[]).0, 504);
    release.send(()).unwrap();
    wait_until("the token is kept", || folder.path("tokens.json").exists());
    assert_contains(&folder.read("tokens.json"), "the-next-one");
    let asked = issuer.last();
    assert_eq!(asked.text(), "grant_type=refresh_token&refresh_token=relay-secret&client_id=relay");
    assert_eq!(asked.header("authorization"), None, "a public client has no secret to send");
}

#[test]
fn mistakes_in_a_grant_are_named() {
    for (more, cause) in [
        (json!({"flow": "refresh_token"}), "needs `refreshToken`"),
        (json!({"flow": "client_credentials", "refreshToken": "{{env.A}}"}), "belongs to `flow: refresh_token`"),
        (json!({"subjectTokenType": "jwt"}), "belongs to `flow: token_exchange`"),
    ] {
        let file = capability("https://api.test", relay("https://id.test", more), Value::Null);
        folder(&file).run(&["validate", "api.yaml"]).exits(1).says(cause);
    }
}
