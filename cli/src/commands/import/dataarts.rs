//! A DataArts export, as a zip or unpacked.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{anyhow, ensure};
use bytesize::ByteSize;
use flate2::bufread::DeflateDecoder;
use iruka_dolphin::dataarts;
use iruka_model::limits;
use rawzip::{CompressionMethod, ZipArchive};

use crate::failure::usage;

/// Its jobs and their scripts as one file. `None` if it is no such export.
pub fn export(path: &Path) -> anyhow::Result<Option<Vec<u8>>> {
    let mut files = Files::default();
    let is_zip = path.is_file() && path.extension().is_some_and(|end| end.eq_ignore_ascii_case("zip"));
    let read = if is_zip { files.unzip(path) } else { files.gather(path) };
    let bundle = read.and_then(|()| dataarts::bundle(&files.contents).map_err(|why| anyhow!(why)));
    match bundle.map_err(|why| usage!("cannot read {}: {why:#}", path.display()))? {
        None if is_zip => Err(usage!("{} holds no DataArts job; unpack it first", path.display())),
        bundle => Ok(bundle),
    }
}

#[derive(Default)]
struct Files {
    contents: BTreeMap<String, Vec<u8>>,
    bytes: usize,
}

impl Files {
    fn unzip(&mut self, path: &Path) -> anyhow::Result<()> {
        let archive = ZipArchive::from_slice(fs::read(path)?)?;
        let mut entries = archive.entries();
        while let Some(entry) = entries.next_entry()? {
            let name = String::from_utf8_lossy(entry.file_path().as_bytes()).into_owned();
            if !dataarts::is_job_or_script(&name) {
                continue;
            }
            let file = archive.get_entry(entry.wayfinder())?;
            if entry.compression_method() == CompressionMethod::DEFLATE {
                self.add(name, file.verifying_reader(DeflateDecoder::new(file.data())))?;
            } else {
                self.add(name, file.verifying_reader(file.data()))?;
            }
        }
        Ok(())
    }

    fn gather(&mut self, folder: &Path) -> anyhow::Result<()> {
        if !folder.join("jobs").is_dir() {
            return Ok(());
        }
        for entry in walkdir::WalkDir::new(folder) {
            let entry = entry?;
            let name = entry.path().strip_prefix(folder)?.to_string_lossy().into_owned();
            if dataarts::is_job_or_script(&name) && entry.path().is_file() {
                self.add(name, File::open(entry.path())?)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, name: String, content: impl Read) -> anyhow::Result<()> {
        let (mut bytes, limit) = (Vec::new(), limits::DEFINITION_BYTES);
        self.bytes += content.take((limit - self.bytes) as u64 + 1).read_to_end(&mut bytes)?;
        ensure!(
            self.bytes <= limit,
            "its jobs and scripts are above the limit of {}",
            ByteSize(limit as u64)
        );
        self.contents.insert(name, bytes);
        Ok(())
    }
}
