//! The kinds of fault, and a seeded series of them.

use std::ops::Range;
use std::time::Duration;

use iruka_tests::{Cut, Role};
use rand::prelude::*;

pub const LOST_AFTER_SECONDS: u32 = 6;

// In seconds.
const BRIEFLY: Range<f64> = 0.1..2.5;
/// On either side of a master's lease, and of a worker's deadline.
const A_WHILE: Range<f64> = 0.5..8.0;
/// Until the leader has given the worker's tasks to another.
const FOR_LONG: Range<f64> = 12.0..16.0;
/// Often shorter than a fault lasts, so that they overlap.
const BETWEEN_FAULTS: Range<f64> = 0.2..4.8;

#[derive(Clone, Copy)]
pub enum Victim {
    Leader,
    Standby,
    Any(Role),
}

#[derive(Clone, Copy)]
pub enum Harm {
    Kill,
    Freeze,
    Terminate,
    /// The second signal comes when the fault's time is up, and makes a worker leave its tasks behind.
    TerminateTwice,
    KillKeeper,
    FreezeKeeper,
    CutFrom(&'static [Role]),
}

pub struct Kind {
    pub name: &'static str,
    pub victim: Victim,
    pub harm: Harm,
    lasts: Range<f64>,
}

pub static KINDS: [Kind; 30] = {
    use Harm::*;
    use Role::*;
    use Victim::*;
    const fn kind(name: &'static str, victim: Victim, harm: Harm, lasts: Range<f64>) -> Kind {
        Kind { name, victim, harm, lasts }
    }
    [
        kind("leader: kill -9", Leader, Kill, A_WHILE),
        kind("leader: freeze", Leader, Freeze, 3.0..8.0),
        kind("leader: SIGTERM", Leader, Terminate, BRIEFLY),
        kind("leader: cut from etcd", Leader, CutFrom(&[Etcd]), A_WHILE),
        kind("leader: cut from PostgreSQL", Leader, CutFrom(&[Postgres]), A_WHILE),
        kind("standby: kill -9", Standby, Kill, A_WHILE),
        kind("standby: freeze", Standby, Freeze, A_WHILE),
        kind("worker: kill -9, back soon", Any(Worker), Kill, BRIEFLY),
        kind("worker: kill -9, past the deadline", Any(Worker), Kill, FOR_LONG),
        kind("worker: freeze briefly", Any(Worker), Freeze, BRIEFLY),
        kind("worker: freeze past the deadline", Any(Worker), Freeze, FOR_LONG),
        kind("worker: SIGTERM", Any(Worker), Terminate, BRIEFLY),
        kind("worker: SIGTERM twice", Any(Worker), TerminateTwice, BRIEFLY),
        kind("worker: cut from etcd", Any(Worker), CutFrom(&[Etcd]), A_WHILE),
        kind("worker: cut from the masters", Any(Worker), CutFrom(&[Master]), 0.5..16.0),
        kind("worker: cut from both, past the deadline", Any(Worker), CutFrom(&[Etcd, Master]), FOR_LONG),
        kind("keeper: kill -9", Any(Worker), KillKeeper, BRIEFLY),
        kind("keeper: freeze", Any(Worker), FreezeKeeper, A_WHILE),
        kind("API server: kill -9", Any(Api), Kill, A_WHILE),
        kind("API server: freeze", Any(Api), Freeze, A_WHILE),
        kind("API server: SIGTERM", Any(Api), Terminate, BRIEFLY),
        kind("API server: cut from etcd", Any(Api), CutFrom(&[Etcd]), A_WHILE),
        kind("API server: cut from PostgreSQL", Any(Api), CutFrom(&[Postgres]), A_WHILE),
        kind("API server: cut from the masters", Any(Api), CutFrom(&[Master]), A_WHILE),
        kind("PostgreSQL: kill -9", Any(Postgres), Kill, A_WHILE),
        kind("PostgreSQL: restart", Any(Postgres), Terminate, BRIEFLY),
        kind("PostgreSQL: freeze", Any(Postgres), Freeze, A_WHILE),
        kind("etcd: kill -9", Any(Etcd), Kill, A_WHILE),
        kind("etcd: restart", Any(Etcd), Terminate, BRIEFLY),
        kind("etcd: freeze", Any(Etcd), Freeze, A_WHILE),
    ]
};

pub struct Fault {
    pub kind: &'static Kind,
    /// Since the previous fault struck.
    pub after: Duration,
    pub lasts: Duration,
    /// Chooses among the possible victims.
    pub lot: usize,
    pub cut: Cut,
}

/// Dealt like cards, so that every kind comes once before any comes again.
pub fn series(count: usize, seed: u64) -> Vec<Fault> {
    let mut random = StdRng::seed_from_u64(seed);
    let mut deck = Vec::new();
    let deal = || {
        if deck.is_empty() {
            deck.extend(&KINDS);
            deck.shuffle(&mut random);
        }
        let kind: &Kind = deck.pop().expect("it was refilled");
        Fault {
            kind,
            after: Duration::from_secs_f64(random.random_range(BETWEEN_FAULTS)),
            lasts: Duration::from_secs_f64(random.random_range(kind.lasts.clone())),
            lot: random.random::<u16>().into(),
            cut: if random.random() { Cut::Reset } else { Cut::Silent },
        }
    };
    std::iter::repeat_with(deal).take(count).collect()
}
