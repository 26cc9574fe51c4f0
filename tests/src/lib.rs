//! What the tests share: Anvil, a folder to run `peaklog` in, a running node, and documents as tests.
//!
//! ```text
//! let anvil = Anvil::start();
//! let work = Workspace::anchored_on(&anvil);             // init and deploy
//! work.write("a.txt", "hello");
//! work.run(&["stamp", "a.txt"]).ok();
//! work.run(&["verify", "a.txt"]).exit(3).says("pending");
//! ```

mod anvil;
mod document;
mod evm;
mod node;
mod other_node;
mod postgres;
mod process;
pub mod proxy;
mod workspace;

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

pub use anvil::Anvil;
pub use document::{run_document, run_document_in};
pub use evm::compile;
pub use node::{Node, Reply, http};
pub use other_node::OtherNode;
pub use postgres::{Postgres, is_on_postgres};
pub use process::{Outcome, Running};
pub use workspace::Workspace;

/// How long anything may take on a loaded machine.
pub const MAX_WAIT: Duration = Duration::from_secs(120);

/// The top folder of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The `peaklog` under test: `PEAKLOG_BIN`, or the one built beside this test.
pub fn binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
        if let Some(path) = env::var_os("PEAKLOG_BIN") {
            return path.into();
        }
        let profile = env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned();
        // Cargo does not build another package's binary for a test, and a stale one would mislead.
        if let Some(cargo) = env::var_os("CARGO") {
            let mut build = Command::new(cargo);
            build.args(["build", "--quiet", "--workspace", "--bins"]).current_dir(root());
            build.args(profile.ends_with("release").then_some("--release"));
            assert!(build.status().unwrap().success(), "peaklog does not build");
        }
        profile.join("peaklog")
    });
    &BINARY
}

/// The folder of the pinned `anvil`, `cast` and `forge`.
pub fn tools() -> PathBuf {
    let tools = root().join(".tools/bin");
    assert!(
        tools.join("anvil").exists(),
        "Foundry is not installed: use script/test, or `. script/env` in bash"
    );
    tools
}

/// Asks again and again until there is an answer.
#[track_caller]
pub fn wait_for<T>(what: &str, mut answer: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + MAX_WAIT;
    let mut pause = Duration::from_millis(2);
    loop {
        if let Some(answer) = answer() {
            return answer;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(pause);
        pause = (pause * 5 / 4).min(Duration::from_millis(200));
    }
}

/// Waits until a condition holds.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// Says that the calling test is skipped, which is a failure in CI.
#[track_caller]
pub fn skip(why: &str) {
    assert!(!env::var("CI").is_ok_and(|ci| ci == "true"), "CI may not skip a test: {why}");
    let test = thread::current().name().unwrap_or("a test").to_owned();
    // `eprintln!` would be captured, and hidden because the test passes.
    std::io::Write::write_all(&mut std::io::stderr(), format!("skipped {test}: {why}\n").as_bytes()).unwrap();
}

/// Whether a program is missing from `PATH`. If it is, the calling test is skipped and must return.
#[track_caller]
#[must_use]
pub fn lacks(program: &str) -> bool {
    let is_there =
        env::split_paths(&env::var_os("PATH").unwrap()).any(|folder| folder.join(program).exists());
    if !is_there {
        skip(&format!("{program} is not on PATH"));
    }
    !is_there
}

/// Skips the calling test unless this program, which the README does not ask for, is on `PATH`.
#[macro_export]
macro_rules! needs {
    ($program:literal) => {
        if $crate::lacks($program) {
            return;
        }
    };
}

/// Starts a test of something that only SQLite has, such as its files. The pass on PostgreSQL leaves it out.
#[macro_export]
macro_rules! only_on_sqlite {
    () => {
        if $crate::is_on_postgres() {
            return;
        }
    };
}

/// A file or folder among other people's test vectors, which are in `PEAKLOG_VECTORS`. Without that, skips.
#[track_caller]
pub fn public_vectors(name: &str) -> Option<PathBuf> {
    let Some(folder) = env::var_os("PEAKLOG_VECTORS") else {
        skip("PEAKLOG_VECTORS is not set");
        return None;
    };
    let path = Path::new(&folder).join(name);
    assert!(path.exists(), "PEAKLOG_VECTORS has no {name}");
    Some(path)
}

/// One of the format's frozen files.
pub fn vector(name: &str) -> PathBuf {
    root().join("tests/vectors/peaklog-v1").join(name)
}
