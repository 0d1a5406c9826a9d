//! A run that is kept half-way while a test does harm to the cluster.

use iruka_tests::{Cluster, Gate, Node, Role, Run, Sandbox, eventually};
use serde_json::json;

/// The first attempt of `hold` obeys what comes through its gate. It shrugs off SIGTERM, all its processes
/// hold a lock, and it logs more than can travel with a result.
const WORKFLOW: &str = r#"
    name: chain
    params: {gate: none}
    tasks:
      first: {shell: &note 'echo $IRUKA_RUN $IRUKA_TASK $IRUKA_ATTEMPT >> ~/ledger'}
      hold:
        after: first
        shell: |
          trap '' TERM
          exec 9> ~/${gate}.lock
          flock --nonblock 9 || echo $IRUKA_RUN overlap >> ~/ledger
          echo $IRUKA_RUN $IRUKA_TASK $IRUKA_ATTEMPT >> ~/ledger
          seq 20000
          test $IRUKA_ATTEMPT != 1 || bash < ~/${gate}
          seq 20001 40000
      last: {after: hold, shell: *note}
"#;

pub struct Chain {
    pub run: i64,
    /// Where the first attempt of `hold` runs.
    pub worker: Node,
    gate: Option<Gate>,
    sandbox: Sandbox,
}

impl Chain {
    /// Returns once `first` has succeeded and `hold` is running.
    #[track_caller]
    pub fn start(cluster: &Cluster) -> Self {
        let name = format!("gate-{:x}", rand::random::<u64>());
        let mut gate = cluster.sandbox.gate(&name);
        let starting = cluster.api.starting(&cluster.api.apply(WORKFLOW));
        let run = starting.json(&json!({"params": {"gate": name}})).ok::<Run>().id;
        gate.await_task();
        let worker = cluster.api.run(run).task("hold").attempts[0].worker.clone();
        let worker = cluster.nodes(Role::Worker).into_iter().find(|node| node.to_string() == worker);
        Self { run, worker: worker.unwrap(), gate: Some(gate), sandbox: cluster.sandbox.clone() }
    }

    /// Has `hold` run a line of bash. Fails if it is dead.
    #[track_caller]
    pub fn tell(&mut self, line: &str) {
        self.gate.as_mut().expect("it has not been released").say(&format!("{line}\n"));
    }

    /// Returns once `hold` has lived on for twice [`super::LOST_AFTER`], and a second more.
    #[track_caller]
    pub fn outlast_the_deadline(&mut self) {
        let proof = self.sandbox.path(format!("outlasted-{}", self.run));
        self.tell(&format!("sleep 9; touch {}", proof.display()));
        eventually("the task has outlasted the deadline", || {
            self.tell("");
            proof.exists()
        });
    }

    /// Lets `hold` end.
    pub fn release(&mut self) {
        self.gate = None;
    }

    /// Each attempt that has begun, as its task and number.
    pub fn ledger(&self) -> Vec<String> {
        let of_this_run = |line: &String| Some(line.strip_prefix(&format!("{} ", self.run))?.to_owned());
        self.sandbox.ledger().iter().filter_map(of_this_run).collect()
    }

    /// Lets it end, and checks that each task ran once and that no line of the log is missing.
    #[track_caller]
    pub fn assert_unharmed(&mut self, cluster: &Cluster) -> Run {
        self.release();
        let run = cluster.api.wait(self.run);
        assert!(run.tasks.iter().all(|task| task.attempt_states() == ["succeeded"]), "{run:?}");
        assert_eq!(self.ledger(), ["first 1", "hold 1", "last 1"]);
        assert!(cluster.api.log(self.run, "hold") == numbers(40_000), "the log is not whole");
        run
    }

    /// Checks that the first attempt of `hold` was lost, and was dead before a second one finished the run.
    #[track_caller]
    pub fn assert_tried_again(&self, cluster: &Cluster) -> Run {
        let run = cluster.api.wait(self.run);
        assert_eq!(run.task("hold").attempt_states(), ["lost", "succeeded"]);
        assert_eq!(self.ledger(), ["first 1", "hold 1", "hold 2", "last 1"]);
        run
    }
}

/// What `seq` prints.
pub fn numbers(last: u32) -> String {
    (1..=last).map(|number| format!("{number}\n")).collect()
}

/// Waits until no task's process is left.
#[track_caller]
pub fn await_end_of_tasks(cluster: &Cluster) {
    eventually("the tasks have ended", || !cluster.sandbox.has_process("bash"));
}
