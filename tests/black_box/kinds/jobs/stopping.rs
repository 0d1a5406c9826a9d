//! A stop cancels each job of the attempt that is still running, and no other.
//!
//! A cluster is a folder with a file for each job, which holds its state and its tags.

use iruka_tests::{Run, assert_contains, eventually};
use serde_json::{Value, json};

use super::Bench;

/// Prints what Hadoop's `ApplicationCLI` does.
const YARN: &str = r#"
    cd ~/cluster
    [[ ! -e .down ]] || { echo 'java.net.ConnectException: Connection refused' >&2; exit 255; }
    row() { printf '%30s\t%20s\t%20s\t%10s\t%10s\t%18s\t%18s\t%15s\t%35s\n' "$@"; }
    if [[ "$1 $2 $3 $5" == 'application -list -appStates -appTags' ]]; then
      found=$(grep -lE "^(${4//,/|}) (.*,)?$6(,|$)" application_*)
      echo "Total number of applications (application-types: [], states: [${4//,/, }] and tags: [$6]):$(wc -w <<< $found)"
      row Application-Id Application-Name Application-Type User Queue State Final-State Progress Tracking-URL
      for id in $found; do row $id 'after application_1_0009' SPARK etl default RUNNING UNDEFINED 10% N/A; done
    elif [[ "$1 $2" != 'application -kill' ]]; then
      exit 255
    elif grep -q FINISHED $3; then
      echo "Application $3 has already finished "
    else
      echo "Killing application $3"
      [[ ! -e .deny-$3 ]] || { echo 'YarnException: User etl cannot perform operation MODIFY_APP' >&2; exit 255; }
      echo KILLED > $3
    fi"#;

/// Four applications, of which the newest has finished. It also prints the id of someone else's.
const SUBMIT_TO_YARN: &str = r#"
    tags=$(grep -oE 'tags=[^ ]+' <<< "$*" | tail -1)
    for state in 1:RUNNING 2:ACCEPTED 3:RUNNING 4:FINISHED; do
      echo "${state#*:} ${tags#tags=}" > ~/cluster/application_1_000${state%:*}
      echo "26/01/15 08:00:00 INFO impl.YarnClientImpl: Submitted application application_1_000${state%:*}" >&2
    done
    echo 'Submitted application application_1_0009 is the one that this follows'
    echo standing; cat ~/gate"#;

/// Prints and logs what Flink's `CliFrontend` and `RestClusterClient` do.
const FLINK: &str = r#"
    cd ~/cluster
    id() { printf 'f%031d' $1; }
    [[ $1 != list && $1 != cancel || "$*" == *'-t remote '*-Drest.port=81* ]] ||
      { [[ $1 == list ]] && echo 'No running jobs.'; exit; }
    case $1 in
      list)
        printf 'Waiting for response...\n------------------ Running/Restarting Jobs -------------------\n'
        for job in $(grep -l RUNNING f*); do echo "15.01.2026 08:00:00 : $job : load (RUNNING)"; done
        printf -- '--------------------------------------------------------------\nNo scheduled jobs.\n'
        [[ $2 != -a ]] || for job in $(grep -L RUNNING f*); do echo "15.01.2026 08:00:00 : $job : load ($(<$job))"; done;;
      cancel)
        job=${!#}
        echo "Cancelling job $job."
        grep -q RUNNING $job && [[ ! -e .deny-$job ]] ||
          { echo "org.apache.flink.util.FlinkException: Could not cancel job $job." >&2; exit 1; }
        echo CANCELED > $job
        echo "Cancelled job $job.";;
      *)
        for state in 1:RUNNING 2:RUNNING 3:RUNNING 4:FINISHED; do
          echo ${state#*:} > $(id ${state%:*})
          printf "2026-01-15 08:00:00,123 %-5s %-60s [] - Submitting job '%s' (%s).\n" INFO \
            org.apache.flink.client.program.rest.RestClusterClient "it's ($(id 9))." $(id ${state%:*})
        done > $FLINK_LOG_DIR/flink-etl-client-host.log
        echo "Job has been submitted with JobID $(id 9)"
        echo standing; cat ~/gate;;
    esac"#;

fn flink_job(number: u32) -> String {
    format!("f{number:031}")
}

fn bench() -> Bench {
    let on_spark = "start-seatunnel-spark-3-connector-v2.sh";
    let bench = Bench::with_stand_ins(&["spark-submit", "hive", "sqoop", "hadoop", on_spark], SUBMIT_TO_YARN);
    bench.install("yarn", YARN);
    bench.install("flink", FLINK);
    bench.install("sql-client.sh", FLINK);
    bench
        .sandbox()
        .write("cluster/application_1_0009", "RUNNING team,iruka-00000000000000000000000000000000");
    bench.sandbox().write(&format!("cluster/{}", flink_job(9)), "RUNNING");
    bench.sandbox().gate("gate");
    bench
}

fn start_and_stop(bench: &Bench, task: Value) -> Run {
    let (api, run) = (&bench.server.api, bench.start(json!({"job": task})));
    api.watch_until(run, |run| !run.task("job").attempts.is_empty());
    eventually("the jobs are submitted", || api.log(run, "job").contains("standing"));
    api.control(run, "stop");
    api.wait(run)
}

fn states(bench: &Bench, name: impl Fn(u32) -> String) -> String {
    let files = [1, 2, 3, 4, 9].map(|number| bench.sandbox().read(&format!("cluster/{}", name(number))));
    files.each_ref().map(|file| file.split_whitespace().next().unwrap()).join(" ")
}

fn application(number: u32) -> String {
    format!("application_1_000{number}")
}

#[test]
fn a_stop_kills_every_yarn_application_of_the_attempt_and_no_other() {
    let bench = bench();
    bench.connect("shop", "mysql://etl@db.invalid/shop");
    bench.install("flink", SUBMIT_TO_YARN);
    for task in [
        json!({"spark": {"jar": "/a.jar", "master": "yarn", "conf": {"spark.yarn.tags": "team"}}}),
        json!({"spark": {"jar": "/a.jar"}}),
        json!({"flink": {"jar": "/a.jar", "mode": "yarn_per_job"}}),
        json!({"hive": {"sql": "SELECT 1"}}),
        json!({"sqoop": {"direction": "import", "connection": "shop", "table": "t", "directory": "/d"}}),
        json!({"mapreduce": {"jar": "/a.jar"}}),
        json!({"seatunnel": {"config": "a = 1", "script": "start-seatunnel-spark-3-connector-v2.sh"}}),
    ] {
        let run = start_and_stop(&bench, task.clone());
        assert_eq!(states(&bench, application), "KILLED KILLED KILLED FINISHED RUNNING", "{task}");
        assert_eq!(run.state, "stopped");
        assert_contains!(bench.log(&run, "job"), "Killing application application_1_0003");
        assert!(!format!("{run:?}").contains("could not"), "{run:?}");
    }
}

#[test]
fn a_stop_cancels_every_flink_job_of_the_attempt_and_no_other() {
    let bench = bench();
    for flink in [
        json!({"jar": "/a.jar", "mode": "remote", "conf": {"rest.port": 81}}),
        json!({"jar": "/a.jar", "mode": "remote", "options": "-Drest.port=81"}),
        json!({"sql": "INSERT INTO a SELECT 1", "mode": "remote", "conf": {"rest.port": 81}}),
    ] {
        let run = start_and_stop(&bench, json!({"flink": flink}));
        assert_eq!(states(&bench, flink_job), "CANCELED CANCELED CANCELED FINISHED RUNNING");
        assert!(!format!("{run:?}").contains("could not"), "{run:?}");
    }
}

#[test]
fn a_failed_cancellation_is_shown_and_the_others_are_still_made() {
    let bench = bench();
    let spark = json!({"spark": {"jar": "/a.jar", "master": "yarn"}});
    bench.sandbox().write("cluster/.deny-application_1_0001", "");
    let run = start_and_stop(&bench, spark.clone());
    assert_eq!(states(&bench, application), "RUNNING KILLED KILLED FINISHED RUNNING");
    assert_contains!(
        run.task("job").reason(),
        "could not kill application_1_0001, which may still be running"
    );
    assert_contains!(bench.log(&run, "job"), "cannot perform operation MODIFY_APP");

    bench.sandbox().write("cluster/.down", "");
    let run = start_and_stop(&bench, spark);
    assert_contains!(run.task("job").reason(), "could not list the YARN applications with the tag iruka-");

    bench.sandbox().write(&format!("cluster/.deny-{}", flink_job(2)), "");
    let run = start_and_stop(
        &bench,
        json!({"flink": {"jar": "/a.jar", "mode": "remote", "conf": {"rest.port": 81}}}),
    );
    assert_eq!(states(&bench, flink_job), "CANCELED RUNNING CANCELED FINISHED RUNNING");
    assert_contains!(run.task("job").reason(), &format!("could not cancel the Flink job {}", flink_job(2)));

    let elsewhere = "SET 'rest.port' = '81'; INSERT INTO a SELECT 1";
    let run = start_and_stop(&bench, json!({"flink": {"sql": elsewhere, "mode": "remote"}}));
    assert_contains!(run.task("job").reason(), &format!("could not cancel the Flink job {}", flink_job(1)));

    let on_kubernetes = json!({"jar": "/a.jar", "master": "k8s://k.invalid", "deploy_mode": "cluster"});
    let run = start_and_stop(&bench, json!({"spark": on_kubernetes}));
    assert_contains!(run.task("job").reason(), "could not end the driver");
}
