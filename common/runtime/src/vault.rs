//! Encrypts what is stored of connections and secrets.

use std::sync::Arc;

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::secret::Secret;

#[derive(Clone)]
pub struct Vault(Arc<RandomizedNonceKey>);

impl Vault {
    /// `key` is random, or already stretched.
    pub fn new(key: &Secret) -> Self {
        Self(Arc::new(
            RandomizedNonceKey::new(&AES_256_GCM, &Sha256::digest(key.reveal())).expect("a key of 256 bits"),
        ))
    }

    /// It opens only under the same `label`.
    pub fn seal(&self, label: &str, content: &[u8]) -> String {
        let mut sealed = content.to_vec();
        let nonce = self
            .0
            .seal_in_place_append_tag(Aad::from(label), &mut sealed)
            .expect("far below the cipher's limit");
        sealed.extend(nonce.as_ref());
        BASE64_STANDARD.encode(sealed)
    }

    pub fn open(&self, label: &str, sealed: &str) -> Option<Vec<u8>> {
        let mut bytes = BASE64_STANDARD.decode(sealed).ok()?;
        let (content, nonce) = bytes.split_last_chunk_mut::<NONCE_LEN>()?;
        Some(self.0.open_in_place(Nonce::from(&*nonce), Aad::from(label), content).ok()?.to_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sealed_text_opens_only_with_its_key_and_its_label() {
        let [vault, other] = ["one", "another"].map(|key| Vault::new(&Secret::new(key)));
        let sealed = vault.seal("here", b"hunter2");
        assert_eq!(vault.open("here", &sealed).unwrap(), b"hunter2");
        assert_ne!(vault.seal("here", b"hunter2"), sealed);
        assert_eq!(vault.open("there", &sealed), None);
        assert_eq!(other.open("here", &sealed), None);
        assert_eq!(vault.open("here", &sealed[4..]), None);
        assert_eq!(vault.open("here", ""), None);
    }
}
