//! What an import keeps, which credential it picks, and what it says of both.

use serde_json::json;

use super::{Api, document, harbour, import, names};
use crate::support::{Folder, Reply, Upstream, assert_contains};

const PATHS: &str =
    "{/boats: {get: {operationId: listBoats, tags: [Boats]}, delete: {operationId: sinkBoats, tags: [Boats]}},
    '/admin/{id}': {get: {operationId: getAdmin, tags: [Admin users]}}}";

#[test]
fn filters_take_globs_paths_and_exclusions() {
    let folder = Folder::with(&[("api.yaml", &document(PATHS, "{}"))]);
    for (flags, kept) in [
        (&["--operation", "*boats"][..], &["listBoats", "sinkBoats"][..]),
        (&["--tag", "admin*"], &["getAdmin"]),
        (&["--operation", "/admin/{id}"], &["getAdmin"]),
        (&["--exclude", "DELETE /*", "--exclude", "Admin users"], &["listBoats"]),
        (&["--tag", "boats", "--exclude", "{sink,get}*"], &["listBoats"]),
    ] {
        assert_eq!(names(&import(&folder, flags)), kept, "{flags:?}");
    }
    let refuses = |pattern: &str| folder.run(&["import", "openapi", "api.yaml", "--exclude", pattern]).exits(1);
    refuses("sinkBoat").says("did you mean `sinkBoats`");
    refuses("*").says("leaves no operation");
}

#[test]
fn expose_picks_the_adapters() {
    let folder = harbour();
    for (kinds, written) in [("mcp", "mcp"), ("rest", "rest"), ("skill,rest", "rest skill"), ("skill", "mcp skill")] {
        import(&folder, &["--expose", kinds]);
        let file = folder.read("out.yaml");
        let found = ["mcp", "rest", "skill"].into_iter().filter(|kind| file.contains(&format!("- type: {kind}\n")));
        assert_eq!(found.collect::<Vec<_>>().join(" "), written);
    }
}

#[test]
fn like_warnings_are_grouped() {
    let operation = json!({"post": {"requestBody": {"content": {"application/json": {}, "application/xml": {}}}}});
    let paths: serde_json::Value = (0..30).map(|at| (format!("/p{at}"), operation.clone())).collect();
    let folder = Folder::with(&[("api.yaml", &document(&paths.to_string(), "{}"))]);
    let run =
        folder.run(&["import", "openapi", "api.yaml"]).says("POST /p0: the `application/xml` form").says("29 more");
    assert_eq!(run.stderr.matches("warning:").count(), 1);
    assert_eq!(folder.run(&["import", "openapi", "api.yaml", "--all-warnings"]).stderr.matches("warning:").count(), 30);
}

#[test]
fn a_credential_can_be_given_to_a_document_that_has_none() {
    let folder = Folder::with(&[("api.yaml", &document(PATHS, "{}"))]).env("QUAY_BEARER", "token-1");
    folder.run(&["import", "openapi", "api.yaml"]).says("add --security bearer");
    let mut api = Api::start(folder, &["--security", "bearer"], &[]);
    assert_eq!(api.send("listBoats", json!({})).header("authorization"), Some("Bearer token-1"));
}

#[test]
fn a_parameter_that_repeats_the_credential_is_named() {
    let paths = "{/boats: {get: {parameters: [{name: token, in: query, description: Authentication token.}]}}}";
    let folder = Folder::with(&[("api.yaml", &document(paths, "{}"))]);
    folder
        .run(&["import", "openapi", "api.yaml", "--security", "bearer"])
        .says("`token`, which the credential stands in for");
}

#[test]
fn the_chosen_scheme_is_named_and_a_user_name_is_no_secret() {
    let schemes = "{securitySchemes: {Login: {type: http, scheme: basic}, Key: {type: apiKey, in: query, name: key}}}";
    let text = document(PATHS, schemes) + "security: [{Login: []}, {Key: []}]";
    let upstream = Upstream::start(|_| Reply::json(json!("no pilot with tide-table")).status(403));
    let folder = Folder::with(&[("api.yaml", &text)])
        .env("QUAY_LOGIN_USERNAME", "pilot")
        .env("QUAY_LOGIN_PASSWORD", "tide-table");
    let run = folder.run(&["import", "openapi", "api.yaml", "--base-uri", &upstream.url, "-o", "out.yaml"]);
    run.says("signs in with `Login` (basic)").says("also has `Key` (query key)");
    folder.run(&["import", "openapi", "api.yaml", "--security", "none"]).says("despite --security none");
    folder.run(&["call", "out.yaml", "listBoats"]).exits(1).says("no pilot with ***");
    // With a filler for a password, the name is the key.
    folder.env("QUAY_LOGIN_PASSWORD", "x").run(&["call", "out.yaml", "listBoats"]).exits(1).says("no *** with");
}

#[test]
fn signatures_certificates_and_refresh_tokens_are_used_where_the_document_names_them() {
    let paths = "{/boats: {get: {operationId: list, security: [{Aws: []}], parameters: [{name: X-Amz-Date, in: header}]},
        post: {operationId: add, security: [{Card: [], Key: []}]}, put: {operationId: set, security: [{User: [read]}]}}}";
    let schemes = "{securitySchemes: {
        Aws: {type: apiKey, name: Authorization, in: header, x-amazon-apigateway-authtype: awsSigv4},
        Card: {type: mutualTLS}, Key: {type: apiKey, name: X-Key, in: header},
        User: {type: oauth2, flows: {authorizationCode: {tokenUrl: /token, refreshUrl: /renew}}}}}";
    let folder = Folder::with(&[("api.yaml", &document(paths, schemes))]);
    let tools = import(&folder, &["--base-uri", "https://a1.execute-api.eu-west-3.amazonaws.com/live"]);
    assert!(!json!(tools).to_string().contains("X-Amz-Date"));
    let dry_run = |tool: &str| folder.run(&["call", "out.yaml", tool, "--dry-run"]).exits(0);
    dry_run("list").says("/eu-west-3/execute-api/aws4_request");
    dry_run("add").says("x-key: ***");
    dry_run("set").says("authorization: Bearer ***");
    for part in ["flow: refresh_token", "amazonaws.com/renew", "tokenFile:", "clientCertificate:", "QUAY_CARD_KEY_FILE"]
    {
        assert_contains(&folder.read("out.yaml"), part);
    }
}

#[test]
fn each_operation_asks_only_for_its_own_scopes() {
    let upstream = Upstream::start(|request| match (request.path(), request.text()) {
        ("/token", form) if form.ends_with("scope=read") => Reply::json(json!({"access_token": "token-1"})),
        ("/token", _) => Reply::json(json!({"error": "invalid_scope"})).status(400),
        _ => Reply::json(json!({})),
    });
    let paths = "{/boats: {get: {operationId: list, security: [{App: [read, write]}, {App: [read]}]},
        post: {operationId: add, security: [{App: [write]}]}}}";
    let schemes = "{securitySchemes: {App: {type: oauth2, flows: {clientCredentials: {tokenUrl: /token}}}}}";
    let folder = Folder::with(&[("api.yaml", &document(paths, schemes))]);
    let folder = folder.env("QUAY_APP_CLIENT_ID", "id-1").env("QUAY_APP_CLIENT_SECRET", "secret-1");
    import(&folder, &["--base-uri", &upstream.url]);
    folder.run(&["call", "out.yaml", "list"]).exits(0);
    assert_eq!(upstream.last().header("authorization"), Some("Bearer token-1"));
    folder.run(&["call", "out.yaml", "add"]).exits(1).says("(invalid_scope) for the scopes `write`");
    assert_contains(&upstream.last().text(), "scope=write");
}
