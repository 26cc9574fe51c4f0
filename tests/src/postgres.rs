//! A PostgreSQL server for one test.

use std::{
    env, fs,
    io::Write,
    net::{TcpListener, TcpStream},
    os::unix::{
        fs::{MetadataExt, PermissionsExt, chown},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use tempfile::TempDir;

use crate::{Outcome, Running, Workspace, root, skip, wait_for, wait_until};

/// The user and group `nobody`. The server refuses to run as root.
const NOBODY: u32 = 65534;

/// Whether this is the pass in which every workspace keeps its logs in the database that
/// `script/with-postgres` has started.
pub fn is_on_postgres() -> bool {
    env::var("PEAKLOG_TEST_STORE").is_ok_and(|store| store == "postgres")
}

/// The folder of the server's programs, if they are installed.
fn programs() -> Option<&'static Path> {
    static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let found = Command::new(root().join("script/with-postgres")).arg("--find").output().unwrap();
        found.status.success().then(|| String::from_utf8(found.stdout).unwrap().trim().into())
    });
    FOLDER.as_deref()
}

/// The rows of a workspace's log and its tenants, with their text readable.
pub(crate) fn dump(work: &Workspace) -> String {
    let place = work.read(".peaklog/store.toml");
    let schema = place.split_once("home = \"").unwrap().1.split('"').next().unwrap();
    let mut command = work.program(programs().unwrap().join("pg_dump"));
    command.env("PGOPTIONS", "-c bytea_output=escape").arg(format!("--schema={schema}*")).arg("--data-only");
    Running::start(command.arg(env::var("PEAKLOG_DATABASE_URL").unwrap()), b"").finish().ok().stdout
}

/// A server on a loopback port of its own, killed when dropped. Its user `peaklog` needs no password.
pub struct Postgres {
    pub port: u16,
    process: Option<Running>,
    folder: TempDir,
    is_root: bool,
}

impl Postgres {
    /// A new server. If none is installed, the calling test is skipped and must return.
    #[track_caller]
    pub fn start() -> Option<Self> {
        if programs().is_none() {
            skip("PostgreSQL's server is not installed");
            return None;
        }
        let mut server = Self::unstarted();
        let args =
            ["--username=peaklog", "--auth=trust", "--no-sync", "--no-locale", "--encoding=UTF8", "data"];
        server.run("initdb", &args).ok();
        server.restart();
        Some(server)
    }

    /// A standby that follows this server under `name`, which `synchronous_standby_names` may list.
    pub fn standby(&self, name: &str) -> Self {
        let mut standby = Self::unstarted();
        let source = format!("--dbname={}?application_name={name}", self.url());
        let args = ["--pgdata=data", "--checkpoint=fast", "--no-sync", "--write-recovery-conf", &source];
        standby.run("pg_basebackup", &args).ok();
        standby.restart();
        standby
    }

    fn unstarted() -> Self {
        let folder = TempDir::new().unwrap();
        let is_root = fs::metadata(folder.path()).unwrap().uid() == 0;
        if is_root {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        Self { port, process: None, folder, is_root }
    }

    pub fn url(&self) -> String {
        format!("postgres://peaklog@127.0.0.1:{}/postgres", self.port)
    }

    /// An empty folder whose commands make their logs in this server.
    pub fn workspace(&self) -> Workspace {
        let work =
            Workspace::empty().env("PEAKLOG_STORE", "postgres").env("PEAKLOG_DATABASE_SCHEMA", "peaklog");
        work.env("PEAKLOG_DATABASE_URL", self.url())
    }

    /// Runs statements, and returns what they print.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        self.try_sql(sql).ok().text()
    }

    pub fn try_sql(&self, sql: &str) -> Outcome {
        self.run(
            "psql",
            &["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--command", sql, &self.url()],
        )
    }

    /// Changes a setting that needs no restart, and waits until it holds.
    #[track_caller]
    pub fn set(&self, name: &str, value: &str) {
        self.sql(&format!("ALTER SYSTEM SET {name} = '{value}'"));
        self.sql("SELECT pg_reload_conf()");
        wait_until(name, || self.sql(&format!("SHOW {name}")) == value);
    }

    /// Writes a file in the server's folder, for it alone to read.
    pub fn write(&self, name: &str, content: &str) {
        let path = self.folder.path().join("data").join(name);
        fs::File::create(&path).unwrap().write_all(content.as_bytes()).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        if self.is_root {
            chown(&path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
    }

    /// Makes a standby the primary.
    pub fn promote(&self) {
        self.run("pg_ctl", &["promote", "--pgdata=data", "--wait"]).ok();
    }

    /// Stops it as a crash would.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            // This ends all its processes at once, and writes nothing more.
            process.signal("QUIT");
            process.finish();
        }
    }

    /// Starts it on its port, after a crash if it was running, and waits until it answers.
    pub fn restart(&mut self) {
        self.kill();
        let port = self.port.to_string();
        let mut command = self.program("postgres");
        command.args(["-D", "data", "-p", &port, "-h", "127.0.0.1", "-k", "", "-B", "2048"]);
        let mut process = Running::start(&mut command, b"");
        wait_for("PostgreSQL", || {
            assert!(process.is_running(), "{}", process.so_far());
            TcpStream::connect(("127.0.0.1", self.port)).ok()?;
            (self.try_sql("SELECT 1").code == Some(0)).then_some(())
        });
        self.process = Some(process);
    }

    /// What the server has logged since it was started.
    pub fn log(&mut self) -> String {
        self.process.as_mut().unwrap().so_far().stderr
    }

    /// The path of one of PostgreSQL's programs.
    pub fn path_of(&self, name: &str) -> PathBuf {
        programs().unwrap().join(name)
    }

    fn program(&self, name: &str) -> Command {
        let mut command = Command::new(self.path_of(name));
        command.env_clear().current_dir(self.folder.path());
        if self.is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn run(&self, name: &str, args: &[&str]) -> Outcome {
        Running::start(self.program(name).args(args), b"").finish()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.kill();
    }
}
