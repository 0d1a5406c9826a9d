//! What the registry holds. In etcd each is JSON.

use anyhow::ensure;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Masters {
    /// The last to have announced itself. It has no lease, since a leader that loses etcd goes on leading.
    pub leader: Option<Leader>,
    /// In the order of their turns.
    pub candidates: Vec<Candidate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leader {
    pub address: String,
    pub epoch: i64,
    pub fingerprints: Fingerprints,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub address: String,
    /// Drawn at random for each candidacy.
    pub holder: i64,
    pub fingerprints: Fingerprints,
}

/// What all servers of a cluster must agree on. A role leaves out what it is not given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fingerprints {
    pub database: Option<i64>,
    pub cluster_secret: Option<String>,
    pub worker_secret: Option<String>,
    pub own_certificates: bool,
}

impl Masters {
    /// Holds a server's settings against those of the master whose turn it is.
    pub fn check(&self, ours: &Fingerprints) -> anyhow::Result<()> {
        let Some(first) = self.candidates.first() else { return Ok(()) };
        ours.check(&first.fingerprints, &format!("the master at {}", first.address))
    }

    /// With no master running, holds a master's settings against those of the last leader. On another database
    /// it would end every running task as unknown, and with another secret it would lock the workers out.
    pub fn check_succession(&self, ours: &Fingerprints) -> anyhow::Result<()> {
        let Some(last) = self.leader.as_ref().filter(|_| self.candidates.is_empty()) else { return Ok(()) };
        ours.check(&last.fingerprints, "this cluster's last leader")
    }
}

impl Fingerprints {
    fn check(&self, theirs: &Self, whose: &str) -> anyhow::Result<()> {
        fn agree<T: PartialEq>(ours: &Option<T>, theirs: &Option<T>) -> bool {
            ours.is_none() || ours == theirs
        }
        ensure!(agree(&self.database, &theirs.database), "IRUKA_DATABASE_URL is not the database of {whose}");
        ensure!(
            agree(&self.cluster_secret, &theirs.cluster_secret),
            "IRUKA_CLUSTER_SECRET is not the secret of {whose}"
        );
        ensure!(
            agree(&self.worker_secret, &theirs.worker_secret),
            "IRUKA_WORKER_SECRET is not the secret of {whose}"
        );
        let has = if theirs.own_certificates { "has" } else { "does not have" };
        ensure!(
            self.own_certificates == theirs.own_certificates,
            "--tls-ca must be set on all roles or none, and {whose} {has} it"
        );
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkerEntry {
    pub id: i64,
    pub name: String,
    pub groups: Vec<String>,
    pub slots: u32,
    /// Microseconds since 1970.
    pub started_at: i64,
}
