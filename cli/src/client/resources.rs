//! Resources. Contents are streamed, and take as long as they take.

use std::path::Path;

use anyhow::{Context, ensure};
use iruka_model::resource::{Resource, SavedResource};
use iruka_model::workspace::Page;
use reqwest::header::CONTENT_LENGTH;
use reqwest::{Body, Method};
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio_util::io::ReaderStream;

use super::{ApiError, Client};

const PIECE_BYTES: usize = 256 * 1024;

impl Client {
    pub async fn resources(&self, workspace: &str, folder: Option<&str>) -> Result<Page<Resource>, ApiError> {
        let request = || self.get(&["workspaces", workspace, "resources"]).query(&[("folder", folder)]);
        self.list(request, None, usize::MAX).await
    }

    pub async fn resource(
        &self,
        workspace: &str,
        path: &str,
        version: Option<u32>,
    ) -> Result<Resource, ApiError> {
        self.call(self.get(&["workspaces", workspace, "resources", path]).query(&[("version", version)]))
            .await
    }

    pub async fn resource_versions(
        &self,
        workspace: &str,
        path: &str,
        limit: usize,
    ) -> Result<Page<Resource>, ApiError> {
        self.list(|| self.get(&["workspaces", workspace, "resources", path, "versions"]), None, limit).await
    }

    pub async fn put_resource(
        &self,
        workspace: &str,
        path: &str,
        file: &Path,
        executable: bool,
    ) -> anyhow::Result<SavedResource> {
        let file =
            tokio::fs::File::open(file).await.with_context(|| format!("cannot read {}", file.display()))?;
        let request = self
            .request(Method::PUT, &["workspaces", workspace, "resources", path])
            .query(&[("executable", executable)])
            .header(CONTENT_LENGTH, file.metadata().await?.len())
            .body(Body::wrap_stream(ReaderStream::with_capacity(file, PIECE_BYTES)));
        let answer = self.send(request).await?.bytes().await.map_err(|error| self.unreachable(error))?;
        Ok(self.parse(&answer)?)
    }

    /// Fails at the end unless what `write` was given has the version's hash.
    pub async fn download_resource(
        &self,
        workspace: &str,
        resource: &Resource,
        mut write: impl FnMut(&[u8]) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let request = self.get(&["workspaces", workspace, "resources", &resource.path, "content"]);
        let mut response = self.send(request.query(&[("version", resource.version)])).await?;
        let mut hasher = Sha256::new();
        while let Some(piece) = response.chunk().await.map_err(|error| self.unreachable(error))? {
            hasher.update(&piece);
            write(&piece)?;
        }
        let is_intact = hex::encode(hasher.finalize()) == *resource.hash;
        ensure!(is_intact, "what came for `{}` does not have the hash of what was uploaded", resource.path);
        Ok(())
    }

    pub async fn restore_resource(
        &self,
        workspace: &str,
        path: &str,
        version: u32,
    ) -> Result<SavedResource, ApiError> {
        let request = self.request(Method::POST, &["workspaces", workspace, "resources", path, "restore"]);
        self.call(request.json(&json!({ "version": version }))).await
    }

    pub async fn delete_resource(&self, workspace: &str, path: &str) -> Result<(), ApiError> {
        self.delete(&["workspaces", workspace, "resources", path]).await
    }
}
