use iruka_model::file::{Check, Domain, PathStep, Remark};
use iruka_model::preview::{Evaluation, Ticks};
use iruka_model::rerun::{Layer, PlanFile};

use super::{string, strings, timestamp};
use crate::v1;

impl From<Check> for v1::Check {
    fn from(Check { workflow, errors, warnings }: Check) -> Self {
        let [errors, warnings] = [errors, warnings].map(|all| all.into_iter().map(Into::into).collect());
        let workflow = workflow.map(|spec| serde_json::to_string(&spec).expect("plain data is always JSON"));
        Self { workflow, errors, warnings }
    }
}

impl From<Remark> for v1::Remark {
    fn from(Remark { line, column, message, path }: Remark) -> Self {
        let steps = path.into_iter().map(|step| match step {
            PathStep::Key(key) => v1::path_step::Step::Key(string(key)),
            PathStep::Index(index) => v1::path_step::Step::Index(index as u64),
        });
        Self { line, column, message, path: steps.map(|step| v1::PathStep { step: Some(step) }).collect() }
    }
}

impl From<Evaluation> for v1::Evaluation {
    fn from(Evaluation { result, error }: Evaluation) -> Self {
        Self { result, error }
    }
}

impl From<Ticks> for v1::Ticks {
    fn from(Ticks { timezone, times }: Ticks) -> Self {
        Self { timezone: string(timezone), times: times.into_iter().map(timestamp).collect() }
    }
}

impl From<PlanFile> for v1::PlanFile {
    fn from(file: PlanFile) -> Self {
        let domain = |domain: Domain| v1::Domain { name: string(domain.name), layers: layers(domain.layers) };
        let domains = file.domains.into_iter().map(domain).collect();
        Self { domains, layers: layers(file.layers), warnings: file.warnings }
    }
}

fn layers(layers: Vec<Layer>) -> Vec<v1::Layer> {
    let layer = |layer: Layer| v1::Layer { name: string(layer.name), workflows: strings(&layer.workflows) };
    layers.into_iter().map(layer).collect()
}
