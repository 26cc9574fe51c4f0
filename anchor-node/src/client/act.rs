//! Recording an action: its intent before it happens, and its outcome afterwards.

use peaklog_prover::{Json, json::Object};
use serde::Serialize;

use super::{Client, ClientError};
use crate::{Result, api::problem::not_a_node, error::bad_request, recorder::Recorded};

/// An action whose intent is on disk. [`Client::end_action`] records its outcome.
#[derive(Debug)]
#[must_use = "until the action is ended, its run shows an intent without an outcome"]
pub struct PendingAction {
    run: String,
    seq: u64,
}

impl PendingAction {
    /// The run that holds the intent.
    pub fn run(&self) -> &str {
        &self.run
    }

    /// The `seq` of the intent.
    pub fn seq(&self) -> u64 {
        self.seq
    }
}

impl Client {
    /// Records first, then acts. `intent` is the body of an `intent` event, and `action` runs only once
    /// that is on disk. It returns its result, and the body of the `outcome` event.
    ///
    /// An outer error means that the action did not happen. An inner one means that it did, and that its
    /// outcome could not be recorded. An `id` that the run already has is refused, since that action may
    /// have happened.
    pub async fn act<T, O: Serialize>(
        &self,
        run: &str,
        intent: &impl Serialize,
        action: impl AsyncFnOnce() -> (T, O),
    ) -> Result<(T, Result<()>)> {
        let pending = self.begin_action(run, intent).await?;
        let (result, outcome) = action().await;
        let recorded = self.end_action(&pending, &outcome).await;
        Ok((result, recorded.map(|_seq| ())))
    }

    /// The first half of [`Client::act`], for an action that cannot be passed as a closure. It returns once
    /// the `intent` event is on disk. After an error, the caller must not act.
    pub async fn begin_action(&self, run: &str, intent: &impl Serialize) -> Result<PendingAction> {
        let recorded = self.record_one(run, "intent", body_of(intent)?).await?;
        let &[seq] = &recorded.seqs[..] else { return Err(not_a_node("it does not acknowledge the intent")) };
        if recorded.stored == 0 {
            return Err(ClientError::IntentRepeated { seq }.into());
        }
        Ok(PendingAction { run: run.into(), seq })
    }

    /// The second half of [`Client::act`]. It records the `outcome` event, and returns that event's `seq`.
    ///
    /// After an error it may be called again. Give the outcome an `id`, so that it is stored only once.
    pub async fn end_action(&self, action: &PendingAction, outcome: &impl Serialize) -> Result<u64> {
        let mut body = body_of(outcome)?;
        body.insert("intent", Json::of(&action.seq)?);
        let recorded = self.record_one(&action.run, "outcome", body).await?;
        let &[seq] = &recorded.seqs[..] else {
            return Err(not_a_node("it does not acknowledge the outcome"));
        };
        Ok(seq)
    }

    async fn record_one(&self, run: &str, kind: &str, mut body: Object) -> Result<Recorded> {
        body.insert("kind", kind);
        self.record(Some(run), Json::Object(body).canonical()).await
    }
}

fn body_of(value: &impl Serialize) -> Result<Object> {
    match Json::of(value)? {
        Json::Object(body) => Ok(body),
        _ => Err(bad_request("an event's body must be a JSON object")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::{Client, Log, NewLog};

    #[tokio::test]
    async fn actions_may_overlap_and_each_outcome_answers_its_own_intent() {
        let dir = tempfile::tempdir().unwrap();
        let log = Client::local(Log::create(&dir, &NewLog::default()).await.unwrap());
        let run = log.open_run(&json!({})).await.unwrap();
        let unanswered = async || log.run(&run).await.unwrap().intents_without_outcome;

        let first = log.begin_action(&run, &json!({"id": "a"})).await.unwrap();
        let second = log.begin_action(&run, &json!({"id": "b"})).await.unwrap();
        assert_eq!(unanswered().await, [first.seq(), second.seq()]);

        let repeated = log.begin_action(&run, &json!({"id": "a"})).await.unwrap_err();
        assert_eq!(repeated.code, "intent_repeated");

        let outcome = json!({"id": "a-done", "status": "ok"});
        assert_eq!(log.end_action(&first, &outcome).await, Ok(3));
        assert_eq!(log.end_action(&first, &outcome).await, Ok(3));
        assert_eq!(unanswered().await, [second.seq()]);
    }
}
