//! The one verdict that the findings of a check add up to.

use peaklog_prover::Verdict;

use super::Checked;
use crate::{Cause, Error};

/// The verdict on a store and its chains together.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conclusion {
    /// `Intact` only if the store is sound and every chain that was asked agrees with it.
    pub verdict: Verdict,
    /// The cause, unless it is intact.
    pub code: Option<String>,
    /// The next step. Damage has none here, since each [`Damage`](super::Damage) names its own remedy.
    pub hint: Option<String>,
}

impl Checked {
    /// Sums up the findings. Damage counts first, and then the chain with the worst verdict.
    pub fn conclusion(&self) -> Conclusion {
        if !self.damage.is_empty() {
            let code = Some(Cause::StoreDamaged.code().into());
            return Conclusion { verdict: Verdict::Invalid, code, hint: None };
        }
        let worst_chain = self.chains.iter().max_by_key(|chain| match chain.verdict {
            Verdict::Proven | Verdict::Intact => 0,
            Verdict::Pending => 1,
            Verdict::Unchecked => 2,
            Verdict::Invalid => 3,
        });
        let mut conclusion = match worst_chain {
            Some(chain) => {
                Conclusion { verdict: chain.verdict, code: chain.code.clone(), hint: chain.hint.clone() }
            }
            None => Conclusion { verdict: Verdict::Intact, code: None, hint: None },
        };
        if let Some(behind) = &self.behind {
            let refusal = Error::from(behind.clone());
            conclusion.hint = refusal.hint;
            // The settings may name an earlier generation than the one that the log is behind. The chain then
            // agrees with the log, though the log lacks anchored entries.
            if conclusion.verdict == Verdict::Intact && !self.chains.is_empty() {
                conclusion.verdict = Verdict::Invalid;
                conclusion.code = Some(refusal.code.into());
            }
        }
        conclusion
    }
}
