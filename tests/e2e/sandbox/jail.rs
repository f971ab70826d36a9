//! What a jail keeps from its code, and that nothing of it outlives the service.

use std::fs;
use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::sandbox_service::{Service, install_kernels};
use crate::support::{Folder, wait_until};

#[test]
fn code_sees_nothing_of_the_host() {
    install_kernels();
    let in_home = tempfile::NamedTempFile::new_in(std::env::home_dir().unwrap()).unwrap();
    let folder = Folder::with(&[("notes.txt", "private")]).env("HOST_SECRET", "hunter2");
    let service = Service::start(folder.command(&["sandbox", "serve"]));
    let given = json!({
        "files": [in_home.path(), folder.path("notes.txt"), "/etc/shadow"],
        "port": service.url().rsplit(':').next(),
    });
    let code = format!(
        r#"
import ctypes, errno, glob, os, socket
given = {given}
def outcome(attempt):
    try:
        attempt()
    except OSError as error:
        return errno.errorcode[error.errno]
print([os.path.exists(path) for path in given["files"]])
environments = [open(path, "rb").read() for path in glob.glob("/proc/*/environ") if os.access(path, os.R_OK)]
print([any(text in each for each in environments) for text in [b"E2B_SANDBOX", b"hunter2"]])
print(outcome(lambda: socket.create_connection(("127.0.0.1", int(given["port"])))), socket.if_nameindex())
print([outcome(lambda: open(path, "w")) for path in ["/usr/x", "/etc/x", socket.__file__ + "x", "/proc/1/mem"]])
print(outcome(lambda: open(__import__("zmq").__file__ + "x", "w")))
print(ctypes.CDLL(None).unshare(0), outcome(lambda: os.memfd_create("x")), os.getuid())"#
    );
    let expected = "[False, False, False]\n[True, False]\nECONNREFUSED [(1, 'lo')]\n\
                    ['EROFS', 'EROFS', 'EROFS', 'EACCES']\nEROFS\n-1 ENOSYS 1000\n";
    assert_eq!(service.create().printed("python", &code), expected);
}

/// A living process's parent. One that has ended and waits to be reaped has none.
fn parent(pid: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    fields.next().filter(|state| *state != "Z")?;
    fields.next()?.parse().ok()
}

fn descendants(root: u32) -> Vec<u32> {
    let all = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    all.filter(|&pid| std::iter::successors(parent(pid), |&pid| parent(pid)).any(|above| above == root)).collect()
}

#[test]
fn no_process_runs_as_root_or_outlives_the_service() {
    for signal in ["KILL", "TERM"] {
        let mut service = Service::ready(&[]);
        let daemon = "import subprocess; subprocess.run('setsid sleep 600 >/dev/null 2>&1 &', shell=True)";
        service.create().printed("python", daemon);

        let named = |pid: &u32| fs::read_to_string(format!("/proc/{pid}/comm")).is_ok_and(|name| name == "sleep\n");
        wait_until("the daemon runs", || descendants(service.process.child.id()).iter().any(named));
        let processes = descendants(service.process.child.id());
        let daemon = processes.iter().copied().find(named).unwrap();
        assert_ne!(fs::metadata(format!("/proc/{daemon}")).unwrap().uid(), 0);

        service.process.signal(signal);
        assert_eq!(service.process.wait(), (signal == "TERM").then_some(0));
        wait_until("every process is gone", || processes.iter().all(|&pid| parent(pid).is_none()));
    }
}
