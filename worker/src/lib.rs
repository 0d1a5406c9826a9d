//! Runs attempts for a leader. Nothing here knows of the store or of graphs.
//!
//! One loop (`attempts`) holds every attempt from its launch until the leader says to forget it. It talks to
//! the leader through `leader`, and to the process that owns task processes through `keeper`.

mod attempts;
mod capture;
mod environment;
mod keeper;
mod kinds;
mod leader;
mod upload;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, ensure};
use iruka_model::attempt::Hello;
use iruka_model::{Name, WorkerId};
use iruka_runtime::data_folder::DataFolder;
use iruka_runtime::transport::Dialer;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::attempts::Attempts;
use crate::environment::Environment;
pub use crate::keeper::run_keeper_if_asked;
use crate::keeper::{Folder, client};
use crate::kinds::Host;
use crate::leader::Leader;

#[derive(Clone, Debug)]
pub struct Settings {
    pub name: Name,
    pub groups: Vec<Name>,
    /// How many attempts the leader may have here at once.
    pub slots: u32,
    pub data: PathBuf,
    /// Where every task runs. Without it, each attempt has an empty folder of its own.
    pub work_dir: Option<PathBuf>,
    /// How many bytes of the start of a log are kept, besides its end.
    pub log_limit: u64,
    /// Whether task processes go on when the worker ends or dies, for the next worker on this data to find.
    pub tasks_outlive_worker: bool,
}

/// Dropping it is like `detach`, without the wait.
pub struct Worker {
    attempts: JoinHandle<()>,
    keeper: JoinHandle<()>,
    tasks_outlive_worker: Arc<AtomicBool>,
    welcomed: watch::Receiver<bool>,
    _data: DataFolder,
}

impl Worker {
    /// The running program must call [`run_keeper_if_asked`] first thing in `main`.
    pub async fn start(settings: Settings, dialer: Dialer) -> anyhow::Result<Self> {
        let work_dir = settings.work_dir.map(existing_folder).transpose()?;
        let data = DataFolder::claim(&settings.data, "worker")?;
        let id = data.remember("worker-id", || random_id().to_string())?;
        let worker: WorkerId =
            id.parse().with_context(|| format!("{} is damaged", data.path().join("worker-id").display()))?;

        let folder = Folder::inside(data.path());
        let environment = Environment::of_this_process();
        let link = client::connect(folder.clone(), &environment, settings.tasks_outlive_worker).await?;

        let Settings { name, groups, slots, log_limit, .. } = settings;
        let hello = Hello { worker, incarnation: random_id(), name, groups, slots, inventory: Vec::new() };
        let (leader, welcomed) = Leader::new(dialer, hello);
        let attempts = Attempts::new(Host { environment, work_dir, log_limit }, folder, link.first);
        let attempts = tokio::spawn(attempts.run(leader, link.events));
        Ok(Self {
            attempts,
            keeper: link.task,
            tasks_outlive_worker: link.tasks_outlive_worker,
            welcomed,
            _data: data,
        })
    }

    /// From now on, no task outlives this worker's orderly end.
    pub fn take_tasks_along(&self) {
        self.tasks_outlive_worker.store(false, Ordering::Relaxed);
    }

    /// Resolves once a leader has welcomed this worker.
    pub async fn connected(&self) {
        self.welcomed
            .clone()
            .wait_for(|welcomed| *welcomed)
            .await
            .expect("the loop runs until it is dropped");
    }

    /// Ends the worker. Running tasks stay with the keeper if they may outlive it; otherwise this returns
    /// once they and the keeper are gone.
    pub async fn detach(mut self) {
        self.attempts.abort();
        if let Err(error) = (&mut self.keeper).await {
            tracing::error!("the link to the keeper failed: {error}");
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.attempts.abort();
    }
}

fn existing_folder(path: PathBuf) -> anyhow::Result<PathBuf> {
    // An empty path is what `Path::parent` gives for a file in the current folder.
    let absolute = PathBuf::from(".").join(&path).canonicalize();
    let absolute = absolute.with_context(|| format!("cannot use the working folder {}", path.display()))?;
    ensure!(absolute.is_dir(), "the working folder {} is not a folder", path.display());
    Ok(absolute)
}

/// Below 2^53, like every id.
fn random_id() -> i64 {
    rand::random_range(1..1 << 53)
}
