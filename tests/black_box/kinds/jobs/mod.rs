//! The kinds that start a program of the Hadoop world, or Java itself.

mod beeline;
mod commands;
mod copies;
mod mistakes;
mod real;
mod stopping;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use iruka_store::testing::service;
use iruka_tests::{Run, Sandbox, Server};
use serde_json::{Value, json};

/// What a shell, a SQL client or a Java compiler could take for its own.
const AWKWARD: &str = "it's \"中文\"; -- $(id) `x` ${env:HOME} & <b>\n\t!quit;\n  \\u0022 \\";
const PASSWORD: &str = " p@ss \"w'ord\\ ";

/// Keeps its name, its arguments and its working folder under `~/seen`.
const RECORDER: &str = r#"
    mkdir -p ~/seen && cp -r . ~/seen/$IRUKA_TASK
    printf '%s\0' "${0##*/}" "$@" > ~/seen/$IRUKA_TASK.args"#;

struct Bench {
    server: Server,
    env: Value,
}

impl Bench {
    /// Every program's home is `~/tools`, where these stand in for the real ones.
    fn with_stand_ins(programs: &[&str], script: &str) -> Self {
        let server = Server::start();
        let homes = ["SPARK", "FLINK", "HIVE", "HADOOP", "DATAX", "SQOOP", "SEATUNNEL", "JAVA"];
        let env = homes.iter().map(|home| (format!("{home}_HOME"), "${HOME}/tools")).collect();
        let bench = Self { server, env };
        programs.iter().for_each(|program| bench.install(program, script));
        bench
    }

    /// With the real Java and Spark, if they are there.
    fn real() -> Option<Self> {
        let (java, spark) = (service("IRUKA_TEST_JAVA")?, service("IRUKA_TEST_SPARK")?);
        let server = Server::start();
        let (home, scratch) = (server.sandbox.path(""), server.sandbox.path("tmp"));
        let quick = format!(
            "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Duser.home={} -Djava.io.tmpdir={}",
            home.display(),
            scratch.display()
        );
        let defaults = "spark.master local[1]\nspark.ui.enabled false\nspark.driver.host 127.0.0.1\n\
                        spark.driver.bindAddress 127.0.0.1\nspark.sql.shuffle.partitions 1\n";
        server.sandbox.write("conf/spark-defaults.conf", defaults);
        let env = json!({
            "JAVA_HOME": java,
            "SPARK_HOME": spark,
            "SPARK_CONF_DIR": server.sandbox.path("conf"),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "JAVA_TOOL_OPTIONS": quick,
            // As under a service manager.
            "LANG": "",
        });
        Some(Self { server, env })
    }

    fn sandbox(&self) -> &Sandbox {
        &self.server.sandbox
    }

    fn install(&self, program: &str, script: &str) {
        let file = format!("tools/bin/{program}");
        self.sandbox().write(&file, format!("#!/usr/bin/env bash\n{script}\n"));
        fs::set_permissions(self.sandbox().path(file), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// One of the JDK's or Spark's programs, as the test's own process.
    fn program(&self, home: &str, name: &str) -> iruka_tests::Command {
        let command = self.sandbox().command(format!("{}/bin/{name}", self.env[home].as_str().unwrap()));
        let variables = self.env.as_object().unwrap().iter().filter(|(name, _)| *name != "LANG");
        variables.fold(command, |command, (name, value)| command.env(name, value.as_str().unwrap()))
    }

    fn connect(&self, name: &str, url: &str) {
        let connection = json!({"url": url, "password": {"value": PASSWORD}});
        self.server.api.workspace("default").put(format!("/connections/{name}"), connection);
    }

    /// Files that the tasks name are taken from the sandbox.
    fn start(&self, mut tasks: Value) -> i64 {
        for task in tasks.as_object_mut().unwrap().values_mut() {
            task["env"] = self.env.clone();
        }
        let params = json!({
            "awkward": AWKWARD.replace("${", "$${"),
            "day": "2026-01-15",
            "words": "--one 'two three'",
            "option": "--verbose",
            "spaced": "a b;c",
        });
        let workflow = json!({"name": "jobs", "timezone": "Asia/Shanghai", "params": params, "tasks": tasks});
        self.sandbox().write("jobs.json", workflow.to_string());
        self.server.iruka("apply jobs.json").succeeds();
        self.server.api.start("jobs")
    }

    fn run(&self, tasks: Value) -> Run {
        self.server.api.wait(self.start(tasks))
    }

    fn log(&self, run: &Run, task: &str) -> String {
        self.server.api.log(run.id, task)
    }

    #[track_caller]
    fn assert_ended(&self, run: &Run, task: &str, state: &str) {
        assert_eq!(
            run.task(task).state,
            state,
            "{task}: {}\n{}",
            run.task(task).reason(),
            self.log(run, task)
        );
    }

    /// What the recorder was given, with `|` between the words and `TAG` for the attempt's tag.
    #[track_caller]
    fn command(&self, run: &Run, task: &str) -> String {
        self.assert_ended(run, task, "succeeded");
        let command =
            self.sandbox().read(&format!("seen/{task}.args")).trim_end_matches('\0').replace('\0', "|");
        let mut tags = command.match_indices("iruka-").filter_map(|(at, _)| command.get(at..at + 38));
        let tag = tags.find(|tag| tag[6..].bytes().all(|byte| byte.is_ascii_hexdigit()));
        tag.map_or(command.clone(), |tag| command.replace(tag, "TAG"))
    }

    #[track_caller]
    fn file(&self, task: &str, name: &str) -> String {
        self.sandbox().read(&format!("seen/{task}/{name}"))
    }
}
