//! A database of one test's own, on loopback, with a user `clerk` and a certificate for `localhost`.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::support::{Folder, Run, Server, free_ports, wait_until};

pub const PASSWORD: &str = "Tr1cky@pass/word";
const NOBODY: u32 = 65534;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Postgres,
    MariaDb,
    Sqlite,
}

pub struct Database {
    pub kind: Kind,
    pub port: u16,
    /// Whether the server offers TLS when it is next started.
    pub has_tls: bool,
    server: Option<Server>,
    pub folder: Folder,
}

impl Database {
    pub fn new(kind: Kind, schema: &str) -> Database {
        let mut database =
            Database { kind, port: free_ports(1)[0], has_tls: true, server: None, folder: Folder::with(&[]) };
        // Neither server will run as root.
        if database.folder.root().metadata().unwrap().uid() == 0 {
            std::os::unix::fs::chown(database.folder.root(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        match kind {
            Kind::Postgres => database.set_up_postgres(),
            Kind::MariaDb => database.set_up_mariadb(),
            Kind::Sqlite => {}
        }
        database.sql(schema);
        database
    }

    fn set_up_postgres(&mut self) {
        self.make_certificates();
        let options = "-D data -U postgres -E UTF8 --locale C --auth-local trust --auth-host scram-sha-256 --no-sync";
        Run::of(self.command(&postgres_program("initdb"), options)).exits(0);
        let rules = self.folder.read("data/pg_hba.conf");
        self.folder.write("data/pg_hba.conf", format!("hostssl all holder 127.0.0.1/32 cert\n{rules}"));
        self.start();
        self.sql(&format!("create user clerk superuser password '{PASSWORD}'; create user holder"));
    }

    fn set_up_mariadb(&mut self) {
        self.make_certificates();
        let options = format!("{} --auth-root-authentication-method=normal --skip-test-db", self.mariadb_options());
        Run::of(self.command("mariadb-install-db", &options)).exits(0);
        self.folder.write("data/shop/db.opt", "default-character-set=utf8mb4\n");
        let owner = self.folder.root().metadata().unwrap();
        std::os::unix::fs::chown(self.folder.path("data/shop"), Some(owner.uid()), Some(owner.gid())).unwrap();
        self.start();
        self.sql(&format!(
            "create user clerk identified by '{PASSWORD}'; grant all on shop.* to clerk;
             create user holder require x509; grant all on shop.* to holder"
        ));
    }

    fn make_certificates(&self) {
        let signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost";
        for (name, options) in [("ca", ""), ("stranger", ""), ("server", signed), ("holder", signed)] {
            let key = format!("-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key");
            let options = format!("req -x509 {key} -subj /CN={name} -out {name}.pem {options}");
            Run::of(self.command("openssl", &options)).exits(0);
        }
    }

    fn mariadb_options(&self) -> String {
        let small = "--innodb-buffer-pool-size=16M --innodb-log-file-size=4M --skip-name-resolve";
        // At its start a server deletes the temporary tables that it finds, so no two may share their folder.
        format!("--no-defaults --datadir={} --tmpdir={} {small}", self.path("data"), self.path(""))
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.path(name).display().to_string()
    }

    /// It runs in the folder, as the folder's owner.
    fn command(&self, program: &str, options: &str) -> Command {
        let (mut command, owner) = (Command::new(program), self.folder.root().metadata().unwrap());
        command.args(options.split_whitespace()).current_dir(self.folder.root()).uid(owner.uid()).gid(owner.gid());
        command.env_clear().env("PATH", "/usr/bin:/bin:/usr/sbin").env("HOME", self.folder.root()).stdin(Stdio::null());
        command
    }

    pub fn start(&mut self) {
        let (port, root) = (self.port, self.path(""));
        let mut command = if self.kind == Kind::Postgres {
            let tls = format!(
                "-c ssl_cert_file={root}server.pem -c ssl_key_file={root}server.key -c ssl_ca_file={root}ca.pem"
            );
            let options =
                format!("-D data -h 127.0.0.1 -p {port} -k {root} -F -c timezone=UTC -c ssl={} {tls}", self.has_tls);
            self.command(&postgres_program("postgres"), &options)
        } else {
            let tls = format!("--ssl-cert={root}server.pem --ssl-key={root}server.key --ssl-ca={root}ca.pem");
            let place =
                format!("--bind-address=127.0.0.1 --port={port} --socket={root}socket --default-time-zone=+00:00");
            let tls = if self.has_tls { &tls } else { "--skip-ssl" };
            self.command("mariadbd", &format!("{} {place} {tls}", self.mariadb_options()))
        };
        command.stdout(Stdio::null());
        let mut server = Server::spawn(command);
        wait_until("the database takes connections", || {
            assert!(server.is_running(), "{}", server.stderr());
            Run::of(self.client("select 1")).code == Some(0)
        });
        self.server = Some(server);
    }

    /// Ends the server with no goodbye to anybody.
    pub fn kill(&mut self) {
        if let Some(mut server) = self.server.take() {
            // PostgreSQL is many processes, and this is how it ends them all at once.
            server.signal(if self.kind == Kind::Postgres { "QUIT" } else { "KILL" });
            server.wait();
        }
    }

    fn client(&self, sql: &str) -> Command {
        let (port, root) = (self.port, self.path(""));
        let mut command = match self.kind {
            Kind::Postgres => {
                self.command(&postgres_program("psql"), &format!("-XqAt -h {root} -p {port} -U postgres -c"))
            }
            Kind::MariaDb => self.command("mariadb", &format!("--no-defaults -N -S {root}socket -u root shop -e")),
            Kind::Sqlite => self.command("sqlite3", "shop.db"),
        };
        command.arg(sql);
        command
    }

    /// Runs SQL through the database's own client, and gives what that prints.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        Run::of(self.client(sql)).exits(0).stdout.trim().to_owned()
    }

    pub fn url(&self) -> String {
        match self.kind {
            Kind::Postgres => format!("postgres://clerk:{PASSWORD}@127.0.0.1:{}/postgres", self.port),
            Kind::MariaDb => format!("mysql://clerk:{PASSWORD}@127.0.0.1:{}/shop", self.port),
            Kind::Sqlite => format!("sqlite:{}", self.path("shop.db")),
        }
    }

    /// The server's ids of the connections on which `clerk` sleeps.
    pub fn sleepers(&self) -> Vec<String> {
        let found = self.sql(match self.kind {
            Kind::Postgres => "select pid from pg_stat_activity where wait_event = 'PgSleep'",
            _ => "select id from information_schema.processlist where state = 'User sleep'",
        });
        found.lines().map(str::to_owned).collect()
    }

    pub fn end_connection(&self, id: &str) {
        self.sql(&if self.kind == Kind::Postgres {
            format!("select pg_terminate_backend({id})")
        } else {
            format!("kill {id}")
        });
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Debian keeps these out of the path, in a folder for each version.
fn postgres_program(name: &str) -> String {
    let versions = fs::read_dir("/usr/lib/postgresql").expect("PostgreSQL is not installed: run `make test-tools`");
    let programs = versions.map(|version| version.unwrap().path().join("bin"));
    let folder: PathBuf = programs.filter(|folder| folder.join("initdb").exists()).max().unwrap();
    folder.join(name).display().to_string()
}
