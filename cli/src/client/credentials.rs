//! Connections and secrets.

use iruka_model::credential::{
    Connection, ConnectionTest, ConnectionView, CredentialKind, SecretSource, SecretView,
};
use iruka_model::workspace::Page;
use reqwest::Method;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{ApiError, Client};

/// What is sent to save a connection or a secret.
pub trait Credential: Serialize {
    const KIND: CredentialKind;
    const COLLECTION: &str;
    /// What the server shows of it.
    type View: Serialize + DeserializeOwned;
}

impl Credential for Connection {
    const KIND: CredentialKind = CredentialKind::Connection;
    const COLLECTION: &str = "connections";
    type View = ConnectionView;
}

impl Credential for SecretSource {
    const KIND: CredentialKind = CredentialKind::Secret;
    const COLLECTION: &str = "secrets";
    type View = SecretView;
}

impl Client {
    pub async fn credentials<C: Credential>(&self, workspace: &str) -> Result<Page<C::View>, ApiError> {
        self.list(|| self.get(&["workspaces", workspace, C::COLLECTION]), None, usize::MAX).await
    }

    pub async fn credential<C: Credential>(&self, workspace: &str, name: &str) -> Result<C::View, ApiError> {
        self.call(self.get(&["workspaces", workspace, C::COLLECTION, name])).await
    }

    pub async fn put_credential<C: Credential>(
        &self,
        workspace: &str,
        name: &str,
        credential: &C,
    ) -> Result<C::View, ApiError> {
        self.call(self.request(Method::PUT, &["workspaces", workspace, C::COLLECTION, name]).json(credential))
            .await
    }

    pub async fn delete_credential<C: Credential>(
        &self,
        workspace: &str,
        name: &str,
    ) -> Result<(), ApiError> {
        self.delete(&["workspaces", workspace, C::COLLECTION, name]).await
    }

    pub async fn test_connection(
        &self,
        workspace: &str,
        name: &str,
        group: Option<&str>,
    ) -> Result<ConnectionTest, ApiError> {
        let request = self.request(Method::POST, &["workspaces", workspace, "connections", name, "test"]);
        self.call(request.json(&json!({ "worker_group": group }))).await
    }
}
