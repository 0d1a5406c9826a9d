use iruka_model::news::{News, Subject};

use super::string;
use crate::v1;

same_variants!(Subject: Runs, Workflows, Settings, Events, Alerts, Cluster, Audit);

impl From<News> for v1::News {
    fn from(News { workspace, subjects }: News) -> Self {
        let subjects = subjects.into_iter().map(|subject| v1::Subject::from(subject).into());
        Self { workspace: workspace.map(string), subjects: subjects.collect() }
    }
}
