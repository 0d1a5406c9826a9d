//! `iruka serve --demo`: two of the examples, on data of their own, with a history of real runs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use iruka_model::access::{NewUser, Role};
use iruka_model::event::TopicUpdate;
use iruka_model::rerun::{LayerChoice, RerunRequest};
use iruka_model::spec::Workflow;
use iruka_model::workspace::DEFAULT_WORKSPACE;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use tempfile::TempDir;

use crate::client::{ApplyOptions, Client, StartRequest};
use crate::files;
use crate::rerun::layers;
use crate::standalone::Options;

macro_rules! embedded {
    ($($path:literal,)+) => {
        &[$(($path, include_str!(concat!("../../examples/", $path)))),+]
    };
}

const EXAMPLES: &[(&str, &str)] = embedded![
    "cross-workspace/a/job1.yaml",
    "cross-workspace/b/after_job1.yaml",
    "cross-workspace/b/job2.yaml",
    "cross-workspace/b/job_agent.yaml",
    "cross-workspace/b/on_the_21st.yaml",
    "cross-workspace/b/two_conditions.yaml",
    "warehouse-plan.yaml",
    "warehouse/data/orders_shop.csv",
    "warehouse/data/orders_web.csv",
    "warehouse/data/products.csv",
    "warehouse/data/regions.csv",
    "warehouse/data/signups.csv",
    "warehouse/domains/customers.yaml",
    "warehouse/domains/sales.yaml",
    "warehouse/warehouse.yaml",
];

/// How many business dates have been run.
const DAYS: i64 = 5;
/// The warehouse runs at this hour, for the day before.
const NIGHTLY_HOUR: i64 = 2;

/// A temporary folder with the examples and the server's data. It goes when this is dropped.
pub struct Demo(TempDir);

impl Demo {
    /// The folder is made inside `parent`, or else among the system's temporary ones.
    pub fn unpack(parent: Option<PathBuf>) -> anyhow::Result<Self> {
        let parent = parent.unwrap_or_else(std::env::temp_dir);
        let unpack = || -> std::io::Result<Self> {
            fs::create_dir_all(&parent)?;
            let demo = Self(tempfile::Builder::new().prefix("iruka-demo-").tempdir_in(&parent)?);
            for (path, text) in EXAMPLES {
                let path = demo.path(path);
                fs::create_dir_all(path.parent().expect("it is inside the folder"))?;
                fs::write(path, text)?;
            }
            Ok(demo)
        };
        unpack().with_context(|| format!("cannot make a folder for the demo in {}", parent.display()))
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    /// Whatever the options and variables name, a demo reaches no real data and leaves no task behind.
    pub fn confine(&self, options: Options) -> Options {
        let mut worker = options.worker;
        worker.work_dir = Some(self.path("warehouse"));
        worker.tasks_outlive_worker = false;
        if !worker.groups.iter().any(|group| **group == *"default") {
            worker.groups.push("default".into());
        }
        Options { data: self.path("server"), database_url: None, bucket: None, worker, ..options }
    }

    pub async fn populate(&self, client: &Client) -> anyhow::Result<()> {
        let now = Timestamp::now();
        let day_of = |time: Timestamp| TimeZone::UTC.to_datetime(time).date();
        self.install(client).await?;
        run_teams(client, day_of(now)).await?;
        self.run_warehouse(client, day_of(now - NIGHTLY_HOUR.hours()) - 1.day()).await?;
        set_deadlines(client).await
    }

    async fn install(&self, client: &Client) -> anyhow::Result<()> {
        for (workspace, user) in [("A", "team_a"), ("B", "team_b")] {
            client.create_workspace(workspace, None).await?;
            client.create_user(&NewUser { name: user.into(), ..NewUser::default() }).await?;
            client.put_member(workspace, user, Role::Admin).await?;
        }
        let shared = TopicUpdate { share_read_only: vec!["B".into()], ..TopicUpdate::default() };
        client.put_topic(("A", "jobs"), &shared).await?;

        let documents = files::read(&["warehouse", "cross-workspace"].map(|name| self.path(name)), None)?;
        let workflows = Vec::from_iter(documents.into_iter().map(|document| Workflow {
            workspace: Some(document.workspace),
            ..document.workflow.into_spec()
        }));
        client.apply(&workflows, &ApplyOptions::default()).await.map(drop)
    }

    /// The last date fails for a source file that comes late. It is there afterwards, so a retry succeeds.
    async fn run_warehouse(&self, client: &Client, last: Date) -> anyhow::Result<()> {
        let whole = client.start(DEFAULT_WORKSPACE, "warehouse", &StartRequest::default()).await?;
        self.rerun(client, format!("{}..{}", last - (DAYS - 1).days(), last - 1.day())).await?;
        client.ended_run(whole.id).await?;

        let (products, held_back) = (self.path("warehouse/data/products.csv"), self.path("products.csv"));
        fs::rename(&products, &held_back)?;
        self.rerun(client, last.to_string()).await?;
        Ok(fs::rename(held_back, products)?)
    }

    async fn rerun(&self, client: &Client, dates: String) -> anyhow::Result<()> {
        let all =
            LayerChoice { domains: &["SALES".into(), "CUSTOMERS".into()], layers: &[], from_layer: None };
        let request = RerunRequest {
            dates: vec![dates],
            layers: layers::read(&self.path("warehouse-plan.yaml"), &all)?,
            parallel: Some(DAYS as u32),
            ..RerunRequest::default()
        };
        let run = client.rerun(DEFAULT_WORKSPACE, &request).await?.run.context("the rerun did not start")?;
        client.ended_run(run).await?;
        Ok(())
    }
}

/// Today's `after_job1` is left waiting, until somebody starts `job1`.
async fn run_teams(client: &Client, today: Date) -> anyhow::Result<()> {
    let on = |day: Date| StartRequest { at: Some(day.to_string()), ..StartRequest::default() };
    for day in (today - DAYS.days()).series(1.day()).take(DAYS as usize) {
        for (workspace, workflow) in [("A", "job1"), ("B", "after_job1")] {
            let run = client.start(workspace, workflow, &on(day)).await?;
            client.ended_run(run.id).await?;
        }
    }
    client.publish(("A", "jobs"), "job1,21", None).await?;
    client.start("B", "after_job1", &on(today)).await?;
    Ok(())
}

/// So that the forecast has something to watch, and these workflows a second version.
async fn set_deadlines(client: &Client) -> anyhow::Result<()> {
    let mut reports = Vec::new();
    for name in ["ads_by_product", "ads_by_region", "ads_customer_growth"] {
        let saved = client.workflow(DEFAULT_WORKSPACE, name, None).await?;
        let (workspace, deadline) = (Some(DEFAULT_WORKSPACE.into()), Some("06:00".into()));
        reports.push(Workflow { workspace, deadline, ..saved });
    }
    client.apply(&reports, &ApplyOptions::default()).await.map(drop)
}
