//! The console's built files, from inside the program or from a folder.

use std::io::{ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use flate2::read::GzDecoder;

use crate::error::{ApiError, Result};

/// By path. A file that has a `.gz` is here only as that.
static EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/console.rs"));

#[derive(Clone)]
pub enum Files {
    Embedded,
    Folder(Arc<Path>),
}

pub enum File {
    Plain(Bytes),
    Gzip(Bytes),
}

impl Files {
    pub async fn read(&self, name: &str) -> Result<Option<File>> {
        if !name.split('/').all(is_plain_name) {
            return Ok(None);
        }
        Ok(match self.bytes(&format!("{name}.gz")).await? {
            Some(bytes) => Some(File::Gzip(bytes)),
            None => self.bytes(name).await?.map(File::Plain),
        })
    }

    async fn bytes(&self, name: &str) -> Result<Option<Bytes>> {
        use ErrorKind::{InvalidFilename, IsADirectory, NotADirectory, NotFound};
        let Self::Folder(folder) = self else {
            return Ok(EMBEDDED.iter().find(|(path, _)| *path == name).map(|&(_, bytes)| bytes.into()));
        };
        match tokio::fs::read(folder.join(name)).await {
            Ok(bytes) => Ok(Some(bytes.into())),
            Err(error)
                if matches!(error.kind(), NotFound | IsADirectory | NotADirectory | InvalidFilename) =>
            {
                Ok(None)
            }
            Err(error) => Err(ApiError::Internal(format!("cannot read the console's {name}: {error}"))),
        }
    }
}

/// Neither hidden nor a way out of the folder.
fn is_plain_name(part: &str) -> bool {
    !part.is_empty() && !part.starts_with('.')
}

impl File {
    pub fn into_plain(self) -> Result<Bytes> {
        match self {
            Self::Plain(bytes) => Ok(bytes),
            Self::Gzip(bytes) => {
                let mut plain = Vec::new();
                let broken = |error| ApiError::Internal(format!("a file of the console is damaged: {error}"));
                GzDecoder::new(&*bytes).read_to_end(&mut plain).map_err(broken)?;
                Ok(plain.into())
            }
        }
    }
}
