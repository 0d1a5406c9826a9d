//! What has been committed. If a real store is behind it, every read is also held against that.

use std::collections::BTreeMap;

use iruka_engine::{Load, Loaded};
use iruka_model::changes::{Changes, Snapshot};
use iruka_model::command::Receipt;
use iruka_model::run::{StoredRun, TaskRecord};
use iruka_model::workspace::{Version, WorkflowHead, Workspace};
use iruka_model::{Epoch, Name, RunId, WorkflowId};
use iruka_store::{Store, Writer};
use tokio::runtime::Runtime;

#[derive(Default)]
pub struct Disk {
    pub runs: BTreeMap<RunId, StoredRun>,
    pub drained: std::collections::BTreeSet<Name>,
    epoch: Epoch,
    last_run: RunId,
    workspaces: Vec<Workspace>,
    workflows: BTreeMap<WorkflowId, WorkflowHead>,
    versions: BTreeMap<(WorkflowId, u32), Version>,
    receipts: BTreeMap<Name, Receipt>,
    real: Option<Real>,
}

struct Real {
    store: Store,
    writer: Option<Writer>,
    runtime: Runtime,
}

impl Disk {
    pub fn in_memory() -> Self {
        Self::default()
    }

    pub fn backed_by(store: impl Future<Output = Option<Store>>) -> Option<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let store = runtime.block_on(store)?;
        Some(Self { real: Some(Real { store, writer: None, runtime }), ..Self::default() })
    }

    pub fn take_over(&mut self) -> (Epoch, Snapshot) {
        self.epoch.0 += 1;
        let snapshot = Snapshot {
            workspaces: self.workspaces.clone(),
            workflows: self.workflows.values().cloned().collect(),
            active_runs: self.runs.values().filter(|run| !run.record.state.is_final()).cloned().collect(),
            last_run: self.last_run,
            unreadable_runs: Vec::new(),
            drained_workers: self.drained.iter().cloned().collect(),
        };
        let Some(real) = &mut self.real else { return (self.epoch, snapshot) };
        let writer = real.writer.insert(real.runtime.block_on(real.store.take_over(1, Epoch(0))).unwrap());
        let mut read = real.runtime.block_on(writer.snapshot()).unwrap();
        read.workflows.sort_by_key(|head| head.id);
        assert_same(&read, &snapshot);
        (writer.epoch(), read)
    }

    pub fn commit(&mut self, changes: &Changes) {
        if let Some(real) = &mut self.real {
            real.runtime.block_on(real.writer.as_mut().unwrap().commit(changes)).unwrap();
        }
        self.last_run = changes.last_run;
        self.workspaces.extend(changes.workspaces.iter().cloned());
        self.workflows.extend(changes.workflows.iter().map(|head| (head.id, head.clone())));
        for (name, &drained) in &changes.drains {
            _ = if drained { self.drained.insert(name.clone()) } else { self.drained.remove(name) };
        }
        for (version, _) in &changes.versions {
            assert!(self.versions.insert((version.workflow, version.number), version.clone()).is_none());
        }
        for record in &changes.runs {
            let version = self.versions[&(record.workflow, record.version)].clone();
            let tasks = vec![TaskRecord::default(); version.definition.tasks.len()];
            let new = StoredRun { record: record.clone(), version, tasks };
            self.runs.entry(record.id).or_insert(new).record = record.clone();
        }
        for change in &changes.tasks {
            self.task_mut(change.run, &change.task).progress = change.progress.clone();
        }
        for change in &changes.attempts {
            let attempts = &mut self.task_mut(change.run, &change.task).attempts;
            let replaced = attempts.split_off(change.number as usize - 1);
            assert!(replaced.iter().all(|old| !old.state.is_final()), "an ended attempt was changed");
            attempts.push(change.record.clone());
        }
        if let Some(now) = changes.expire_receipts {
            self.receipts.retain(|_, receipt| receipt.expires_at >= now);
        }
        for receipt in &changes.receipts {
            let earlier = self.receipts.insert(receipt.key.clone(), receipt.clone());
            assert!(earlier.is_none(), "command {} was carried out twice", receipt.key);
        }
    }

    pub fn load(&self, load: &Load) -> Loaded {
        let found = match load {
            Load::Receipt(key) => self.receipts.get(key).cloned().map(Loaded::Receipt),
            Load::Version(workflow, number) => {
                self.versions.get(&(*workflow, *number)).cloned().map(Loaded::Version)
            }
            Load::Run(id) => self.runs.get(id).cloned().map(Loaded::Run),
        };
        let found = found.unwrap_or(Loaded::Missing);
        if let Some(real) = &self.real {
            assert_same(&real.runtime.block_on(iruka_master::load(&real.store, load)).unwrap(), &found);
        }
        found
    }

    pub fn task(&self, run: RunId, name: &str) -> &TaskRecord {
        let run = &self.runs[&run];
        &run.tasks[run.version.definition.index_of(name).unwrap() as usize]
    }

    fn task_mut(&mut self, run: RunId, name: &str) -> &mut TaskRecord {
        let run = self.runs.get_mut(&run).unwrap();
        &mut run.tasks[run.version.definition.index_of(name).unwrap() as usize]
    }
}

impl Drop for Real {
    fn drop(&mut self) {
        self.runtime.block_on(async {
            self.writer = None;
            self.store.close().await;
        });
    }
}

fn assert_same<T: std::fmt::Debug>(read: &T, committed: &T) {
    assert_eq!(format!("{read:?}"), format!("{committed:?}"), "the store gave back something else");
}
