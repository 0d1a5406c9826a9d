//! Recording runs that did not take place here.

use iruka_model::command::{ForeignRun, MarkedRun, Refusal};
use iruka_model::run::{Mode, Preset, Reason, RunRecord, TaskState};
use iruka_model::workspace::Version;
use iruka_model::{limits, schedule};

use crate::Engine;
use crate::commands::Obstacle;
use crate::start::find_tasks;

impl Engine {
    /// Records a run for each tick of these days, or for midnight where there is none.
    pub(crate) fn mark(
        &mut self,
        workspace: &str,
        workflow: &str,
        days: &str,
    ) -> Result<Vec<MarkedRun>, Obstacle> {
        let version = self.catalog.current(workspace, workflow)?;
        let days =
            schedule::days(days, &self.draft(&version, self.now).time_zone()).map_err(Refusal::Invalid)?;
        let timetable = self.catalog.timetable(version.workflow);
        let times = days.into_iter().flat_map(|day| {
            let mut ticks = timetable.into_iter().flat_map(move |timetable| timetable.within(day)).peekable();
            ticks.peek().is_none().then_some(day.from).into_iter().chain(ticks)
        });
        let done = |planned_at| ForeignRun { planned_at, succeeded: true, tasks: Default::default() };
        let most = most_runs(&version);
        let runs: Vec<_> = times.take(most + 1).map(done).collect();
        if runs.len() > most {
            return Err(
                Refusal::Invalid(format!("that is more than {most} runs; mark fewer days at once")).into()
            );
        }
        Ok(runs.iter().map(|run| self.record(&version, Mode::Marked, run)).collect())
    }

    pub(crate) fn record_history(
        &mut self,
        workspace: &str,
        workflow: &str,
        runs: &[ForeignRun],
    ) -> Result<Vec<MarkedRun>, Obstacle> {
        let version = self.catalog.current(workspace, workflow)?;
        let most = most_runs(&version);
        if runs.len() > most {
            return Err(Refusal::Invalid(format!("that is more than {most} runs; send fewer at once")).into());
        }
        for run in runs {
            find_tasks(&version.definition, &Vec::from_iter(run.tasks.keys().cloned()))?;
        }
        Ok(runs.iter().map(|run| self.record(&version, Mode::Imported, run)).collect())
    }

    fn record(&mut self, version: &Version, mode: Mode, run: &ForeignRun) -> MarkedRun {
        let id = self.create(RunRecord { mode, ..self.draft(version, run.planned_at) }, version.clone());
        let mut turn = self.turn(id);
        for task in version.definition.indexes() {
            match run.state_of(version.definition.task_name(task)) {
                // A task that is merely skipped would meet a dependency on it.
                TaskState::Skipped => {
                    turn.run.edit(task).progress.steering.preset = Some(Preset::NotSelected);
                    turn.end_task(task, TaskState::Skipped, Some(Reason::NotSelected));
                }
                state => turn.end_task(task, state, Some(Reason::Marked)),
            }
        }
        turn.end_run(run.state());
        MarkedRun { id, planned_at: run.planned_at }
    }
}

fn most_runs(version: &Version) -> usize {
    (limits::MARKED_TASKS / version.definition.tasks.len()).min(limits::ITEMS as usize)
}
