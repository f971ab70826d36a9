//! `--allow-env` and `--allow-host` hold in every place where a file can name a variable, a host or a path.

use serde_json::Value;

use crate::support::*;

const TOOL: &str = "{type: mcp, namespace: t, port: 9090, tools: [{name: get, description: d, call: api.get}]}";
const OTHER_HOST: &str = "'https://127.0.0.2:1'";

fn capability(binds: &str, upstream: &str, adapter: &str) -> String {
    let resources = "[{name: r, path: /, operations: [{name: get, method: GET}]}]";
    format!(
        "naftiko: 1.0.0-alpha2
binds: [{binds}]
capability:
  consumes: [{{type: http, namespace: api, resources: {resources}, {upstream}}}]
  exposes: [{adapter}]"
    )
}

#[test]
fn a_fenced_file_names_nothing_beyond_what_is_allowed() {
    let upstream = |more: &str| format!("baseUri: 'http://127.0.0.1:1', {more}");
    let bearer = |name: &str| upstream(&format!("authentication: {{type: bearer, token: '{{{{{name}}}}}'}}"));
    let from_file = |path: &str| format!("{{namespace: f, location: 'file:///./{path}', keys: {{KEY: key}}}}");
    let client = format!(
        "authentication: {{type: oauth2, clientId: me, clientSecret: '{{{{env.MINE_A}}}}', tokenUrl: {OTHER_HOST}}}"
    );
    let issuer =
        format!("authentication: {{type: oauth2, resource: 'https://a.test', authorizationServerUri: {OTHER_HOST}}}");
    let collector =
        format!("{{type: control, port: 9199, observability: {{exporters: {{otlp: {{endpoint: {OTHER_HOST}}}}}}}}}");
    let folder = Folder::with(&[("keys.yaml", "key: outside"), ("theirs/keys.yaml", "key: inside")]);
    let folder = folder.env("MINE_A", "allowed").env("OTHER", "forbidden");
    let left_out = |file: &str, flags: &[&str]| {
        folder.write("theirs/a.yaml", file);
        let run = folder.run(&[&["list", "theirs/a.yaml", "--json"], flags].concat());
        let listed: Value = serde_json::from_str(&run.stdout).unwrap_or_default();
        (listed["tools"][0]["name"] != "get" || run.stderr.contains("[fenced]"), run.stderr)
    };
    let fence = ["--allow-env=MINE_*", "--allow-host=127.0.0.1"];

    for allowed in
        [capability("", &bearer("env.MINE_A"), TOOL), capability(&from_file("keys.yaml"), &bearer("KEY"), TOOL)]
    {
        let (refused, log) = left_out(&allowed, &fence);
        assert!(!refused, "{allowed}\n{log}");
    }
    for (file, named) in [
        (capability("", &bearer("env.OTHER"), TOOL), "OTHER"),
        (capability("{namespace: e, keys: {MINE_B: OTHER}}", &bearer("MINE_B"), TOOL), "OTHER"),
        (capability("", &upstream("inputParameters: [{name: OTHER, in: environment}]"), TOOL), "OTHER"),
        (capability(&from_file("../keys.yaml"), &bearer("KEY"), TOOL), "keys.yaml"),
        (capability("", &format!("baseUri: {OTHER_HOST}"), TOOL), "127.0.0.2"),
        (capability("", &upstream(&client), TOOL), "127.0.0.2"),
        (capability("", &upstream(""), &TOOL.replace("port: 9090", &format!("port: 9090, {issuer}"))), "127.0.0.2"),
        (capability("", &upstream(""), &format!("{TOOL}, {collector}")), "127.0.0.2"),
    ] {
        let (refused, log) = left_out(&file, &[]);
        assert!(!refused, "it should load without a fence:\n{file}\n{log}");
        let (refused, log) = left_out(&file, &fence);
        assert!(refused && log.contains(named), "{file}\n{log}");
    }
}
