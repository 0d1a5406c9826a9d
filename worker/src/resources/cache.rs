//! Contents on the worker's disk, by hash. Past its limit, the cache drops those that went unused the longest.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use iruka_model::Name;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

pub struct Cache {
    folder: PathBuf,
    limit: u64,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    slots: FxHashMap<Name, Slot>,
    /// Of all slots, whether or not their files have arrived.
    bytes: u64,
}

struct Slot {
    /// In use while anyone else holds it.
    content: Arc<Content>,
    size: u64,
    last_used: SystemTime,
}

pub struct Content {
    hash: Name,
    /// Named by the hash and a random number, so that removing it late cannot hit a later copy.
    pub file: PathBuf,
    /// What the file looked like when it last had the right hash. Whoever holds the lock may write the file.
    checked: tokio::sync::Mutex<Option<Stamp>>,
}

/// The inode, the length and the time of the last change.
type Stamp = (u64, u64, i64, i64);

/// Keeps contents in the cache.
pub struct Lease {
    cache: Arc<Cache>,
    contents: Vec<Arc<Content>>,
}

impl Cache {
    /// Takes up what an earlier worker has left. Each such file is checked before its first use.
    pub fn open(folder: &Path, limit: u64) -> io::Result<Self> {
        let folder = std::path::absolute(folder)?;
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let mut index = Index::default();
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            let (name, found) = (entry.file_name(), entry.metadata()?);
            match name.to_str().and_then(|name| name.split_once('.')) {
                Some((hash, _)) if !index.slots.contains_key(hash) => {
                    index.add(hash.into(), entry.path(), found.len(), found.modified()?);
                }
                _ => _ = fs::remove_file(entry.path()),
            }
        }
        Ok(Self { folder, limit, index: Mutex::new(index) })
    }

    /// Makes room for them, as far as what is in use allows.
    pub fn lease<'a>(
        self: &Arc<Self>,
        wanted: impl Iterator<Item = (&'a Name, u64)>,
    ) -> Result<Lease, String> {
        let (mut lease, now) = (Lease { cache: self.clone(), contents: Vec::new() }, SystemTime::now());
        for (hash, size) in wanted {
            if hash.is_empty() || !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                return Err(format!("`{hash}` is not the hash of a resource"));
            }
            let mut index = self.index();
            if !index.slots.contains_key(hash) {
                let file = self.folder.join(format!("{hash}.{:x}", iruka_runtime::random_id()));
                index.add(hash.clone(), file, 0, now);
            }
            let slot = index.slots.get_mut(hash).expect("it is there by now");
            let counted = std::mem::replace(&mut slot.size, size);
            slot.last_used = now;
            lease.contents.push(slot.content.clone());
            index.bytes = index.bytes - counted + size;
        }
        self.trim();
        Ok(lease)
    }

    pub fn lease_all(self: &Arc<Self>) -> Lease {
        let contents = self.index().slots.values().map(|slot| slot.content.clone()).collect();
        Lease { cache: self.clone(), contents }
    }

    pub fn get(&self, hash: &str) -> Result<Arc<Content>, String> {
        let found = self.index().slots.get(hash).map(|slot| slot.content.clone());
        found.ok_or_else(|| "the attempt has ended".to_owned())
    }

    fn trim(&self) {
        let mut index = self.index();
        if index.bytes <= self.limit {
            return;
        }
        let unused = index.slots.iter().filter(|(_, slot)| Arc::strong_count(&slot.content) == 1);
        let mut unused = Vec::from_iter(unused.map(|(hash, slot)| (slot.last_used, hash.clone())));
        unused.sort_unstable_by(|a, b| b.cmp(a));
        let mut files = Vec::new();
        while index.bytes > self.limit
            && let Some(slot) = unused.pop().and_then(|(_, hash)| index.slots.remove(&hash))
        {
            index.bytes -= slot.size;
            files.push(slot.content.file.clone());
        }
        // With no runtime the worker is ending, and the next one finds the files.
        if let (false, Ok(runtime)) = (files.is_empty(), tokio::runtime::Handle::try_current()) {
            runtime.spawn_blocking(|| files.into_iter().for_each(|file| _ = fs::remove_file(file)));
        }
    }

    fn index(&self) -> MutexGuard<'_, Index> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Index {
    fn add(&mut self, hash: Name, file: PathBuf, size: u64, last_used: SystemTime) {
        let content = Arc::new(Content { hash: hash.clone(), file, checked: Default::default() });
        self.slots.insert(hash, Slot { content, size, last_used });
        self.bytes += size;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.contents.clear();
        self.cache.trim();
    }
}

impl Content {
    /// Runs `download` unless the file is whole. Attempts take turns, so only the first downloads; if that one is
    /// stopped, the next does.
    pub async fn fill(&self, download: impl Future<Output = Result<(), String>>) -> Result<(), String> {
        let mut checked = self.checked.lock().await;
        let is_whole = match self.stamp() {
            None => false,
            stamp if stamp == *checked => true,
            Some(_) => {
                let file = self.file.clone();
                let hashed = tokio::task::spawn_blocking(move || hash_of(&file)).await;
                matches!(hashed, Ok(Ok(hash)) if hash == *self.hash)
            }
        };
        if !is_whole {
            *checked = None;
            download.await?;
        }
        *checked = self.stamp();
        Ok(())
    }

    fn stamp(&self) -> Option<Stamp> {
        let found = self.file.metadata().ok()?;
        Some((found.ino(), found.len(), found.ctime(), found.ctime_nsec()))
    }
}

fn hash_of(file: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(file)?, Sha256::new(), vec![0; 256 * 1024]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            length => hasher.update(&buffer[..length]),
        }
    }
}
