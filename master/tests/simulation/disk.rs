//! What has been committed. If a real store is behind it, every read is also held against that.

use std::ops::Deref;

use iruka_engine::{Load, Loaded};
use iruka_model::Epoch;
use iruka_model::changes::{Changes, Snapshot};
use iruka_model::run::{StoredRun, TaskRecord};
use iruka_store::{Store, Writer};
use tokio::runtime::Runtime;

use crate::memory::Memory;

#[derive(Default)]
pub struct Disk {
    memory: Memory,
    epoch: Epoch,
    real: Option<Real>,
}

struct Real {
    store: Store,
    writer: Option<Writer>,
    runtime: Runtime,
}

impl Deref for Disk {
    type Target = Memory;

    fn deref(&self) -> &Memory {
        &self.memory
    }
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
        let mut snapshot = self.memory.snapshot();
        let Some(real) = &mut self.real else { return (self.epoch, snapshot) };
        let writer = real.writer.insert(real.runtime.block_on(real.store.take_over(1, Epoch(0))).unwrap());
        let mut read = real.runtime.block_on(writer.snapshot()).unwrap();
        read.workflows.sort_by_key(|head| head.id);
        read.workspaces.sort_by_key(|workspace| workspace.id);
        read.active_runs.iter_mut().chain(&mut snapshot.active_runs).for_each(tidy);
        assert_same(&read, &snapshot);
        (writer.epoch(), read)
    }

    pub fn commit(&mut self, changes: &Changes) {
        if let Some(real) = &mut self.real {
            real.runtime.block_on(real.writer.as_mut().unwrap().commit(changes)).unwrap();
        }
        self.memory.commit(changes);
    }

    pub fn load(&self, load: &Load) -> Loaded {
        let mut found = self.memory.load(load);
        if let Some(real) = &self.real {
            let mut read = real.runtime.block_on(iruka_master::load(&real.store, load)).unwrap();
            if let (Loaded::Run(read), Loaded::Run(found)) = (&mut read, &mut found) {
                tidy(read);
                tidy(found);
            }
            assert_same(&read, &found);
        }
        found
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

/// A default record means the same as none.
fn tidy(run: &mut StoredRun) {
    run.retired.retain(|_, task| *task != TaskRecord::default());
}

fn assert_same<T: std::fmt::Debug>(read: &T, committed: &T) {
    assert_eq!(format!("{read:?}"), format!("{committed:?}"), "the store gave back something else");
}
