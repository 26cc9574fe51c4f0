//! Reading `PEAKLOG_DATABASE_URL`. No error quotes any part of it.

use std::{net::IpAddr, sync::Arc, time::Duration};

use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use secrecy::ExposeSecret;
use tokio_postgres::{
    Config,
    config::{Host, SslMode, TargetSessionAttrs},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, ErrorKind, Result, sys::secret};

const VARIABLE: &str = "PEAKLOG_DATABASE_URL";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// A server that acknowledges no packet for this long is taken to be gone.
const SILENCE: Duration = Duration::from_secs(6);

/// How to reach the database.
#[derive(Clone)]
pub(super) struct Address {
    pub config: Config,
    pub tls: MakeRustlsConnect,
}

fn bad(why: &str) -> Error {
    ErrorKind::Usage.error("bad_database_url", format!("{VARIABLE} {why}"))
}

impl Address {
    pub fn from_environment() -> Result<Self> {
        let Some(url) = secret::variable(VARIABLE)? else {
            let error = ErrorKind::Usage.error("no_database", "a log in PostgreSQL needs the database's URL");
            return Err(error.hint(format!("set {VARIABLE} to postgres://USER:PASSWORD@HOST/DATABASE")));
        };
        Self::parse(url.expose_secret())
    }

    fn parse(url: &str) -> Result<Self> {
        let unreadable = || {
            bad("is no URL of the form postgres://USER:PASSWORD@HOST/DATABASE, or has an unknown parameter")
                .hint("write characters such as @ ? / in a password as %40 %3F %2F")
        };
        // The driver knows neither `sslrootcert` nor the modes that verify, so both are taken out first.
        let (start, query) = url.split_once('?').unwrap_or((url, ""));
        let (tls_options, others): (Vec<_>, Vec<_>) = query
            .split('&')
            .partition(|pair| pair.starts_with("sslmode=") || pair.starts_with("sslrootcert="));
        let tls_options: Vec<(String, String)> =
            serde_urlencoded::from_str(&tls_options.join("&")).map_err(|_| unreadable())?;
        let option =
            |name: &str| tls_options.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str());
        if !start.starts_with("postgres://") && !start.starts_with("postgresql://") {
            return Err(unreadable());
        }
        let mut config: Config = format!("{start}?{}", others.join("&")).parse().map_err(|_| unreadable())?;

        let uses_tls = match (option("sslmode"), is_local(&config)) {
            (Some("require" | "verify-ca" | "verify-full"), _) | (None | Some("allow" | "prefer"), false) => {
                true
            }
            (None | Some("allow" | "prefer"), true) => option("sslrootcert").is_some(),
            (Some("disable"), true) => false,
            (Some("disable"), false) => {
                return Err(bad("turns TLS off, which only a database on this machine may"));
            }
            (Some(_), _) => return Err(bad("has an unknown sslmode")),
        };
        config.ssl_mode(if uses_tls { SslMode::Require } else { SslMode::Disable });
        // Of several hosts, this picks the primary.
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        config.keepalives_idle(SILENCE / 2).keepalives_interval(SILENCE / 6);
        if config.get_tcp_user_timeout().is_none() {
            config.tcp_user_timeout(SILENCE);
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        if config.get_application_name().is_none() {
            config.application_name("peaklog");
        }
        let roots = if uses_tls { trusted_roots(option("sslrootcert"))? } else { RootCertStore::empty() };
        Ok(Self { config, tls: tls_with(roots) })
    }
}

/// Whether every host is on loopback or behind a Unix socket.
fn is_local(config: &Config) -> bool {
    let is_local_host = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local_host) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

/// The certificates in a file, or else the system's.
fn trusted_roots(file: Option<&str>) -> Result<RootCertStore> {
    let certificates = match file.filter(|file| *file != "system") {
        Some(file) => {
            let text = secret::read(file.as_ref())
                .map_err(|error| bad(&format!("names an sslrootcert: {error}")))?;
            CertificateDer::pem_slice_iter(text.expose_secret().as_bytes()).flatten().collect()
        }
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    if roots.is_empty() {
        return Err(bad("leads to no certificate to trust").hint("add ?sslrootcert=FILE, with a file in PEM"));
    }
    Ok(roots)
}

fn tls_with(roots: RootCertStore) -> MakeRustlsConnect {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.expect("ring has the default versions of TLS");
    MakeRustlsConnect::new(builder.with_root_certificates(roots).with_no_client_auth())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_database_on_this_machine_may_go_without_tls() {
        let mode = |url: &str| Address::parse(url).map(|address| address.config.get_ssl_mode());
        for local in ["localhost", "127.0.0.1:5433", "[::1]", "%2Frun%2Fpostgresql"] {
            assert_eq!(mode(&format!("postgres://u:p@{local}/d")), Ok(SslMode::Disable), "{local}");
        }
        for remote in ["db.invalid/d?", "localhost,db.invalid/d?", "localhost/d?hostaddr=192.0.2.1&"] {
            let error = mode(&format!("postgres://u:p@{remote}sslmode=disable")).unwrap_err();
            assert!(error.message.contains("turns TLS off"), "{remote}: {error}");
            assert_ne!(mode(&format!("postgres://u:p@{remote}sslmode=prefer")), Ok(SslMode::Disable));
        }
    }
}
