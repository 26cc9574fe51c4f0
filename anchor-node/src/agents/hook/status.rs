//! How a tool ended, as far as the agent says. Where it does not say, the outcome has no status.

use super::tools::{self, GEMINI_SHELL};
use crate::agents::payload::Fields;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Ok,
    Error,
    Denied,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Error => "error",
            Self::Denied => "denied",
        }
    }

    fn of_exit_code(code: &str) -> Option<Self> {
        Some(if code.trim().parse::<i64>().ok()? == 0 { Self::Ok } else { Self::Error })
    }

    /// The status in a call of the hook after a tool, which is `PostToolUse` or `AfterTool`.
    pub fn after_tool(tool: &str, call: &Fields) -> Option<Self> {
        let response = call.object("tool_response");
        let text = call.text("tool_response");
        let is_true = |name| response.raw(name) == Some("true");
        // Only Gemini CLI puts a failure under `error`. For the others, that would be the tool's own data.
        let is_gemini = call.text("hook_event_name").as_deref() == Some("AfterTool");
        if is_gemini && response.has("error") || is_true("isError") || is_true("interrupted") {
            return Some(Self::Error);
        }
        match tool {
            GEMINI_SHELL => gemini_shell(&response.text("llmContent")?, response.text("returnDisplay")),
            // Codex gives a command's output alone, however the command ended.
            tools::BASH if text.is_some() => None,
            // A command that goes on in the background has not ended.
            tools::BASH if response.has("backgroundTaskId") => None,
            tools::CURSOR_SHELL => {
                Self::of_exit_code(Fields::parse(&call.text("tool_output")?).ok()?.raw("exitCode")?)
            }
            tools::PATCH => Self::of_exit_code(text?.lines().next()?.strip_prefix("Exit code: ")?),
            _ => Some(Self::Ok),
        }
    }
}

/// Gemini CLI writes a command's output, and below it the exit code or signal if there was a failure, and the
/// process group once the command has ended. `display` is the output alone.
fn gemini_shell(report: &str, display: Option<String>) -> Option<Status> {
    let mut lines = report.lines().rev().skip_while(|line| *line == "</untrusted_context>");
    lines.next().filter(|line| line.starts_with("Process Group PGID: "))?;
    let mut lines =
        lines.skip_while(|line| line.starts_with("Background PIDs: ") || *line == "Signal: (none)");
    let last = lines.next()?;
    let status = match last.split_once(": ") {
        Some(("Exit Code", code)) => Status::of_exit_code(code),
        Some(("Signal", _)) => Some(Status::Error),
        _ => return Some(Status::Ok),
    };
    // The command may have printed that line itself.
    let is_output = display.is_some_and(|display| display.trim_end().lines().last() == Some(last));
    status.filter(|_| !is_output)
}

#[cfg(test)]
mod tests {
    use super::{Status, gemini_shell};

    #[test]
    fn gemini_clis_report_is_read_from_its_end() {
        for (report, display, status) in [
            ("Output: a\nProcess Group PGID: 1", "a", Some(Status::Ok)),
            ("Output: Exit Code: 7\nProcess Group PGID: 1", "Exit Code: 7", Some(Status::Ok)),
            (
                "Output: a\nExit Code: 0\nExit Code: 7\nProcess Group PGID: 1",
                "a\nExit Code: 0",
                Some(Status::Error),
            ),
            ("Output: (empty)\nSignal: 9\nProcess Group PGID: 1", "", Some(Status::Error)),
            ("Output: a\nExit Code: 7\nProcess Group PGID: 1", "a\nExit Code: 7", None),
            ("Command moved to background (PID: 1).", "", None),
        ] {
            let report = format!("<untrusted_context>\n{report}\n</untrusted_context>");
            assert_eq!(gemini_shell(&report, Some(display.into())), status, "{report}");
        }
    }
}
