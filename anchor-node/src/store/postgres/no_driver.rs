//! What stands for the driver in a build without the feature `postgres`. No connection can be made there.

use std::{sync::Arc, time::Duration};

use super::value::{Rows, Statement};
use crate::{ErrorKind, Result};

pub(super) enum Pool {}

pub(super) struct Connection(Arc<Pool>);

impl Pool {
    pub fn shared() -> Result<Arc<Self>> {
        Err(ErrorKind::Usage.error("bad_settings", "this program was built without the feature `postgres`"))
    }

    pub fn take(self: &Arc<Self>, _schema: &str, _is_reader: bool) -> Result<Connection> {
        Ok(Connection(self.clone()))
    }
}

impl Connection {
    pub fn run(&mut self, _: Vec<Statement>, _: Duration) -> Result<Vec<Rows>> {
        match *self.0 {}
    }

    pub fn run_script(&mut self, _: String, _: Duration) -> Result<()> {
        match *self.0 {}
    }

    pub fn keep_alive(&mut self) {}

    pub fn roll_back(&mut self) {}

    pub fn discard(&mut self) {}
}

pub(super) mod cipher {
    use secrecy::zeroize::Zeroizing;

    pub fn wrap(_: &[u8; 32], _: [u8; 24], _: &[u8], _: &[u8]) -> Vec<u8> {
        unreachable!("only a session wraps a secret")
    }

    pub fn unwrap(_: &[u8; 32], _: &[u8], _: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
        unreachable!("only a session unwraps a secret")
    }
}
