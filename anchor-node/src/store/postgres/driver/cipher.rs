//! Wrapping with XChaCha20-Poly1305. A wrapped secret is its random nonce, and then the ciphertext.

use chacha20poly1305::{
    XChaCha20Poly1305,
    aead::{Aead, KeyInit, Payload},
};
use secrecy::zeroize::Zeroizing;

pub fn wrap(key: &[u8; 32], nonce: [u8; 24], context: &[u8], plain: &[u8]) -> Vec<u8> {
    let sealed =
        XChaCha20Poly1305::new(key.into()).encrypt(&nonce.into(), Payload { msg: plain, aad: context });
    [&nonce[..], &sealed.expect("a secret is far below the cipher's limit")].concat()
}

/// Gives nothing unless the key and the context are those with which it was wrapped.
pub fn unwrap(key: &[u8; 32], context: &[u8], wrapped: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
    let (nonce, sealed) = wrapped.split_first_chunk::<24>()?;
    let plain =
        XChaCha20Poly1305::new(key.into()).decrypt(nonce.into(), Payload { msg: sealed, aad: context });
    plain.ok().map(Zeroizing::new)
}
