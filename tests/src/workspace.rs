//! A folder to run `peaklog` in.

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use serde_json::Value;
use tempfile::TempDir;
use tokio::net::TcpSocket;

use crate::{Anvil, Outcome, Running, binary, is_on_postgres, postgres, root};

/// A temporary folder, and an environment that takes only `PATH` from the user's. The built `peaklog`
/// and the pinned Foundry come first on it.
pub struct Workspace {
    /// It holds `work`, where commands run, and `home`.
    temporary: TempDir,
    env: BTreeMap<String, OsString>,
}

impl Workspace {
    /// An empty folder. `ETH_RPC_URL` is [`Workspace::dead_url`], so that no chain is reached by accident.
    pub fn empty() -> Self {
        let temporary = TempDir::new().unwrap();
        let home = temporary.path().join("home");
        fs::create_dir(&home).and_then(|()| fs::create_dir(temporary.path().join("work"))).unwrap();
        let ours = [binary().parent().unwrap().to_owned(), root().join(".tools/bin")];
        let path =
            env::join_paths(ours.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
        let work = Self { temporary, env: BTreeMap::new() };
        let work = work.env("PATH", path).env("HOME", home).env("ETH_RPC_URL", Self::dead_url());
        if !is_on_postgres() {
            return work;
        }
        work.env("PEAKLOG_STORE", "postgres")
            .env("PEAKLOG_DATABASE_URL", env::var("PEAKLOG_DATABASE_URL").unwrap())
    }

    /// A folder with a new log in `.peaklog`.
    pub fn with_log() -> Self {
        let work = Self::empty();
        work.run(&["init"]).ok();
        work
    }

    /// A folder with a new log that is registered on `anvil`.
    pub fn anchored_on(anvil: &Anvil) -> Self {
        let work = Self::with_log().env("ETH_RPC_URL", anvil.url());
        work.run(&["deploy", "--broadcast"]).ok();
        work
    }

    /// A loopback URL that refuses connections. This process holds the port, so nothing else can take it.
    pub fn dead_url() -> String {
        static HELD: LazyLock<TcpSocket> = LazyLock::new(|| {
            let socket = TcpSocket::new_v4().unwrap();
            socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
            socket
        });
        format!("http://{}", HELD.local_addr().unwrap())
    }

    /// Sets a variable for every later command.
    #[must_use]
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.insert(name.into(), value.as_ref().into());
        self
    }

    /// Takes a variable away from every later command.
    #[must_use]
    pub fn without_env(mut self, name: &str) -> Self {
        self.env.remove(name);
        self
    }

    /// The absolute path of a name in the folder.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.temporary.path().join("work").join(name)
    }

    /// Writes a file, and any folders above it.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, content)).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        let path = self.path(name);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    #[track_caller]
    pub fn read_json(&self, name: impl AsRef<Path>) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Whether these bytes are anywhere in the folder `.peaklog`, or in its tables in PostgreSQL.
    pub fn stores(&self, needle: impl AsRef<[u8]>) -> bool {
        let needle = needle.as_ref();
        let files = walkdir::WalkDir::new(self.path(".peaklog")).into_iter();
        let contents = files.filter_map(|file| fs::read(file.unwrap().path()).ok());
        let dump = is_on_postgres().then(|| postgres::dump(self).into_bytes());
        contents.chain(dump).any(|bytes| bytes.windows(needle.len()).any(|window| window == needle))
    }

    /// Any program, set up to run in the folder. Start it with [`Running::start`].
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env_clear();
        if is_on_postgres() {
            // All tests share one database, so each log that a command makes needs a schema of its own.
            command.env("PEAKLOG_DATABASE_SCHEMA", format!("log_{:x}", fastrand::u64(..)));
        }
        command.envs(&self.env);
        command
    }

    /// Starts `peaklog` in the background.
    pub fn spawn(&self, args: &[&str]) -> Running {
        Running::start(self.program(binary()).args(args), b"")
    }

    /// Runs `peaklog` to its end.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Outcome {
        self.spawn(args).finish()
    }

    /// Runs `peaklog` with `input` on stdin.
    #[track_caller]
    pub fn run_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        Running::start(self.program(binary()).args(args), input.as_ref()).finish()
    }

    /// Runs `peaklog` with more variables.
    #[track_caller]
    pub fn run_with_env(&self, args: &[&str], env: &[(&str, &str)]) -> Outcome {
        Running::start(self.program(binary()).args(args).envs(env.iter().copied()), b"").finish()
    }

    /// Runs a bash script, which stops at its first failure.
    #[track_caller]
    pub fn shell(&self, script: &str) -> Outcome {
        Running::start(self.program("bash").args(["-euo", "pipefail", "-c", script]), b"").finish()
    }

    /// Creates an API token.
    #[track_caller]
    pub fn token(&self, name: &str, scope: &str) -> String {
        self.run(&["token", "create", name, "--scope", scope]).ok().text()
    }
}
