//! Hands ready tasks to workers.

use iruka_model::attempt::{Assignment, Order};
use iruka_model::run::Reason;
use iruka_model::{AttemptId, TaskIndex, Values};

use crate::progress::Turn;
use crate::{Effect, Engine};

impl Engine {
    pub(crate) fn dispatch(&mut self) {
        let lost_after = self.settings.lost_after;
        while let Some((ticket, worker)) = self.fleet.next_match() {
            self.last_attempt_serial += 1;
            let id = AttemptId { epoch: self.epoch, serial: self.last_attempt_serial };
            let mut turn = self.turn(ticket.run);
            match turn.scope(ticket.task).values_for_worker(id) {
                Ok(values) => {
                    turn.start_attempt(ticket.task, id, worker, lost_after);
                    turn.launch(ticket.task, values);
                }
                Err(message) => {
                    turn.fail_task(ticket.task, Some(Reason::Unfit(message.into())));
                    self.work_off();
                }
            }
        }
        self.work_off();
    }
}

impl Turn<'_> {
    /// Sends the task's running attempt to its worker, which is connected.
    pub fn launch(&mut self, task: TaskIndex, values: Values) {
        let (run, attempt) = (&self.run, self.run.latest_attempt(task));
        let spec = run.workflow.task(task);
        let assignment = Assignment {
            id: attempt.id,
            workspace: run.workspace.clone(),
            workflow: run.workflow.name.clone(),
            run: run.record.id,
            task: run.workflow.task_name(task).clone(),
            number: run.tasks[task as usize].attempts.len() as u32,
            planned_at: run.record.planned_at,
            kind: spec.kind.clone().expect("a task with no kind ends without being queued"),
            fail_fast: run.workflow.policy(task).fail_fast,
            env: spec.env.clone(),
            values,
        };
        let connection = self.fleet.worker(attempt.worker).connection.expect("a connected worker");
        self.effects.push(Effect::Order(connection, Order::Launch(Box::new(assignment))));
    }
}
