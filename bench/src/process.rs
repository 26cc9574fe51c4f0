//! The programs and the logs that scenarios share.

use std::{
    env,
    ffi::OsStr,
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    sync::LazyLock,
};

use anyhow::{Context, Result, ensure};
use peaklog_node::{Log, NewLog};
use tokio::runtime::{Builder, Runtime};
use wait4::Wait4;

/// Runs a future on this thread.
pub fn wait<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Builder::new_current_thread().enable_all().build().expect("a runtime"));
    RUNTIME.block_on(future)
}

pub fn new_log(dir: &Path) -> Result<Log> {
    Ok(wait(Log::create(dir, &NewLog::default()))?)
}

/// The built `peaklog`, in `dir` and on the log `dir/.peaklog`, whatever the user's environment names.
pub fn peaklog(dir: &Path, args: &[&str]) -> Command {
    command(&env::var_os("PEAKLOG_BIN").unwrap_or("peaklog".into()), dir, args)
}

/// The same for any build of it.
pub fn command(binary: &OsStr, dir: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(binary);
    command.args(args).current_dir(dir).env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path)));
    command.stdout(Stdio::null());
    command
}

/// Runs a command that must succeed. Returns its peak memory in MiB.
pub fn run(command: &mut Command) -> Result<f64> {
    finish(command.spawn()?).with_context(|| format!("{command:?}"))
}

pub fn finish(child: Child) -> Result<f64> {
    let ended = child.wait4()?;
    ensure!(ended.status.success(), "{}", ended.status);
    Ok(ended.rusage.maxrss as f64 / f64::from(1 << 20))
}

/// A server on loopback, killed when dropped.
pub struct Server {
    child: Child,
    /// Such as `127.0.0.1:40123`.
    pub address: String,
}

impl Server {
    /// Starts `command`, and waits for it to print its address.
    pub fn start(command: &mut Command) -> Result<Self> {
        let (output, writer) = std::io::pipe()?;
        let child = command.stdout(writer.try_clone()?).stderr(writer).spawn()?;
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut lines = BufReader::new(output).lines().map_while(Result::ok);
        let port = lines.find_map(|line| {
            Some(line.to_lowercase().split_once("listening on")?.1.split_once("127.0.0.1:")?.1.to_owned())
        });
        let port: String =
            port.context("the server did not start")?.chars().take_while(char::is_ascii_digit).collect();
        std::thread::spawn(move || lines.for_each(drop));
        Ok(Self { child, address: format!("127.0.0.1:{port}") })
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The bytes of a log's database, once nothing has it open.
pub fn store_bytes(dir: &Path) -> Result<f64> {
    Ok(fs::metadata(dir.join("log.sqlite"))?.len() as f64)
}
