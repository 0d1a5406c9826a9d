//! Opens connections and secrets as they leave the engine, which holds them sealed.

use iruka_model::attempt::Order;
use iruka_model::changes::{Changes, Snapshot};
use iruka_model::credential::{CredentialKind, Endpoint, Parcel, label};
use iruka_runtime::vault::Vault;
use iruka_store::{StoreError, Writer};

use crate::Master;

pub fn open_order(vault: &Vault, order: &mut Order) {
    match order {
        Order::Launch(assignment) => {
            assignment.credentials.iter_mut().for_each(|parcel| open(vault, &assignment.workspace, parcel));
        }
        Order::Probe(probe) => open(vault, &probe.workspace, &mut probe.connection),
        Order::Cancel(_) | Order::Forget(_) | Order::Heard(_) => {}
    }
}

pub fn open(vault: &Vault, workspace: &str, parcel: &mut Parcel) {
    let Parcel::Sealed(kind, name, sealed) = &*parcel else { return };
    let opened = vault.open(&label(workspace, *kind, name), sealed).and_then(|json| match kind {
        CredentialKind::Connection => {
            Some(Parcel::Connection(name.clone(), serde_json::from_slice(&json).ok()?))
        }
        CredentialKind::Secret => Some(Parcel::Secret(name.clone(), serde_json::from_slice(&json).ok()?)),
    });
    *parcel = opened.unwrap_or_else(|| {
        Parcel::Unopened(format!(
            "{kind} `{name}` was encrypted under another key; save it again, or bring back the old key: on a \
             cluster as the masters' IRUKA_PREVIOUS_CLUSTER_SECRET, under `iruka serve` as the file `key`"
        ))
    });
}

/// Of an opened connection that the master uses itself, for a `user` such as "a trigger".
pub fn stored_endpoint(parcel: Parcel, user: &str) -> Result<Endpoint, String> {
    match parcel {
        Parcel::Connection(name, connection) => connection.endpoint(|_| {
            Err(format!(
                "the password of connection `{name}` is on the workers, and {user} needs a stored one"
            ))
        }),
        Parcel::Unopened(why) => Err(why),
        Parcel::Sealed(..) | Parcel::Secret(..) => unreachable!("an opened connection"),
    }
}

/// The store's snapshot, once all that was sealed for the previous cluster secret is sealed for the present one.
pub async fn resealed_snapshot(master: &Master, writer: &mut Writer) -> Result<Snapshot, StoreError> {
    let mut snapshot = writer.snapshot().await?;
    let Some(previous) = &master.previous_vault else { return Ok(snapshot) };
    let mut changes = Changes { last_run: snapshot.last_run, ..Changes::default() };
    for workspace in &snapshot.workspaces {
        let own = snapshot.credentials.range_mut((workspace.id, CredentialKind::Connection, "".into())..);
        for (key, credential) in own.take_while(|(key, _)| key.0 == workspace.id) {
            let label = label(&workspace.name, key.1, &key.2);
            if let Some(content) = previous.open(&label, &credential.sealed) {
                credential.sealed = master.vault.seal(&label, &content).into();
                changes.credentials.insert(key.clone(), Some(credential.clone()));
            }
        }
    }
    writer.commit(&changes).await?;
    tracing::info!(
        encrypted_anew = changes.credentials.len(),
        "the previous cluster secret is no longer needed"
    );
    Ok(snapshot)
}
