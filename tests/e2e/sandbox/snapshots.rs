//! Copies of a sandbox's files: snapshots, forks, and a pause that keeps no memory.

use reqwest::Method;
use serde_json::{Value, json};

use crate::sandbox_service::Service;
use crate::support::assert_contains;

/// Every kind of thing that a folder can hold.
pub const MAKE: &str = r#"
mkdir -p /srv/app closed/inner empty; cd /srv/app
echo text > 'a é.txt'; ln 'a é.txt' hard; ln -s /nowhere soft; touch -d 2001-02-03 hard
printf '#!/bin/sh\necho ran' > run; chmod 751 run
truncate -s 20G holes; echo end >> holes
long=$(printf 'd%.0s' {1..200}); mkdir $long; echo long > $long/$long; ln -s $long/$long longlink
touch $'bad\xff'; mkfifo pipe
python -c 'import os; os.setxattr("hard", "user.e2b.kind", b"note")'; chmod 444 hard
cd; echo hidden > closed/inner/file; chmod 000 closed/inner/file closed/inner; echo tmp > /tmp/t"#;

pub const CHECK: &str = r#"
stat -c %a closed/inner empty; chmod 700 closed/inner; stat -c %a closed/inner/file; chmod 600 closed/inner/file
cat closed/inner/file /tmp/t; cd /srv/app; cat 'a é.txt' longlink; ./run; readlink soft; tail -c 4 holes
stat -c '%h %a %y' hard; ls bad* | wc -l; python -c 'import os; print(os.getxattr("hard", "user.e2b.kind"))'"#;

pub const FOUND: &str = "0\n755\n0\nhidden\ntmp\ntext\nlong\nran\n/nowhere\nend\n\
                         2 444 2001-02-03 00:00:00.000000000 +0000\n1\nb'note'\n";

#[test]
fn a_fork_has_the_files_and_settings_but_not_the_memory() {
    let service = Service::ready(&["--max-sandboxes=2"]);
    let sandbox = service.create_with(json!({"envVars": {"A": "b"}, "metadata": {"owner": "me"}}));
    sandbox.shell(MAKE);
    sandbox.printed("python", "kept = 1");
    let mut forks =
        service.post(&format!("/sandboxes/{}/fork", sandbox.member("sandboxID")), json!({"count": 2, "timeout": 300}));
    assert_eq!(forks[1]["error"]["code"], 429);
    let fork = service.sandbox(forks[0]["sandbox"].take());
    assert_ne!(fork.member("envdAccessToken"), sandbox.member("envdAccessToken"));
    assert_ne!(fork.member("domain"), sandbox.member("domain"));

    let first = fork.run("python", "import os; print('kept' in globals(), os.environ['A'])");
    assert_eq!(first.stdout, "False b\n");
    assert_contains(&first.stderr, "variables and processes are not saved");
    assert_eq!(fork.shell(CHECK), FOUND);
    fork.shell("rm /tmp/t");
    assert_eq!(sandbox.printed("python", "print(kept, open('/tmp/t').read(), end='')"), "1 tmp\n");
    let info = service.api(Method::GET, &format!("/sandboxes/{}", fork.member("sandboxID"))).send().unwrap();
    assert_eq!(info.json::<Value>().unwrap()["metadata"], json!({"owner": "me"}));
}

#[test]
fn a_snapshot_is_a_template_until_it_is_replaced_or_deleted() {
    let service = Service::ready(&[]);
    let sandbox = service.create();
    let route = format!("/sandboxes/{}/snapshots", sandbox.member("sandboxID"));
    for (word, request) in [("one", json!({"name": "mine"})), ("two", json!({})), ("three", json!({"name": "mine"}))] {
        sandbox.shell(&format!("echo {word} > word"));
        service.post(&route, request);
    }
    sandbox.shell("rm word");
    let page = service.api(Method::GET, "/snapshots?limit=1").send().unwrap();
    let next = page.headers()["x-next-token"].to_str().unwrap().to_owned();
    assert_eq!(page.json::<Value>().unwrap(), json!([{"snapshotID": "mine:default", "names": ["mine:default"]}]));
    let rest: Vec<Value> =
        service.api(Method::GET, &format!("/snapshots?nextToken={next}")).send().unwrap().json().unwrap();
    assert_eq!(rest.len(), 1);
    assert_eq!(service.create_with(json!({"templateID": rest[0]["snapshotID"]})).shell("cat word"), "two\n");
    assert_eq!(service.create_with(json!({"templateID": "mine"})).shell("cat word"), "three\n");

    let delete = || service.api(Method::DELETE, "/templates/mine%3Adefault").send().unwrap().status();
    assert_eq!([delete(), delete()], [204, 404]);
    assert_eq!(service.api(Method::POST, &route).json(&json!({"name": "../x"})).send().unwrap().status(), 400);
}

#[test]
fn a_pause_without_memory_starts_afresh_from_the_files() {
    let service = Service::ready(&[]);
    let sandbox = service.create();
    let boot = sandbox.shell("cat /proc/sys/kernel/random/boot_id | tee boot");
    service.post(&format!("/sandboxes/{}/pause", sandbox.member("sandboxID")), json!({"memory": false}));
    service.connect(sandbox.member("sandboxID"));
    assert_eq!(sandbox.shell("cat boot"), boot);
    assert_ne!(sandbox.shell("cat /proc/sys/kernel/random/boot_id"), boot);
}
