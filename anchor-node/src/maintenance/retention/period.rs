//! Setting the period, and turning retention off.

use std::{fmt, str::FromStr};

use jiff::{SignedDuration, Timestamp};
use peaklog_prover::{Json, json::Object};

use super::{expect_runs, record::record};
use crate::{
    Error, ErrorKind, Log, Result,
    config::TimeSpan,
    recorder::RETENTION_KIND,
    store::{Db, RetentionRow},
};

const DAY: SignedDuration = SignedDuration::from_hours(24);
const MAX_DAYS: i32 = 36_500;

/// How long after a run's end its salts are destroyed: whole seconds, up to a hundred years.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RetentionPeriod(pub(in crate::maintenance) SignedDuration);

impl FromStr for RetentionPeriod {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // Elsewhere a bare number is seconds, but whoever types 90 here means days.
        let has_unit = text.trim().ends_with(char::is_alphabetic);
        let length =
            text.trim().parse().ok().and_then(|TimeSpan(length)| SignedDuration::try_from(length).ok());
        match length {
            Some(length) if has_unit && length.subsec_nanos() == 0 && length <= DAY * MAX_DAYS => {
                Ok(Self(length))
            }
            _ => {
                let message = format!("expected a period with its unit, as in `90d`, from 1s to {MAX_DAYS}d");
                Err(ErrorKind::Usage.error("bad_time", message).hint("give months and years in days"))
            }
        }
    }
}

impl fmt::Display for RetentionPeriod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_secs() % DAY.as_secs() {
            0 => write!(f, "{}d", self.0.as_secs() / DAY.as_secs()),
            _ => write!(f, "{:#}", self.0),
        }
    }
}

impl RetentionPeriod {
    /// The period that is in force, if retention is neither off nor paused.
    pub(super) fn in_force(state: &RetentionRow) -> Option<Self> {
        state.period.filter(|_| !state.is_paused).map(Self)
    }

    /// When a run that ended at `ended` falls due.
    pub(super) fn after(self, ended: Timestamp) -> Timestamp {
        ended.checked_add(self.0).unwrap_or(Timestamp::MAX)
    }

    /// The period that a status names.
    pub fn from_seconds(seconds: u64) -> Self {
        Self(SignedDuration::from_secs(seconds.try_into().unwrap_or(i64::MAX)))
    }

    /// The period in seconds.
    pub fn seconds(self) -> u64 {
        self.0.as_secs().unsigned_abs()
    }
}

#[doc(hidden)]
impl Log {
    /// Sets the period, or with `None` turns retention off, and records that in the day's run. Returns that
    /// run's id, or `None` if nothing changed.
    ///
    /// Unless `force` is set, it refuses a period that is more likely a slip than meant: one below a day, and
    /// one under which a run falls due at once that was not due before.
    pub async fn set_retention(
        &self,
        period: Option<RetentionPeriod>,
        force: bool,
    ) -> Result<Option<String>> {
        if let Some(period) = period.filter(|_| !force) {
            self.store.read(move |db| expect_harmless(db, period)).await?;
        }
        let keyring = self.keyring.clone();
        let set = move |db: &Db| {
            expect_runs(db)?;
            let mut state = db.retention()?;
            if state.period.map(RetentionPeriod) == period && !state.is_paused {
                return Ok(None);
            }
            state.period = period.map(|period| period.0);
            state.is_paused = false;
            db.save_retention(&state)?;
            let mut body = Object::default();
            body.insert("period_seconds", Json::of(&period.map(RetentionPeriod::seconds))?);
            Ok(Some(record(db, &keyring, RETENTION_KIND, body)?.run_name))
        };
        self.store.write(set).await
    }

    /// Whether a restore has stopped retention until the period is set again.
    pub async fn is_retention_paused(&self) -> Result<bool> {
        Ok(self.store.read(Db::retention).await?.is_paused)
    }
}

fn expect_harmless(db: &Db, period: RetentionPeriod) -> Result<()> {
    let refusal = |message: String| {
        let error = ErrorKind::Usage.error("needs_force", message);
        error.hint("place any holds first, and add --force if this is meant; it cannot be undone")
    };
    if period.0 < DAY {
        return Err(refusal(format!("{period} is less than a day")));
    }
    if RetentionPeriod::in_force(&db.retention()?).is_some_and(|before| before.0 <= period.0) {
        return Ok(());
    }
    let cutoff = db.now().checked_sub(period.0).unwrap_or(Timestamp::MIN);
    match db.salted_runs_ended_by(cutoff)? {
        0 => Ok(()),
        due => {
            Err(refusal(format!("{due} of the runs would lose their salts at once, unless they are held")))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_needs_its_unit_and_reads_back() {
        for (text, shown) in [("90d", "90d"), ("2 weeks", "14d"), ("36h", "36h"), ("1s", "1s")] {
            assert_eq!(text.parse::<RetentionPeriod>().unwrap().to_string(), shown);
        }
        for bad in ["90", "", "0d", "-1d", "7y", "6 months", "1500ms", "36501d"] {
            assert!(bad.parse::<RetentionPeriod>().is_err(), "{bad}");
        }
    }
}
