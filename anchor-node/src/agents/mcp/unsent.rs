//! The steps that the proxy could not record and could not refuse, such as the result of a tool that has run.

use std::collections::VecDeque;

use crate::{
    Client, Error, Result,
    agents::{
        backlog::{Backlog, IfBusy, UnsentStep},
        session::Session,
    },
};

/// The steps go into the backlog, where the agent's hooks find them too: the next intent may be of a tool that
/// does not pass through the proxy. Without a backlog that can be written, they stay in memory.
pub(super) struct Unsent {
    backlog: Option<Backlog>,
    /// The session of each step, the oldest first, with the step itself if it is not in the backlog.
    steps: VecDeque<(Session, Option<UnsentStep>)>,
}

impl Unsent {
    pub fn new(backlog: Option<Backlog>) -> Self {
        Self { backlog, steps: VecDeque::new() }
    }

    pub fn keep(&mut self, session: &Session, step: UnsentStep) {
        let is_in_backlog = self.backlog.as_ref().is_some_and(|backlog| backlog.keep(&step).is_some());
        self.steps.push_back((session.clone(), (!is_in_backlog).then_some(step)));
    }

    /// Records them in order. If it fails or is cancelled, those that are not recorded stay.
    pub async fn send(&mut self, client: &Client, warn: &dyn Fn(&Error)) -> Result<()> {
        while let Some((session, step)) = self.steps.front() {
            if let Some(step) = step {
                step.send(client, session, warn).await?;
            } else if let Some(backlog) = &self.backlog {
                backlog.send(client, session, IfBusy::Wait, warn).await?;
            }
            self.steps.pop_front();
        }
        Ok(())
    }
}
