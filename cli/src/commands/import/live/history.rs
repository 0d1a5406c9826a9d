//! Records an installation's recent runs in the workflows that it has become.

use std::collections::{BTreeMap, BTreeSet};

use iruka_dolphin::import::Imported;
use iruka_dolphin::{Finding, Gravity, Release};
use iruka_model::command::ForeignRun;
use iruka_model::schedule::Timetable;
use iruka_model::{Duration, Name, Time, limits, zone};

use super::instances::{Instance, Reader, TaskOutcome};
use super::projects::Project;
use super::source::a_few_at_once;
use super::{Pulled, Target};
use crate::client::Client;
use crate::output::text;

/// Of each workflow, to tell the zone by.
const SAMPLES: usize = 20;
const TASKS_A_CALL: usize = limits::MARKED_TASKS / 50;

/// By workspace and code.
type Histories<'a> = BTreeMap<(&'a Name, i64), Vec<Instance>>;

impl Pulled {
    pub(super) async fn add_history(
        &self,
        length: Duration,
        placed: &[(&Project, Name)],
        imported: &[Imported],
        target: Target<'_>,
    ) -> anyhow::Result<()> {
        let now = Time::from(jiff::Timestamp::now());
        let mut histories = Histories::new();
        for (project, workspace) in placed {
            let reader = &Reader::new(&self.source, project);
            let reads = project.workflows.iter().map(|workflow| async move {
                let instances = reader.instances(workflow, now.minus(length.into()), now).await;
                let what =
                    format!("the runs of `{}` in project `{}`", workflow.dag.definition.name, project.name);
                self.notes.unless_refused(what, instances)
            });
            for instance in a_few_at_once(reads).await?.into_iter().flatten().flatten() {
                histories.entry((workspace, instance.workflow)).or_default().push(instance);
            }
        }
        let zone = &zone(&self.zone_of_answers(placed, &histories));
        let mut pending = Vec::new();
        for workflow in imported {
            let Some(instances) = workflow.code.and_then(|code| histories.get(&(&workflow.workspace, code)))
            else {
                continue;
            };
            let mut instances = Vec::from_iter(instances);
            instances.sort_by_key(|instance| instance.id);
            let timed =
                instances.into_iter().filter_map(|it| Some((Time::parse_in(&it.planned_at, zone).ok()?, it)));
            let mut newest = BTreeMap::from_iter(timed.filter(|(time, _)| *time <= now));
            let all = newest.len();
            newest.retain(|_, instance| instance.succeeded.is_some());
            if newest.len() < all {
                let count = text::count(all - newest.len(), "run");
                let message = format!("the history of `{}` lacks {count} still under way", workflow.name);
                let mend = "import again with --history once they have ended".to_owned();
                self.note(&workflow.workspace, Gravity::Missing, message, Some(mend));
            }
            pending.push(async move {
                match target.writer() {
                    Some(client) => record(client, workflow, newest).await,
                    None => Ok(newest.len()),
                }
            });
        }
        let recorded: usize = a_few_at_once(pending).await?.into_iter().sum();
        if recorded > 0 {
            target.tell(format!("{} of history", text::count(recorded, "run")));
        }
        Ok(())
    }

    /// Its times name no zone, and a setting of its own decides. So this takes the one in which the scheduled
    /// runs fall on their ticks.
    fn zone_of_answers(&self, placed: &[(&Project, Name)], histories: &Histories) -> String {
        let shipped = if self.source.release <= Release::V2_0 { "Asia/Shanghai" } else { "UTC" };
        let (mut samples, mut zones) = (Vec::new(), BTreeSet::new());
        for (project, workspace) in placed {
            for dag in project.workflows.iter().map(|workflow| &workflow.dag) {
                let Some(schedule) = &dag.schedule else { continue };
                let Some(name) = schedule.timezone_id.as_deref().or(self.timezone.as_deref()) else {
                    continue;
                };
                let Ok(timetable) = Timetable::preview(&schedule.crontab, &zone(name)) else { continue };
                let instances = histories.get(&(workspace, dag.definition.code)).into_iter().flatten();
                let times =
                    instances.rev().filter(|it| it.is_on_a_tick).take(SAMPLES).map(|it| &it.planned_at);
                samples.push((timetable, Vec::from_iter(times)));
                zones.insert(name);
            }
        }
        let hits = |name: &&str| {
            let zone = zone(name);
            let is_tick = |timetable: &Timetable, text: &str| {
                let just_before = |time: Time| time.minus(std::time::Duration::from_secs(1));
                Time::parse_in(text, &zone)
                    .is_ok_and(|time| timetable.next_after(just_before(time)) == Some(time))
            };
            let of_one = |(timetable, times): &(Timetable, Vec<&String>)| {
                times.iter().filter(|time| is_tick(timetable, time)).count()
            };
            samples.iter().map(of_one).sum::<usize>()
        };
        // Of equals, the last wins.
        let candidates = zones.into_iter().chain(["UTC", shipped]).chain(self.timezone.as_deref());
        let best = candidates.max_by_key(hits).unwrap_or(shipped);
        let sampled: usize = samples.iter().map(|(_, times)| times.len()).sum();
        if hits(&best) * 2 <= sampled && self.timezone.is_none() && !histories.is_empty() {
            let message = format!("the times of past runs were read in {best}, which no schedule bears out");
            let mend = "if its `spring.jackson.time-zone` is another, give that as --timezone";
            self.notes.add(None, Finding::new(Gravity::Changed, message).mended_by(mend));
        }
        best.to_owned()
    }
}

/// Answers how many were new.
async fn record(
    client: &Client,
    imported: &Imported,
    instances: BTreeMap<Time, &Instance>,
) -> anyhow::Result<usize> {
    let Imported { workspace, name, code, .. } = imported;
    let workflow = client.workflow(workspace, name, None).await?;
    let code = code.unwrap_or_default();
    let by_code =
        BTreeMap::from_iter(workflow.tasks.iter().map(|(name, task)| (task.code_in(code, name), name)));
    let outcome = |task: &TaskOutcome| {
        let by_name = workflow.tasks.get_key_value(&*task.name).map(|(name, _)| name);
        Some((by_code.get(&task.code).copied().or(by_name)?.clone(), task.succeeded))
    };
    let run = |(planned_at, instance): (Time, &Instance)| ForeignRun {
        planned_at,
        succeeded: instance.succeeded == Some(true),
        tasks: instance.tasks.iter().filter_map(outcome).collect(),
    };
    let runs = Vec::from_iter(instances.into_iter().map(run));
    let mut recorded = 0;
    for runs in runs.chunks((TASKS_A_CALL / workflow.tasks.len()).max(1)) {
        recorded += client.record_history(workspace, name, runs).await?.items.len();
    }
    Ok(recorded)
}
