use serde_json::json;

use super::{TOKEN, pets, pets_without_token};
use crate::support::{Reply, Upstream};

#[test]
fn arguments_are_text_json_or_files() {
    let (folder, upstream) = pets();
    folder.write("note.txt", "from a file");
    let cases = [
        (["id=7", "note=12"], "/pets/7?note=12"),
        (["id:=1234567890123456789", "note=a=b@c"], "/pets/1234567890123456789?note=a%3Db%40c"),
        (["id=7", "note@note.txt"], "/pets/7?note=from+a+file"),
    ];
    for (arguments, target) in cases {
        let run = folder.run(&[&["call", "pets.yaml", "get-pet"], &arguments[..]].concat()).exits(0);
        assert_eq!((run.json(), run.stderr), (json!({"name": "Rex"}), String::new()));
        assert_eq!(upstream.last().target.replace("%20", "+"), target);
    }
}

#[test]
fn a_file_argument_is_read_as_editors_save_it() {
    let (folder, upstream) = pets();
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let call = ["call", "pets.yaml", "get-pet", "id=7", "note@note.txt"];
    for (content, sent) in [
        ("é\r\n".into(), "%C3%A9%0D%0A"),
        ("\u{feff}é\r\n".into(), "%C3%A9%0A"),
        (wide("\u{feff}é\r\n"), "%C3%A9%0A"),
        (wide("ab"), "ab"),
    ] {
        folder.write("note.txt", content);
        folder.run(&call).exits(0);
        assert_eq!(upstream.last().target, format!("/pets/7?note={sent}"));
    }
    folder.write("note.txt", b"a\n\xe9");
    folder.run(&call).exits(1).says("line 2 is not UTF-8");
}

#[test]
fn broken_json_in_a_file_argument_is_located() {
    let (folder, _upstream) = pets();
    folder.write("pets.yaml", folder.read("pets.yaml").replace("in: query, type: string", "in: query, type: object"));
    folder.write("note.json", "{\n  \"a\": 1,\n}");
    let run = folder.run(&["call", "pets.yaml", "get-pet", "id=7", "note@note.json"]);
    run.exits(1).says("which is not JSON: trailing comma at line 3");
}

#[test]
fn a_rest_operation_can_be_called_by_name() {
    let (folder, upstream) = pets();
    folder.run(&["call", "pets.yaml", "read-pet", "id=3"]).exits(0);
    assert_eq!(upstream.last().target, "/pets/3");
}

#[test]
fn slips_are_named_and_nothing_is_sent() {
    let (folder, upstream) = pets();
    let call = |args: &[&str]| folder.run(&[&["call", "pets.yaml"], args].concat());
    call(&["get-pets", "id=1"]).exits(1).says("did you mean `get-pet`?");
    call(&["get-pet", "id=1", "notes=x"]).exits(1).says("did you mean `note`?");
    call(&["get-pet", "id=seven"]).exits(1).says("integer");
    call(&["get-pet"]).exits(1).says("`id`");
    call(&["get-pet", "7"]).exits(2).says("name=text");
    call(&["get-pet", "id:={"]).exits(2).says("not JSON");
    call(&["get-pet", "id=1", "id=2"]).exits(2).says("twice");
    assert!(upstream.requests().is_empty());
}

#[test]
fn a_missing_secret_is_named_and_a_dry_run_needs_none() {
    let (folder, upstream) = pets_without_token();
    folder.run(&["call", "pets.yaml", "get-pet", "id=1"]).exits(1).says("missing-secret").says("PETS_TOKEN");
    let dry_run = ["call", "pets.yaml", "get-pet", "id=1", "--dry-run"];
    let without = folder.run(&dry_run).exits(0).says(&format!("{}/pets/1", upstream.url)).says("***");
    let with = folder.env("PETS_TOKEN", TOKEN).run(&dry_run).exits(0);
    assert_eq!(with.stdout, without.stdout);
    assert!(upstream.requests().is_empty());
}

#[test]
fn an_upstreams_refusal_fails_the_command_with_the_secret_masked() {
    let (folder, _upstream) = pets();
    let refuser = Upstream::start(|_| Reply::json(json!({"error": format!("bad key {TOKEN}")})).status(401));
    let run = folder.run(&["call", "pets.yaml", "get-pet", "id=1", "--base-uri", &refuser.url]);
    assert_eq!(run.exits(1).says("401").says("bad key ***").stdout, "");
}
