//! Inflicts faults and mends them, and restarts what has ended, as a supervisor would.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::time::Instant;

use iruka_tests::{Cluster, Node, Role, eventually};
use jiff::Timestamp;
use rustix::process::Signal;

use super::faults::{Fault, Harm, Victim};

const ROLES: [Role; 5] = [Role::Postgres, Role::Etcd, Role::Master, Role::Api, Role::Worker];

/// Returns once the last fault is mended and the cluster is whole again.
pub fn inflict(cluster: &mut Cluster, faults: &[Fault]) {
    let mut storm = Storm { cluster, harmed: BTreeMap::new() };
    for fault in faults {
        let due = Instant::now() + fault.after;
        eventually(&format!("there is a victim for `{}`", fault.kind.name), || {
            storm.tend();
            Instant::now() >= due && storm.choose(fault).is_some_and(|node| storm.strike(node, fault))
        });
    }
    eventually("every node is back", || {
        storm.tend();
        storm.nodes().into_iter().all(|node| storm.is_sound(node))
    });
}

struct Storm<'a> {
    cluster: &'a mut Cluster,
    /// Until when. A worker and its keeper share an entry, and so never fail together: tasks would outlive that.
    harmed: BTreeMap<Node, (Harm, Instant)>,
}

impl Storm<'_> {
    fn nodes(&self) -> Vec<Node> {
        ROLES.into_iter().flat_map(|role| self.cluster.nodes(role)).collect()
    }

    fn is_sound(&mut self, node: Node) -> bool {
        !self.harmed.contains_key(&node) && self.cluster.is_running(node) && self.cluster.has_been_ready(node)
    }

    fn sound(&mut self, role: Role) -> Vec<Node> {
        self.cluster.nodes(role).into_iter().filter(|&node| self.is_sound(node)).collect()
    }

    fn choose(&mut self, fault: &Fault) -> Option<Node> {
        let candidates = match fault.kind.victim {
            Victim::Any(role) => self.sound(role),
            Victim::Leader | Victim::Standby => {
                let leader =
                    self.sound(Role::Api).into_iter().find_map(|api| self.cluster.leader_seen_by(api))?;
                let wants_leader = matches!(fault.kind.victim, Victim::Leader);
                self.sound(Role::Master).into_iter().filter(|&it| (it == leader) == wants_leader).collect()
            }
        };
        Some(candidates[fault.lot.checked_rem(candidates.len())?])
    }

    /// False if a worker has no keeper just now.
    fn strike(&mut self, node: Node, fault: &Fault) -> bool {
        let mut manner = String::new();
        match fault.kind.harm {
            Harm::Kill => self.cluster.kill(node),
            Harm::Freeze => self.cluster.freeze(node),
            Harm::Terminate | Harm::TerminateTwice => self.cluster.terminate(node),
            harm @ (Harm::KillKeeper | Harm::FreezeKeeper) => {
                let Some(keeper) = self.cluster.keeper(node) else { return false };
                keeper.signal(if matches!(harm, Harm::KillKeeper) { Signal::KILL } else { Signal::STOP });
            }
            Harm::CutFrom(roles) => {
                roles.iter().for_each(|&role| self.cluster.cut(node, role, fault.cut));
                manner = format!(", {:?}", fault.cut);
            }
        }
        println!("{:.3} {} ({node}, {:.1?}{manner})", Timestamp::now(), fault.kind.name, fault.lasts);
        self.harmed.insert(node, (fault.kind.harm, Instant::now() + fault.lasts));
        true
    }

    fn tend(&mut self) {
        for node in self.nodes() {
            match self.harmed.get(&node) {
                Some(&(_, until)) if Instant::now() < until => {}
                Some(&(harm, _)) => self.mend(node, harm),
                None => self.supervise(node),
            }
        }
    }

    fn mend(&mut self, node: Node, harm: Harm) {
        self.harmed.remove(&node);
        match harm {
            Harm::Kill | Harm::Terminate | Harm::KillKeeper => {}
            Harm::Freeze => self.cluster.thaw(node),
            Harm::TerminateTwice => self.cluster.terminate(node),
            Harm::FreezeKeeper => {
                self.cluster.keeper(node).iter().for_each(|keeper| keeper.signal(Signal::CONT))
            }
            Harm::CutFrom(roles) => roles.iter().for_each(|&role| self.cluster.heal(node, role)),
        }
    }

    fn supervise(&mut self, node: Node) {
        let Some(status) = self.cluster.exit_status(node) else { return };
        // A server refuses to start while a service is away, but one that has started rides out anything.
        let was_refused = status.code() == Some(1) && !self.cluster.has_been_ready(node);
        // By a fault, or as a frozen worker by its keeper. etcd ends itself with the signal that it was sent.
        let was_ended = [Signal::KILL, Signal::TERM].iter().any(|it| status.signal() == Some(it.as_raw()));
        assert!(status.success() || was_refused || was_ended, "{node} has ended with {status}");
        self.cluster.spawn(node);
    }
}
