//! The binary as a child process: run to its end, or left serving.

use std::collections::HashMap;
use std::fs;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use super::{HttpMcp, StdioMcp, assert_contains, free_ports, wait_until};

/// The binary, with none of the developer's own settings, so that no real account or proxy is used.
/// `NAFTIKO_RS` names another build to test in place of this one.
pub fn command(args: &[&str]) -> Command {
    let binary = std::env::var_os("NAFTIKO_RS").unwrap_or_else(|| env!("CARGO_BIN_EXE_naftiko-rs").into());
    let mut command = Command::new(std::path::absolute(binary).unwrap());
    for (name, _) in std::env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if ["E2B_", "NAFTIKO_", "OTEL_", "CLICOLOR"].iter().any(|start| upper.starts_with(start)) {
            command.env_remove(name);
        }
    }
    command.args(args).current_dir(env!("CARGO_MANIFEST_DIR")).stdin(Stdio::null());
    command
}

/// Runs the binary in the repository's root.
pub fn run(args: &[&str]) -> Run {
    Run::of(command(args))
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(mut command: Command) -> Run {
        let stdout = NamedTempFile::new().unwrap();
        command.stdout(stdout.reopen().unwrap());
        let mut process = Server::spawn(command);
        let code = process.wait();
        let stdout = String::from_utf8_lossy(&fs::read(stdout.path()).unwrap()).into_owned();
        let run = Run { code, stdout, stderr: process.stderr() };
        assert!(!run.stderr.contains("panicked at"), "{}", run.stderr);
        run
    }

    /// Asserts the exit status.
    #[track_caller]
    pub fn exits(self, code: i32) -> Run {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that stdout or stderr holds `part`.
    #[track_caller]
    pub fn says(self, part: &str) -> Run {
        assert_contains(&format!("{}{}", self.stdout, self.stderr), part);
        self
    }

    /// Stdout as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

/// A scratch working folder, and the environment to run in it with.
pub struct Folder {
    root: Arc<TempDir>,
    env: Vec<(String, String)>,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder { root: TempDir::new().unwrap().into(), env: Vec::new() };
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn env(mut self, name: &str, value: &str) -> Folder {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn root(&self) -> &Path {
        self.root.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = command(args);
        command.current_dir(self.root()).envs(self.env.iter().cloned());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(self.command(args))
    }

    /// Runs `serve` with each declared port moved to a free one, and waits for them all.
    #[track_caller]
    pub fn serve(&self, args: &[&str], declared: &[u16]) -> Server {
        let mut server = Server::start(|| self.command(&[&["serve"], args].concat()), declared);
        server.folder = Some(self.root.clone());
        server
    }

    /// Runs `serve --stdio`, as an MCP client does.
    pub fn stdio(&self, args: &[&str]) -> StdioMcp {
        let mut mcp = StdioMcp::start(self.command(&[&["serve", "--stdio"], args].concat()));
        mcp.server.folder = Some(self.root.clone());
        mcp
    }
}

/// A running process, which is stopped when this is dropped.
pub struct Server {
    pub child: Child,
    log: NamedTempFile,
    ports: HashMap<u16, u16>,
    /// Keeps its working folder from being removed.
    folder: Option<Arc<TempDir>>,
}

impl Server {
    pub fn spawn(mut command: Command) -> Server {
        let log = NamedTempFile::new().unwrap();
        Server {
            child: command.stderr(log.reopen().unwrap()).spawn().unwrap(),
            log,
            ports: HashMap::new(),
            folder: None,
        }
    }

    /// [`Server::stderr`] stays empty.
    pub fn spawn_with_stderr(mut command: Command, stderr: impl Into<Stdio>) -> Server {
        let child = command.stderr(stderr).spawn().unwrap();
        Server { child, log: NamedTempFile::new().unwrap(), ports: HashMap::new(), folder: None }
    }

    /// Adds `--port DECLARED=FREE` flags to a `serve` command.
    #[track_caller]
    pub fn start(serve: impl Fn() -> Command, declared: &[u16]) -> Server {
        // Another test may take a port between its picking and its use.
        for _ in 0..5 {
            let ports: HashMap<u16, u16> = declared.iter().copied().zip(free_ports(declared.len())).collect();
            let mut command = serve();
            command.args(ports.iter().map(|(declared, free)| format!("--port={declared}={free}")));
            command.stdout(Stdio::null());
            let mut server = Server::spawn(command);
            server.ports = ports;
            wait_until("the server listens", || {
                let listens = |port: &u16| TcpStream::connect(("127.0.0.1", *port)).is_ok();
                server.ports.values().all(listens) || !server.is_running()
            });
            if server.is_running() {
                return server;
            }
            assert_contains(&server.stderr(), "in use");
        }
        panic!("found no free port");
    }

    /// Where a declared port was moved to.
    pub fn port(&self, declared: u16) -> u16 {
        self.ports[&declared]
    }

    pub fn url(&self, declared: u16, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port(declared))
    }

    pub fn mcp(&self, declared: u16) -> HttpMcp {
        HttpMcp::connect(&self.url(declared, "/mcp"), &[])
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap()).into_owned()
    }

    #[track_caller]
    pub fn wait_for_log(&self, part: &str) {
        let deadline = std::time::Instant::now() + super::PATIENCE / 2;
        wait_until(part, || self.stderr().contains(part) || std::time::Instant::now() > deadline);
        assert_contains(&self.stderr(), part);
    }

    /// Sends a signal by its name, such as `HUP`.
    pub fn signal(&self, name: &str) {
        let line = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Waits for the end, and returns the exit status.
    #[track_caller]
    pub fn wait(&mut self) -> Option<i32> {
        // Long, because a first run of code installs a kernel.
        let deadline = std::time::Instant::now() + super::PATIENCE * 5;
        while self.is_running() {
            assert!(std::time::Instant::now() < deadline, "the process does not end:\n{}", self.stderr());
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        self.child.wait().unwrap().code()
    }

    /// Sends SIGTERM, and returns the exit status.
    #[track_caller]
    pub fn stop(&mut self) -> Option<i32> {
        self.signal("TERM");
        self.wait()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("the process logged:\n{}", self.stderr());
        }
    }
}
