//! What is refused before anything is served.

use super::{Library, control};

#[test]
fn a_question_that_cannot_be_put_is_an_error() {
    let (fields, sure) = ("reason: { enum: [worn, lost] }", "{ type: elicit, name: sure }");
    for (old, new, complaint) in [
        (sure, "{ type: elicit, name: sure, mode: url, url: 'https://x.invalid' }", "`mode: url` are not supported"),
        (sure, "{ type: elicit, name: sure, message: '{{env.HOME}}' }", "exposed-secret"),
        (sure, "{ type: choice, name: c, if: 'true', then: { type: elicit } }", "cannot stand inside another step"),
        ("name: each\n", "name: each\n              concurrency: 2\n", "calls something that asks"),
        (fields, "reason: { type: object }", "`type` cannot be `object`"),
        (fields, "reason: { type: array }", "nothing to choose from"),
        (fields, "reason: { type: integer, enum: ['1'] }", "always text"),
        (fields, "reason: { type: boolean, format: date }", "only free text"),
        (fields, "reason: { minimum: -1 }", "that it cannot take"),
        (fields, "reason: { enum: [worn], default: lost }", "the `default` of `reason`"),
    ] {
        let library = Library::new();
        library.edit(old, new);
        library.folder.run(&["validate", "library.yaml"]).exits(1).says(complaint);
    }
}

#[test]
fn durability_is_checked() {
    Library::new().folder.run(&["validate", "library.yaml"]).exits(0).says("no store for tasks");
    for (durability, complaint) in [
        ("{mode: local}", "none is named"),
        ("{mode: distributed}", "`mode` cannot be `distributed`"),
        ("{mode: memory, retention: P1M}", "`retention` cannot be `P1M`"),
    ] {
        Library::with(&control(durability)).folder.run(&["validate", "library.yaml"]).exits(1).says(complaint);
    }
}

#[test]
fn a_replica_needs_a_shared_key_and_takes_no_store() {
    let serve = |library: Library, flags: &[&str]| {
        let ports = ["serve", "library.yaml", "--stateless", "--port=9090=0", "--port=8080=0"];
        library.folder.run(&[&ports, flags].concat())
    };
    let (control_port, keyed) = (["--port=9099=0"], |it: Library| it.env("NAFTIKO_SEALING_KEY", super::KEY));
    serve(Library::new(), &[]).exits(1).says("NAFTIKO_SEALING_KEY");
    serve(Library::new().env("NAFTIKO_SEALING_KEY", "short"), &[]).exits(2).says("openssl rand");
    serve(keyed(Library::new()), &["--task-store=memory"]).exits(2).says("--stateless");
    for durability in ["{mode: memory}", "{mode: local, store: {path: tasks.db}}"] {
        serve(keyed(Library::with(&control(durability))), &control_port).exits(1).says("other replicas cannot reach");
    }
}
