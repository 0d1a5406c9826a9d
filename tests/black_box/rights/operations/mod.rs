//! Every operation of REST and gRPC, called as every role, on things of its own and of another workspace.

mod calls;
mod dolphin;
mod dolphin_runs;
mod stage;
mod table;

use std::collections::BTreeSet;
use std::thread;

use iruka_tests::{PASSWORD, Server};
use serde_json::Value;

use self::calls::{Answer, Calls, Protocol};
use self::stage::{Caller, FOREIGN, Given, OWN, Stage, Target};
use self::table::{OK, Row};

const PROTOCOLS: [Protocol; 2] = [Protocol::Rest, Protocol::Grpc];
/// Each part has a server of its own, so that they run side by side and their lists stay short.
const TABLE: [&[Row]; 5] = [table::PEOPLE, table::WORKSPACES, table::WORKFLOWS, table::RUNS, table::EVENTS];
/// They take a body, and change nothing.
const TRIALS: [&str; 5] =
    ["test_connection", "check_workflow", "evaluate_template", "list_ticks", "read_plan_file"];

#[test]
fn the_table_has_every_operation() {
    let calls = Calls::to(&Server::start().api);
    let listed: BTreeSet<_> = TABLE.concat().iter().map(|row| row.operation).collect();
    assert_eq!(listed, calls.rest.keys().map(String::as_str).collect(), "against OpenAPI");
    assert_eq!(listed, calls.grpc.keys().map(String::as_str).collect(), "against gRPC");

    // Or a new change could be entered as a read, and need no audit entry.
    for row in TABLE.concat() {
        let is_a_read = calls.rest[row.operation].0 == "GET" || TRIALS.contains(&row.operation);
        assert_eq!(row.action.is_none(), is_a_read, "{row:?}");
    }
}

#[test]
fn every_operation_answers_every_role_as_the_table_says() {
    thread::scope(|scope| {
        for rows in TABLE {
            scope.spawn(move || {
                let stage = Stage::new();
                let calls = Calls::to(&stage.server.api);
                for row in rows {
                    let trial = Trial { stage: &stage, calls: &calls, row };
                    trial.refusals();
                    trial.successes();
                }
            });
        }
    });
}

struct Trial<'a> {
    stage: &'a Stage,
    calls: &'a Calls,
    row: &'a Row,
}

impl Trial<'_> {
    fn refusals(&self) {
        let (system, others) = self.stage.callers().split_last().unwrap();
        let [own, foreign] = [OWN, FOREIGN].map(|place| self.stage.prepare(self.row.given, place, system));
        let absent = Target { workspace: "absent".into(), name: foreign.name.clone(), id: 987_654_321 };
        let is_of_a_workspace = ["$ws", "$id"].iter().any(|part| self.row.grpc.contains(part));

        let before = self.stage.state();
        for (caller, status) in others.iter().zip(self.row.answers) {
            for protocol in PROTOCOLS {
                let case = self.case(protocol, caller);
                if status != OK {
                    let answer = self.call(protocol, caller, &own);
                    assert_eq!(answer.status, status, "{case}: {answer:?}");
                }
                if is_of_a_workspace {
                    let [hidden, missing] = [&foreign, &absent].map(|target| {
                        let Answer { status, text } = self.call(protocol, caller, target);
                        (
                            status,
                            text.replace(&target.workspace, "$ws")
                                .replace(&format!(" {}", target.id), " $id"),
                        )
                    });
                    assert!(matches!(hidden.0, 403 | 404), "{case}, in another workspace: {hidden:?}");
                    assert_eq!(hidden, missing, "{case}, in another workspace");
                }
            }
        }
        assert_eq!(self.stage.state(), before, "a refused {} has changed something", self.row.operation);
    }

    fn successes(&self) {
        let allowed = self.stage.callers().iter().zip(self.row.answers).filter(|(_, status)| *status == OK);
        let mut read = None;
        for (caller, protocol) in allowed.flat_map(|(caller, _)| PROTOCOLS.map(|protocol| (caller, protocol)))
        {
            let prepare = || self.stage.prepare(self.row.given, OWN, caller);
            match self.row.action {
                None => self.succeed(protocol, caller, read.get_or_insert_with(prepare)),
                Some(action) => self.change(protocol, caller, &prepare(), action),
            }
        }
    }

    fn change(&self, protocol: Protocol, caller: &Caller, target: &Target, action: &str) {
        let (api, case) = (&self.stage.server.api, self.case(protocol, caller));
        let signed_in = (self.row.given == Given::Session)
            .then(|| Caller { user: caller.user, api: api.sign_in(caller.user, PASSWORD) });
        let caller = signed_in.as_ref().unwrap_or(caller);
        let (method, path) = &self.calls.rest[self.row.operation];
        let entries = || api.list::<Value>(&format!("/audit?user={}&action={action}", caller.user));

        let before = entries();
        self.succeed(protocol, caller, target);
        let after = entries();
        assert_eq!(after.len(), before.len() + 1, "{case} is to leave one entry of {action}");
        if self.row.grpc.contains("$ws") || path.starts_with("/runs") {
            assert_eq!(after[0]["workspace"], target.workspace, "{case}");
        }
        if method == "DELETE" {
            let again = self.call(protocol, caller, target);
            assert!(matches!(again.status, 401 | 404), "{case} has not deleted it: {again:?}");
        }
    }

    fn succeed(&self, protocol: Protocol, caller: &Caller, target: &Target) {
        let (answer, case) = (self.call(protocol, caller, target), self.case(protocol, caller));
        let wanted = self.fill(self.row.shows, caller, target).to_lowercase();
        assert!(answer.status == OK && answer.text.to_lowercase().contains(&wanted), "{case}: {answer:?}");
        assert!(
            caller.user == "system" || !answer.text.contains(FOREIGN),
            "{case} shows too much: {answer:?}"
        );
    }

    fn call(&self, protocol: Protocol, caller: &Caller, target: &Target) -> Answer {
        self.calls.make(protocol, &caller.api, self.row, |template| self.fill(template, caller, target))
    }

    fn fill(&self, template: &str, caller: &Caller, target: &Target) -> String {
        let values = [
            ("$ws", &*target.workspace),
            ("$name", &target.name),
            ("$id", &target.id.to_string()),
            ("$user", caller.user),
            ("$password", PASSWORD),
            ("$url", &caller.api.url),
        ];
        values.iter().fold(template.to_owned(), |text, (placeholder, value)| text.replace(placeholder, value))
    }

    fn case(&self, protocol: Protocol, caller: &Caller) -> String {
        format!("{} through {protocol:?} as {}", self.row.operation, caller.user)
    }
}
