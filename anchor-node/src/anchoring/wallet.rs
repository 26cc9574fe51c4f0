//! The account that pays: a Foundry keystore, a key from the environment, a remote signer, or Anvil's first.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use alloy::{
    consensus::{SignableTransaction, TxEip1559},
    eips::Encodable2718,
    primitives::TxKind,
    signers::{
        SignerSync,
        local::{LocalSignerError, PrivateKeySigner},
    },
};
use eth_keystore::KeystoreError;
use peaklog_prover::{Address, Hash, HexBytes, Registration};
use secrecy::ExposeSecret;

use super::{
    ChainAccess,
    machine::{Signer, StepError},
    remote_signer::RemoteSigner,
    target::Target,
};
use crate::{
    Error, ErrorKind, Result,
    config::chain::ANVIL,
    store::anchoring::{Fees, Job},
    sys::fs::read_secret,
};

/// The first account of every Anvil. Everyone knows it, so it is the default on no other chain.
const ANVIL_KEY: &str = "ac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";

/// A key, for one registry on one chain.
#[derive(Clone)]
pub(super) struct Wallet {
    key: Key,
    registration: Registration,
}

#[derive(Clone)]
enum Key {
    Local(PrivateKeySigner),
    Remote(RemoteSigner),
}

/// The keystores that are open, so that none is asked for twice.
#[derive(Default)]
pub(super) struct Wallets(Mutex<HashMap<PathBuf, PrivateKeySigner>>);

impl Wallets {
    /// The wallet that `access` names, or else the chain's settings. It may prompt, and takes a moment.
    pub fn open(&self, access: &ChainAccess, target: &Target, dir: &Path) -> Result<Wallet> {
        let settings = &target.settings;
        if let Some(signer) = remote_signer(access, target)? {
            return Ok(Wallet { key: Key::Remote(signer), registration: settings.registration() });
        }
        let saved = |path: &Option<PathBuf>| path.as_ref().map(|path| dir.join(path));
        let key = match (&access.keystore, &access.private_key, saved(&settings.keystore)) {
            (None, Some(key), _) => parse_key(key.expose_secret())?,
            (None, None, None) if settings.chain_id == ANVIL => parse_key(ANVIL_KEY)?,
            (given, _, keystore) => {
                let keystore = given.clone().or(keystore).ok_or_else(no_wallet)?;
                let password_file = access.password_file.clone().or(saved(&settings.password_file));
                let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
                let key = match open.get(&keystore) {
                    Some(key) => key.clone(),
                    None => unlock(&keystore, password_file.as_deref(), access)?,
                };
                open.entry(keystore).or_insert(key).clone()
            }
        };
        Ok(Wallet { key: Key::Local(key), registration: settings.registration() })
    }
}

/// The remote signer that `access` names, or else the saved one, unless `access` names a key.
fn remote_signer(access: &ChainAccess, target: &Target) -> Result<Option<RemoteSigner>> {
    let names_signer = access.signer_url.is_some() || access.signer_account.is_some();
    let names_key = access.keystore.is_some() || access.private_key.is_some();
    if !names_signer && (names_key || target.settings.signer_account.is_none()) {
        return Ok(None);
    }
    let lacks = |what: &str, hint: &str| {
        ErrorKind::Usage.error("no_signer", format!("the remote signer's {what} is not known")).hint(hint)
    };
    let url = access.signer_url.as_ref().or(target.signer_url.as_ref());
    let url = url.ok_or_else(|| lacks("URL", "give --signer-url, or set PEAKLOG_SIGNER_URL"))?;
    let account = access.signer_account.or(target.settings.signer_account);
    let account = account.ok_or_else(|| lacks("account", "give --signer-account ADDRESS"))?;
    RemoteSigner::new(url, account, target.rpc_timeout()).map(Some)
}

fn no_wallet() -> Error {
    let error = ErrorKind::Usage.error("no_wallet", "this chain needs a wallet to pay for transactions");
    error.hint(
        "give --keystore, --account or --signer-url, or set PEAKLOG_PRIVATE_KEY; \
         `cast wallet new . writer` makes a new key in the keystore file ./writer",
    )
}

fn parse_key(text: &str) -> Result<PrivateKeySigner> {
    text.trim().parse().map_err(|_| {
        let error = ErrorKind::Usage.error("bad_private_key", "PEAKLOG_PRIVATE_KEY is not a private key");
        error.hint("it takes 64 hex digits, with or without 0x")
    })
}

fn unlock(keystore: &Path, password_file: Option<&Path>, access: &ChainAccess) -> Result<PrivateKeySigner> {
    let name = keystore.display();
    let unreadable =
        |error| Error::io(keystore, &error).hint("name a keystore file with --keystore or --account");
    let json = serde_json::from_slice::<serde_json::Value>(&fs::read(keystore).map_err(unreadable)?);
    // The library that decrypts keystores panics unless the IV has 16 bytes, so that is checked first.
    let has_iv = |json: serde_json::Value| {
        json["crypto"]["cipherparams"]["iv"].as_str().is_some_and(|iv| iv.len() == 32)
    };
    if !json.is_ok_and(has_iv) {
        let message = format!("{name} is not a keystore: expected version 3 JSON, in UTF-8 without a BOM");
        return Err(ErrorKind::Usage
            .error("bad_keystore", message)
            .hint("cast wallet import NAME --interactive"));
    }
    let password = match password_file {
        Some(path) => read_secret(path).map_err(|error| {
            // The path is not shown. Someone may have put the password itself into ETH_PASSWORD.
            let error = ErrorKind::Usage.error("bad_path", format!("cannot read the password file: {error}"));
            error.hint("--password-file and ETH_PASSWORD take the path of a file that holds the password")
        })?,
        None => access.ask_password.and_then(|ask| ask(keystore)).ok_or_else(|| {
            let error =
                ErrorKind::Usage.error("no_password", format!("the keystore {name} needs a password"));
            error.hint("give --password-file, or set ETH_PASSWORD to that file's path")
        })?,
    };
    // Foundry trims a password from a file in the same way.
    let password = password.expose_secret();
    let password = if password_file.is_some() { password.trim_end() } else { password };
    PrivateKeySigner::decrypt_keystore(keystore, password).map_err(|error| match error {
        LocalSignerError::EthKeystoreError(KeystoreError::MacMismatch) => ErrorKind::Usage
            .error("wrong_password", format!("wrong password for the keystore {name}"))
            .hint("check the file that --password-file or ETH_PASSWORD names"),
        _ => ErrorKind::Usage.error("bad_keystore", format!("{name} is not a keystore that can be read")),
    })
}

impl Wallet {
    pub fn is_remote(&self) -> bool {
        matches!(self.key, Key::Remote(_))
    }
}

impl Signer for Wallet {
    fn address(&self) -> Address {
        match &self.key {
            Key::Local(key) => key.address().into(),
            Key::Remote(signer) => signer.account,
        }
    }

    async fn sign(&self, job: &Job, nonce: u64, gas: u64, fees: Fees) -> Result<(Hash, HexBytes), StepError> {
        let (to, data) = job.call(self.registration.registry);
        let transaction = TxEip1559 {
            chain_id: self.registration.chain_id,
            nonce,
            gas_limit: gas,
            max_fee_per_gas: fees.cap,
            max_priority_fee_per_gas: fees.tip,
            to: TxKind::Call(to.into()),
            input: data.into(),
            ..TxEip1559::default()
        };
        let signed = match &self.key {
            Key::Local(key) => {
                let signature = key.sign_hash_sync(&transaction.signature_hash());
                transaction.into_signed(
                    signature.map_err(|_| ErrorKind::Unavailable.error("internal", "signing failed"))?,
                )
            }
            Key::Remote(signer) => signer.sign(transaction).await?,
        };
        Ok(((*signed.hash()).into(), HexBytes(signed.encoded_2718())))
    }
}
