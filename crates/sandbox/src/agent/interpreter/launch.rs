//! How each language's kernel is started.

use std::{
    fs, io,
    net::Ipv4Addr,
    path::Path,
    process::{Command, Stdio},
    sync::atomic::{AtomicU16, Ordering},
};

use jupyter_protocol::{ConnectionInfo, connection_info::Transport};
use naftiko_e2b_wire::{StringMap, interpreter::Context};

use crate::{
    ByteSize,
    agent::{Setup, packages},
    host::Bundle,
    jail::HOME,
    language::{self, KernelSpec},
    token,
};

const PYTHON_KERNEL_FILE: &str = "/run/naftiko_kernel.py";

/// Above the ports that Linux hands out, and a network namespace is ours alone, so these are free.
const FIRST_PORT: u16 = 61000;
const PORTS_PER_KERNEL: u16 = 5;
const PORT_SETS: u16 = 900;

/// V8 claims this much at start without using it.
const DENO_RESERVED: ByteSize = ByteSize(1280 << 20);

const DENO_START: &str = "/run/deno";
const DENO_SETTINGS: [&str; 2] = ["deno.json", "deno.jsonc"];

pub struct Recipe {
    spec: KernelSpec,
    is_deno: bool,
    /// Code to run, unseen, before any of the caller's.
    pub prelude: &'static str,
    pub reserved_memory: ByteSize,
}

impl Recipe {
    pub fn new(language: &str, setup: &Setup) -> io::Result<Self> {
        let plain = |spec| Self { spec, is_deno: false, prelude: "", reserved_memory: ByteSize(0) };
        let (Some(bundle), Some(kernels)) = (Bundle::of(language), &setup.kernels) else {
            let spec = setup.other_kernels.iter().find(|spec| spec.runs(language)).cloned();
            return spec.map(plain).ok_or_else(|| io::Error::other("there is no such kernel"));
        };
        // An absolute `program` stands for itself.
        let spec = |program: &str, arguments: &[&str]| {
            let program = bundle.folder(kernels).join("bin").join(program).to_string_lossy().into_owned();
            let arguments = arguments.iter().chain(&["{connection_file}"]).map(ToString::to_string);
            KernelSpec { argv: [program].into_iter().chain(arguments).collect(), ..KernelSpec::default() }
        };
        Ok(match language {
            language::PYTHON => {
                if !Path::new(PYTHON_KERNEL_FILE).exists() {
                    fs::write("/run/naftiko_as_script.py", include_str!("../../../assets/as_script.py"))?;
                    fs::write(PYTHON_KERNEL_FILE, include_str!("../../../assets/kernel.py"))?;
                }
                plain(spec(packages::PYTHON, &[PYTHON_KERNEL_FILE, "-f"]))
            }
            // `-I` keeps a caller's `random.py` from standing in for the kernel's.
            language::BASH => plain(spec("python", &["-I", "-m", "bash_kernel", "-f"])),
            _ => Self {
                spec: KernelSpec {
                    interrupt_mode: "message".into(),
                    ..spec("deno", &["jupyter", "--kernel", "--conn"])
                },
                is_deno: true,
                prelude: concat!(
                    include_str!("../../../assets/imports.js"),
                    include_str!("../../../assets/prelude.js")
                ),
                reserved_memory: DENO_RESERVED,
            },
        })
    }

    pub fn interrupts_by_message(&self) -> bool {
        self.spec.interrupt_mode == "message"
    }

    /// The command that starts the kernel, and where it will listen.
    pub fn command(&self, context: &Context, environment: &StringMap) -> io::Result<(Command, ConnectionInfo)> {
        let connection = next_connection()?;
        let connection_file = format!("/run/kernel-{}.json", connection.shell_port);
        fs::write(&connection_file, serde_json::to_vec(&connection)?)?;
        let cwd = Path::new(HOME).join(&context.cwd);
        fs::create_dir_all(&cwd).map_err(|error| io::Error::other(format!("cannot use {}: {error}", cwd.display())))?;

        let folder = self.spec.folder.to_string_lossy();
        let fill =
            |word: &String| word.replace("{connection_file}", &connection_file).replace("{resource_dir}", &folder);
        let mut argv = self.spec.argv.iter().map(fill);
        let mut command = Command::new(argv.next().unwrap_or_default());
        command.args(argv).current_dir(&cwd).env_clear().envs(environment).envs(&self.spec.env);
        if self.is_deno && !DENO_SETTINGS.iter().any(|name| cwd.join(name).exists()) {
            // Deno looks in `node_modules` only if the folder that it starts in says so. The prelude then moves on.
            fs::create_dir_all(DENO_START)?;
            fs::write(Path::new(DENO_START).join(DENO_SETTINGS[0]), r#"{"nodeModulesDir": "manual"}"#)?;
            command.current_dir(DENO_START).env("NAFTIKO_CWD", &cwd);
        }
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        Ok((command, connection))
    }
}

fn next_connection() -> io::Result<ConnectionInfo> {
    static STARTED: AtomicU16 = AtomicU16::new(0);
    let port = FIRST_PORT + STARTED.fetch_add(1, Ordering::Relaxed) % PORT_SETS * PORTS_PER_KERNEL;
    Ok(ConnectionInfo {
        ip: Ipv4Addr::LOCALHOST.to_string(),
        transport: Transport::TCP,
        shell_port: port,
        iopub_port: port + 1,
        stdin_port: port + 2,
        control_port: port + 3,
        hb_port: port + 4,
        key: token::random::<16>().map_err(io::Error::other)?,
        signature_scheme: "hmac-sha256".into(),
        kernel_name: Some("sandbox".into()),
    })
}
