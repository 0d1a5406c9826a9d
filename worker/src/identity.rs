//! Which workspaces may have the worker act with its own identity, from tasks that run inside it.

use iruka_model::Name;

/// Each lists workspaces, or holds `*` for all.
#[derive(Clone, Debug, Default)]
pub struct LentIdentity {
    /// Link-local and cloud metadata addresses, for `http`.
    pub metadata: Vec<Name>,
    /// The service account of the worker's pod, for `kubernetes`.
    pub cluster: Vec<Name>,
}

impl LentIdentity {
    pub fn allows_metadata(&self, workspace: &str) -> bool {
        includes(&self.metadata, workspace)
    }

    pub fn allows_cluster(&self, workspace: &str) -> bool {
        includes(&self.cluster, workspace)
    }
}

fn includes(workspaces: &[Name], workspace: &str) -> bool {
    workspaces.iter().any(|listed| ["*", workspace].contains(&&**listed))
}
