use std::fmt;

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// A credential. It never shows in debug output, and comparing it takes the same time for any guess.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn random() -> Self {
        Self(hex::encode(rand::random::<[u8; 24]>()))
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    pub fn matches(&self, guess: &str) -> bool {
        // Hashed first, so that the length stays secret too.
        Sha256::digest(&self.0).ct_eq(&Sha256::digest(guess)).into()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
