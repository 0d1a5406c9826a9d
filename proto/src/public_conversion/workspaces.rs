use iruka_model::environment::NamedEnvironment;
use iruka_model::schedule::NamedCalendar;
use iruka_model::spec::Join;
use iruka_model::workspace::{Pool, Workspace};

use super::{strings, timestamp};
use crate::v1;

same_variants!(Join: Any, All);
lists!(Pool => Pools, NamedCalendar => Calendars, NamedEnvironment => Environments);
pages!(Workspace => ListWorkspacesResponse);

impl From<Workspace> for v1::Workspace {
    fn from(workspace: Workspace) -> Self {
        Self {
            name: workspace.name.to_string(),
            code: workspace.code,
            created_at: Some(timestamp(workspace.created_at)),
            timezone: workspace.timezone.to_string(),
            join: v1::Join::from(workspace.join).into(),
            variables: workspace.variables.into_iter().collect(),
            worker_groups: strings(&workspace.worker_groups),
            run_as: strings(&workspace.run_as),
        }
    }
}

impl From<Pool> for v1::Pool {
    fn from(Pool { name, slots, running, waiting }: Pool) -> Self {
        Self { name: name.to_string(), slots, running, waiting }
    }
}

impl From<NamedCalendar> for v1::Calendar {
    fn from(NamedCalendar { name, days }: NamedCalendar) -> Self {
        Self {
            name: name.to_string(),
            weekdays: days.weekdays,
            holidays: days.holidays,
            workdays: days.workdays,
        }
    }
}

impl From<NamedEnvironment> for v1::Environment {
    fn from(NamedEnvironment { name, content }: NamedEnvironment) -> Self {
        Self {
            name: name.to_string(),
            description: content.description,
            variables: content.variables.into_iter().collect(),
            setup: content.setup,
        }
    }
}
