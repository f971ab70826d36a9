//! Installing kernels, and machines that cannot make a jail.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox_service::{Service, install_kernels};
use crate::support::{Folder, Reply, Run, Upstream, assert_contains};

/// A machine with an empty cache, whose PATH starts with these shell scripts.
fn machine(programs: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(&[]);
    // Root's jails are started as nobody.
    fs::set_permissions(folder.root(), Permissions::from_mode(0o755)).unwrap();
    for (name, script) in programs {
        folder.write(name, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(folder.path(name), Permissions::from_mode(0o755)).unwrap();
    }
    let root = folder.root().display().to_string();
    folder.env("PATH", &format!("{root}:{}", std::env::var("PATH").unwrap())).env("XDG_CACHE_HOME", &root)
}

#[track_caller]
fn assert_refused(machine: Folder, cure: &str) {
    machine.run(&["sandbox", "setup"]).exits(1).says(cure);
    let reply = Service::start(machine.command(&["sandbox", "serve"])).try_create();
    assert_eq!(reply.status(), 500);
    assert_contains(reply.json::<Value>().unwrap()["message"].as_str().unwrap(), cure);
}

#[test]
fn a_missing_bubblewrap_names_the_cure() {
    assert_refused(machine(&[]).env("PATH", "/nonexistent"), "apt install bubblewrap");
}

#[test]
fn blocked_user_namespaces_name_the_cure() {
    let bwrap = "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1";
    assert_refused(machine(&[("bwrap", bwrap)]), "apparmor_restrict_unprivileged_userns=0");
}

#[test]
fn a_python_without_venv_names_the_cure() {
    let python =
        r#"echo '{"executable": "/usr/bin/python3", "prefix": "/usr", "stdlib": "/none", "version": [3, 12]}'"#;
    assert_refused(
        machine(&[("python3", python)]),
        "which /usr/bin/python3 lacks. Install it (`sudo apt install python3-venv`)",
    );
}

#[test]
fn a_language_without_a_kernel_names_the_cure() {
    machine(&[]).run(&["sandbox", "setup", "cobol"]).exits(1).says("Install a Jupyter kernel for it");
}

#[test]
fn a_kernel_installs_once_on_first_use_even_after_a_failure_and_in_a_race() {
    let machine = machine(&[]);
    let mut offline = machine.command(&["sandbox", "setup", "js"]);
    offline.env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", "");
    Run::of(offline).exits(1).says("could not install the JavaScript and TypeScript kernel");

    // Each service's working folder is gone by the time that it installs.
    let services = [(); 2].map(|()| {
        let (mut serve, fleeting) = (machine.command(&["sandbox", "serve"]), tempfile::tempdir().unwrap());
        serve.current_dir(fleeting.path());
        Service::start(serve)
    });
    std::thread::scope(|threads| {
        for service in &services {
            threads.spawn(|| assert_eq!(service.create().printed("js", "console.log(1 + 1)"), "2\n"));
        }
    });
    let progress: String = services.iter().map(|service| service.process.stderr()).collect();
    assert_eq!(progress.matches("Installing the").count(), 1, "{progress}");
}

#[test]
fn a_package_that_setup_adds_from_npm_reaches_running_sandboxes() {
    let machine = machine(&[]);
    machine.write("package/package.json", r#"{"name": "knots", "version": "1.0.0"}"#);
    machine.write("package/index.js", "exports.toKmh = (knots) => knots * 1.852");
    let packed =
        Command::new("tar").args(["-czf", "-", "package"]).current_dir(machine.root()).output().unwrap().stdout;
    let registry = Upstream::start(move |request| match request.path() {
        "/knots.tgz" => Reply::new("application/gzip", packed.clone()),
        _ => {
            let dist = json!({"tarball": format!("http://{}/knots.tgz", request.header("host").unwrap())});
            let versions = json!({"1.0.0": {"name": "knots", "version": "1.0.0", "dist": dist}});
            Reply::json(json!({"name": "knots", "dist-tags": {"latest": "1.0.0"}, "versions": versions}))
        }
    });
    let service = Service::start(machine.command(&["sandbox", "serve"]));
    let sandbox = service.create();
    let code = "import { toKmh } from 'knots'; console.log(toKmh(1000), require('knots').toKmh(0))";
    assert_contains(&sandbox.run("ts", code).error, "sandbox setup --npm");
    let machine = machine.env("NPM_CONFIG_REGISTRY", &registry.url);
    machine.run(&["sandbox", "setup", "--npm", "knots@1"]).exits(0);
    assert_eq!(sandbox.printed("ts", code), "1852 0\n");
}

/// Such an environment is what the first release left in the cache.
#[test]
fn a_kernel_from_before_the_default_libraries_works_with_no_network() {
    install_kernels();
    let cache = std::env::var_os("XDG_CACHE_HOME").map_or(std::env::home_dir().unwrap().join(".cache"), Into::into);
    let machine = machine(&[]).env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", "");
    fs::create_dir(machine.path("naftiko-rs")).unwrap();
    let mut copy = Command::new("cp");
    copy.arg("-a").arg(cache.join("naftiko-rs/kernels")).arg(machine.path("naftiko-rs"));
    Run::of(copy).exits(0);
    for entry in fs::read_dir(machine.path("naftiko-rs/kernels")).unwrap() {
        let mut forget = Command::new("sh");
        forget.args(["-c", "rm -rf \"$0\"/python/libraries \"$0\"/python/lib/*/site-packages/tabulate*"]);
        forget.arg(entry.unwrap().path());
        Run::of(forget).exits(0);
    }
    let service = Service::start(machine.command(&["sandbox", "serve"]));
    assert_eq!(service.create().printed("python", "import pandas; print(1)"), "1\n");
    service.process.wait_for_log("Python runs without some of its default libraries");
}
