//! DolphinScheduler's API apart from runs, called as every role, on things of its own and of another workspace.

use iruka_tests::{Api, Call};
use serde_json::{Value, json};

use super::stage::{FOREIGN, OWN, Stage};

/// What each of [`super::stage::CALLERS`] is answered, as the envelope's `code`.
type Codes = [u64; 8];
const HIDDEN: u64 = 10018;
const NO: u64 = 30001;

const ANYONE: Codes = [0; 8];
const ANY_USER: Codes = [0, NO, 0, 0, 0, 0, 0, 0];
const VIEWER: Codes = [HIDDEN, NO, 0, 0, 0, 0, 0, 0];
const OPERATOR: Codes = [HIDDEN, NO, 0, NO, 0, 0, 0, 0];
const DEVELOPER: Codes = [HIDDEN, NO, NO, NO, NO, 0, 0, 0];
const ADMIN: Codes = [HIDDEN, NO, NO, NO, NO, NO, 0, 0];
const GRANTOR: Codes = [HIDDEN, NO, NO, NO, NO, NO, NO, 0];
const SYSTEM: Codes = [NO, NO, NO, NO, NO, NO, NO, 0];

const GRAPH: &str = r#"taskRelationJson=[{"postTaskCode":$task}]&taskDefinitionJson=[$shell]"#;
const SHELL: &str = r#"{"code":$task,"name":"a","taskType":"SHELL","taskParams":{"rawScript":"true"}}"#;
const WHEN: &str = r#"schedule={"crontab":"0 0 0 1 1 ? 2099"}"#;
const PAGE: &str = "pageNo=1&pageSize=9";
const SOURCE: &str = r#"{"type":"MYSQL","name":"$name","host":"127.0.0.1","port":1}"#;
const FILE: &str = "--b\r\nContent-Disposition: form-data; name=\"file\"\r\n\r\n$export\r\n--b--\r\n";

/// Each caller goes through the changes in order, with a name of their own. `$code`, `$schedule`, `$parameter` and
/// `$source` are the numbers of what the rows before have made, and the last column says which a row makes.
const TABLE: &[(&str, &str, Codes, &str)] = &[
    ("GET", "/ui-plugins/query-product-info", ANYONE, ""),
    ("GET", "/users/get-user-info", ANYONE, ""),
    ("GET", "/projects?$page", ANYONE, ""),
    ("GET", "/projects/list", ANYONE, ""),
    ("GET", "/projects/created-and-authed", ANYONE, ""),
    ("GET", "/access-tokens?$page", ANY_USER, ""),
    ("GET", "/monitor/MASTER", ANY_USER, ""),
    ("GET", "/monitor/WORKER", ANY_USER, ""),
    ("GET", "/monitor/databases", ANY_USER, ""),
    ("GET", "/worker-groups?$page", ANY_USER, ""),
    ("GET", "/worker-groups/all", ANY_USER, ""),
    ("GET", "/worker-groups/worker-address-list", ANY_USER, ""),
    ("GET", "/users/list", SYSTEM, ""),
    ("GET", "/users/list-paging?$page", SYSTEM, ""),
    ("POST", "/projects?projectName=$name", SYSTEM, ""),
    ("GET", "$P", VIEWER, ""),
    ("PUT", "$P?projectName=inside", ADMIN, ""),
    ("GET", "$P/worker-group", VIEWER, ""),
    ("POST", "$P/worker-group?workerGroups=default", GRANTOR, ""),
    ("PUT", "$P/project-preference?projectPreferences={}", DEVELOPER, ""),
    ("POST", "$P/project-preference?state=1", DEVELOPER, ""),
    ("GET", "$P/project-preference", VIEWER, ""),
    ("POST", "$P/project-parameter?projectParameterName=$name", DEVELOPER, "$parameter"),
    ("PUT", "$P/project-parameter/$parameter?projectParameterName=$name", DEVELOPER, ""),
    ("GET", "$P/project-parameter/$parameter", VIEWER, ""),
    ("GET", "$P/project-parameter?$page", VIEWER, ""),
    ("POST", "$P/project-parameter/delete?code=$parameter", DEVELOPER, ""),
    ("POST", "/datasources?$in", DEVELOPER, "$source"),
    ("PUT", "/datasources/$source?$in", DEVELOPER, ""),
    ("GET", "/datasources/$source?$in", VIEWER, ""),
    ("GET", "/datasources?$in&$page", VIEWER, ""),
    ("GET", "/datasources/list?$in&type=MYSQL", VIEWER, ""),
    ("GET", "/datasources/verify-name?$in&name=free", VIEWER, ""),
    ("DELETE", "/datasources/$source?$in", DEVELOPER, ""),
    ("GET", "/environment/list-paging?$in&$page", VIEWER, ""),
    ("GET", "/task-group/list-paging?$in&$page", VIEWER, ""),
    ("GET", "/alert-groups/list?$in", VIEWER, ""),
    ("GET", "/tenants/list?$in", VIEWER, ""),
    ("POST", "$D?name=$name&$graph", DEVELOPER, "$code"),
    ("PUT", "$D/$code?name=$name&description=d&$graph", DEVELOPER, ""),
    ("PUT", "$P/task-definition/$task/with-upstream?taskDefinitionJsonObj=$shell", DEVELOPER, ""),
    ("GET", "$D/$code/versions/1", DEVELOPER, ""),
    ("POST", "$D/$code/release?releaseState=ONLINE", DEVELOPER, ""),
    ("POST", "$P/schedules?processDefinitionCode=$code&$when", DEVELOPER, "$schedule"),
    ("PUT", "$P/schedules/$schedule?$when", DEVELOPER, ""),
    ("PUT", "$P/schedules/update/$code?$when", DEVELOPER, ""),
    ("POST", "$P/schedules/$schedule/online", OPERATOR, ""),
    ("POST", "$P/schedules/$schedule/offline", OPERATOR, ""),
    ("GET", "$P/schedules?$page", VIEWER, ""),
    ("POST", "$P/schedules/list", VIEWER, ""),
    ("POST", "$P/schedules/preview?$when", VIEWER, ""),
    ("DELETE", "$P/schedules/$schedule", DEVELOPER, ""),
    ("GET", "$D?$page", VIEWER, ""),
    ("GET", "$D/list", VIEWER, ""),
    ("GET", "$D/simple-list", VIEWER, ""),
    ("GET", "$D/query-by-name?name=$name", VIEWER, ""),
    ("GET", "$D/verify-name?name=free", VIEWER, ""),
    ("GET", "$D/$code", VIEWER, ""),
    ("GET", "$D/$code/tasks", VIEWER, ""),
    ("GET", "$D/$code/versions?$page", VIEWER, ""),
    ("GET", "$P/task-definition/$task", VIEWER, ""),
    ("GET", "$P/task-definition/gen-task-codes?genNum=1", VIEWER, ""),
    ("GET", "$P/lineages/list", VIEWER, ""),
    ("GET", "$P/lineages/$code", VIEWER, ""),
    ("GET", "$P/lineages/query-dependent-tasks?workFlowCode=$code", VIEWER, ""),
    ("POST", "$D/$code/release?releaseState=OFFLINE", DEVELOPER, ""),
    ("POST", "$D/batch-export?codes=$code", VIEWER, "$export"),
    ("POST", "$D/batch-copy?codes=$code&targetProjectCode=$project", DEVELOPER, ""),
    ("POST", "$D/batch-move?codes=$code&targetProjectCode=$project", DEVELOPER, ""),
    ("DELETE", "$D/$code", DEVELOPER, ""),
    ("POST", "$D/import", DEVELOPER, ""),
    ("POST", "$D/batch-delete?codes=$code", DEVELOPER, ""),
];

/// The placeholders, in the order in which they are filled.
struct Values(Vec<(&'static str, String)>);

impl Values {
    fn new(number: usize) -> Self {
        let fixed = [
            ("$D", "$P/process-definition"),
            ("$P", "/projects/$project"),
            ("$in", "projectCode=$project"),
            ("$graph", GRAPH),
            ("$shell", SHELL),
            ("$when", WHEN),
            ("$page", PAGE),
        ];
        let own = [("$name", format!("thing{number}")), ("$task", (100 + number).to_string())];
        Self(fixed.map(|(name, value)| (name, value.to_owned())).into_iter().chain(own).collect())
    }

    fn call(&self, api: &Api, method: &str, path: &str, project: &Value) -> Value {
        let fill = |text: &str| {
            let filled = self.0.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value));
            filled.replace("$project", &project.to_string())
        };
        let call = Call::new(method, &format!("{}/dolphinscheduler{}", api.url, fill(path)))
            .header("token", &api.token);
        let call = match method {
            "POST" | "PUT" if path.starts_with("/datasources") => call.body(fill(SOURCE)),
            _ if path.ends_with("/import") => {
                call.header("content-type", "multipart/form-data; boundary=b").body(fill(FILE))
            }
            _ => call,
        };
        match call.send().body.parse().expect(path) {
            export @ Value::Array(_) => json!({"code": 0, "data": export}),
            answer => answer,
        }
    }
}

#[test]
fn every_route_answers_every_role_as_the_table_says() {
    let stage = Stage::new();
    let (api, (system, others)) = (&stage.server.api, stage.callers().split_last().unwrap());
    let [own, foreign] = [OWN, FOREIGN].map(|name| api.workspace(name).get("").ok::<Value>()["code"].take());
    let audit = || api.get("/audit?limit=1").send().text();
    let mut rounds: Vec<_> = (0..stage.callers().len()).map(Values::new).collect();
    for &(method, path, codes, makes) in TABLE {
        for ((caller, code), values) in stage.callers().iter().zip(codes).zip(&mut rounds) {
            let (case, before) = (format!("{method} {path} as {}", caller.user), audit());
            if codes[0] == HIDDEN && others.iter().any(|other| other.user == caller.user) {
                let answer = values.call(&caller.api, method, path, &foreign);
                assert_eq!(answer["code"], HIDDEN, "{case}, in another workspace: {answer}");
            }
            let mut answer = values.call(&caller.api, method, path, &own);
            assert_eq!(answer["code"], code, "{case}: {answer}");
            assert!(
                caller.user == "system" || !answer.to_string().contains(FOREIGN),
                "{case} shows too much: {answer}"
            );
            if code != 0 {
                assert_eq!(audit(), before, "a refused {case} has changed something");
                // The later rows build on it.
                if codes != SYSTEM {
                    answer = values.call(&system.api, method, path, &own);
                }
            }
            let made = match makes {
                "" => continue,
                "$export" => &answer["data"],
                "$schedule" | "$source" => &answer["data"]["id"],
                _ => &answer["data"]["code"],
            };
            values.0.push((makes, made.to_string()));
        }
    }
}
