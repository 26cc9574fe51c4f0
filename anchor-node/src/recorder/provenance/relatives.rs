//! The runs that `parent_run` and `continues` link to a run, and whether a link is only a claim.

use std::rc::Rc;

use peaklog_prover::Code;

use super::{
    Relation,
    checked::{Checked, CheckedRun},
    edited,
};
use crate::Result;

/// A run that is linked to another.
#[derive(Clone)]
pub(super) struct Relative {
    pub run: Rc<CheckedRun>,
    /// What it is to the other.
    pub relation: Relation,
    /// The token that made the link, if it may not write to the run that the link names.
    pub claimed_by: Option<String>,
}

impl Checked<'_, '_> {
    /// The runs that `run`'s opening names, then those whose openings name it.
    pub fn relatives(&mut self, run: &CheckedRun) -> Result<Vec<Relative>> {
        if let Some(known) = self.known_relatives.get(&run.row.id) {
            return Ok(known.clone());
        }
        let mut relatives = Vec::new();
        for (field, relation) in [("continues", Relation::Earlier), ("parent_run", Relation::Parent)] {
            if let Some(target) = self.linked_run(run, field)? {
                let claimed_by = self.claimant(run.opening.source(), &target)?;
                relatives.push(Relative { run: target, relation, claimed_by });
            }
        }
        for (field, relation, rows) in [
            ("continues", Relation::Later, self.db.runs_continuing(run.name())?),
            ("parent_run", Relation::Subagent, self.db.runs_spawned_by(run.name())?),
        ] {
            for row in rows {
                let other = self.run(row.id)?;
                if other.opening.body().text(field) != Some(run.name()) {
                    let what = format!("the stored {field} is not that of its opening");
                    return Err(edited(Code::ChainBroken, other.name(), what));
                }
                let claimed_by = self.claimant(other.opening.source(), run)?;
                relatives.push(Relative { run: other, relation, claimed_by });
            }
        }
        self.known_relatives.insert(run.row.id, relatives.clone());
        Ok(relatives)
    }

    /// `sender`, if a link from it to `target` is only its claim.
    pub fn claimant(&self, sender: &str, target: &CheckedRun) -> Result<Option<String>> {
        Ok((!target.access.may_write(self.db, sender)?).then(|| sender.into()))
    }
}
