//! `PEAKLOG_DATABASE_URL`. No error quotes its password, and only a database on this machine goes without TLS.
//! Nothing is connected to.

#[allow(dead_code)]
#[path = "../../../anchor-node/src/store/postgres/driver/url.rs"]
mod url;

use std::net::IpAddr;

use tokio_postgres::config::{Host, SslMode};

use crate::sys::secret::VALUE;

/// The seeds' password.
const PASSWORD: &str = "hunter2";

pub fn run(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    VALUE.set(text.into());
    match url::Address::from_environment() {
        Err(error) => assert!(!format!("{error:?}").contains(PASSWORD)),
        Ok(address) if address.config.get_ssl_mode() == SslMode::Require => {}
        Ok(address) => {
            assert!(address.config.get_hostaddrs().iter().all(IpAddr::is_loopback));
            for host in address.config.get_hosts() {
                let Host::Tcp(name) = host else { continue };
                assert!(name == "localhost" || name.parse::<IpAddr>().unwrap().is_loopback());
            }
        }
    }
}
