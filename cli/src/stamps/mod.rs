//! Commands that get receipts from a log: `stamp`, `upgrade` and `prove`.

pub mod prove;
mod show;
pub mod stamp;
pub mod upgrade;

use clap::Args;
use peaklog_node::{chain::Period, evidence::Wait};

#[derive(Args, Clone, Copy)]
struct WaitArgs {
    /// Return only once there is a final anchor, which `peaklog serve` or `peaklog anchor` makes
    #[arg(long)]
    wait: bool,
    /// Stop waiting after this long, such as 90s or 1h, with exit code 3
    #[arg(long, value_name = "DURATION", requires = "wait")]
    timeout: Option<Period>,
}

impl WaitArgs {
    /// `None` without `--wait`.
    fn to_wait(self) -> Option<Wait> {
        self.wait.then(|| Wait::new(self.timeout.map(|period| period.0)))
    }
}
