//! The transport to a server that is a child process.

use std::{env, ffi::OsString, path::Path, process::Stdio, time::Duration};

use tokio::{
    io::{AsyncWriteExt, BufReader},
    process::{ChildStdin, ChildStdout, Command},
    sync::mpsc,
    time::sleep,
};

use super::{FromServer, read_line};
use crate::{Error, ErrorKind, Result};

/// How long a server may go on after its input was closed, before it is killed.
const TIME_TO_EXIT: Duration = Duration::from_secs(5);

/// Runs the server until it ends, and returns its exit code. Its input is closed when `outgoing` ends.
pub(super) async fn serve(
    command: &[OsString],
    outgoing: mpsc::Receiver<String>,
    incoming: mpsc::Sender<FromServer>,
) -> Result<u8> {
    let (program, arguments) = command
        .split_first()
        .ok_or_else(|| ErrorKind::Usage.error("usage", "the server's command is empty"))?;
    // The program is not named, as a mistyped command may start with `API_KEY=...`.
    let failed = |error| Error::io(Path::new("the MCP server's command"), &error);
    let mut child = Command::new(program)
        .args(arguments)
        .env_clear()
        .envs(environment_without_secrets())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(failed)?;
    let stdin = child.stdin.take().expect("stdin is piped");
    let stdout = child.stdout.take().expect("stdout is piped");

    let overdue = async {
        send_all(stdin, outgoing).await;
        sleep(TIME_TO_EXIT).await;
    };
    let ended = async {
        receive_all(stdout, incoming).await?;
        child.wait().await.map_err(failed)
    };
    tokio::select! {
        status = ended => Ok(status?.code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX)),
        () = overdue => Ok(0),
    }
}

/// This process's environment without Peaklog's own variables, and without any copy of the token.
fn environment_without_secrets() -> impl Iterator<Item = (OsString, OsString)> {
    let token = env::var("PEAKLOG_TOKEN").unwrap_or_default();
    env::vars_os().filter(move |(name, value)| {
        let holds_token = !token.trim().is_empty() && value.to_string_lossy().contains(token.trim());
        !name.to_string_lossy().starts_with("PEAKLOG_") && !holds_token
    })
}

async fn send_all(mut stdin: ChildStdin, mut outgoing: mpsc::Receiver<String>) {
    while let Some(line) = outgoing.recv().await {
        if stdin.write_all((line + "\n").as_bytes()).await.is_err() {
            return;
        }
    }
}

async fn receive_all(stdout: ChildStdout, incoming: mpsc::Sender<FromServer>) -> Result<()> {
    let mut stdout = BufReader::new(stdout);
    while let Some(line) = read_line(&mut stdout).await.map_err(|error| error.within("the MCP server"))? {
        // The receiver lives for as long as this sender does.
        let _ = incoming.send(FromServer::Message(line)).await;
    }
    Ok(())
}
