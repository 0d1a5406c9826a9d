use std::fs;
use std::path::Path;

use iruka_model::attempt::{Assignment, Ending};
use iruka_model::limits;
use rustix::process::Signal;
use tempfile::TempDir;

use crate::rig::*;

async fn a_shell_script_has_one_ordered_log_no_input_and_its_exit_code() {
    let mut rig = Rig::start().await;
    let ended = rig.run(shell("echo 1; echo 2 >&2; cat; readlink /proc/self/fd/0; exit 3")).await;
    assert_eq!((ended.ending, ended.exit_code, &*ended.log), (Ending::Failed, Some(3), "1\n2\n/dev/null\n"));
    assert_eq!(ended.message, None);
    rig.finish().await;
}

async fn fail_fast_ends_a_script_at_the_first_failing_command_or_pipe() {
    let mut rig = Rig::start().await;
    for script in ["false\necho on", "false | cat\necho on"] {
        let ended = rig.run(shell(script)).await;
        assert_eq!((ended.ending, &*ended.log), (Ending::Failed, ""));
        assert_eq!(rig.run(Assignment { fail_fast: false, ..shell(script) }).await.succeeded().log, "on\n");
    }
    rig.finish().await;
}

async fn values_stay_values_off_the_command_line_and_line_numbers_hold() {
    let mut rig = Rig::start().await;
    let mut task = shell("echo ${v}\ntr '\\0' ' ' < /proc/$$/cmdline\nno_such_command");
    task.values = pairs(&[("v", "a 'secret'\n$(date)")]);
    let log = rig.run(task).await.log;
    let rest = log.strip_prefix("a 'secret'\n$(date)\n").expect(&log);
    assert!(!rest.contains("secret") && !rest.contains("cmdline"), "{rest}");
    assert!(rest.contains("line 3: no_such_command"), "{rest}");
    rig.finish().await;
}

async fn the_longest_script_runs_and_leaves_nothing_in_the_next() {
    let mut rig = Rig::start().await;
    let script = format!("#{}\necho long", "x".repeat(limits::TEXT_BYTES - 11));
    assert_eq!(rig.run(shell(script)).await.succeeded().log, "long\n");
    assert_eq!(rig.run(shell("echo short\n")).await.succeeded().log, "short\n");
    rig.finish().await;
}

async fn python_is_unbuffered_utf8_and_shows_source_lines() {
    let mut rig = Rig::start().await;
    let mut task =
        python("import sys\nprint('海', ${n} + 1)\nprint('err', file=sys.stderr)\nratio = 1 / 0\n");
    task.values = pairs(&[("n", "41")]);
    task.env = pairs(&[("LC_ALL", "C"), ("PYTHONUTF8", "0"), ("PYTHONUNBUFFERED", "")]);
    let ended = rig.run(task).await;
    assert_eq!((ended.ending, ended.exit_code), (Ending::Failed, Some(1)));
    assert!(ended.log.starts_with("海 42\nerr\nTraceback"), "{}", ended.log);
    assert!(ended.log.contains("line 4") && ended.log.contains("ratio = 1 / 0"), "{}", ended.log);
    rig.finish().await;
}

async fn python_imports_from_the_working_folder_and_its_own_path() {
    let (work, library) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    fs::write(work.path().join("near.py"), "x = 1").unwrap();
    fs::write(library.path().join("far.py"), "x = 2").unwrap();
    let mut rig = Rig::with(|settings| settings.work_dir = Some(work.path().into())).await;
    let mut task = python("import near, far\nopen('made', 'w').close()\nprint(near.x, far.x)");
    task.env = pairs(&[("PYTHONPATH", library.path().to_str().unwrap())]);
    assert_eq!(rig.run(task).await.succeeded().log, "1 2\n");
    rig.finish().await;
    assert!(work.path().join("made").exists());
}

async fn python_comes_from_the_tasks_path_and_bash_does_not() {
    let mut rig = Rig::start().await;
    let env = || pairs(&[("PATH", rig.root.path().to_str().unwrap())]);
    let [missing, own, script] =
        [python(""), python(""), shell("echo ok")].map(|task| Assignment { env: env(), ..task });
    rig.run(missing).await.failed_with("`python3` was not found");
    let install = format!(
        "cd {}; printf '#!/bin/sh\\necho own' > python3; chmod +x python3",
        rig.root.path().display()
    );
    rig.run(shell(install)).await.succeeded();
    assert_eq!(rig.run(own).await.succeeded().log, "own\n");
    assert_eq!(rig.run(script).await.succeeded().log, "ok\n");
    rig.finish().await;
}

async fn echo_needs_no_keeper() {
    let mut rig = Rig::start().await;
    let keeper = rig.keeper().await;
    signal(keeper, Signal::STOP);
    let ended = rig.run(Assignment { values: pairs(&[("v", "7")]), ..echo("${setValue(x=${v})}") }).await;
    let long = rig.run(echo("x".repeat(3_000_000))).await;
    signal(keeper, Signal::CONT);
    assert_eq!((&*ended.succeeded().log, &ended.outputs), ("${setValue(x=7)}\n", &pairs(&[("x", "7")])));
    assert_eq!(long.succeeded().log.len(), 3_000_001);
    assert_eq!(fs::read_dir(rig.keeper_files("logs")).unwrap().count(), 0);
    rig.finish().await;
}

async fn a_task_is_told_about_itself_and_gets_its_own_variables() {
    let mut rig = Rig::start().await;
    let mut task = shell(
        "printenv IRUKA_WORKSPACE IRUKA_WORKFLOW IRUKA_RUN IRUKA_TASK IRUKA_ATTEMPT IRUKA_PLANNED_AT DAY PATH",
    );
    task.values = pairs(&[("day", "${PATH}")]);
    task.env = pairs(&[("DAY", "on ${day}"), ("PATH", "${PATH}:/opt/bin")]);
    let path = std::env::var("PATH").unwrap();
    let expected =
        format!("sales\n每日 orders\n7\nload\n2\n1970-01-02T00:00:00Z\non ${{PATH}}\n{path}:/opt/bin\n");
    assert_eq!(rig.run(task).await.succeeded().log, expected);

    let env = pairs(&[("HUGE", &"x".repeat(200_000))]);
    rig.run(Assignment { env, ..shell("true") }).await.failed_with("cannot set the variable `HUGE`");
    rig.finish().await;
}

async fn a_task_inherits_no_secret_descriptor_or_ignored_signal() {
    let data = TempDir::new().unwrap();
    let setup = "export IRUKA_WORKER_SECRET=hidden PLAIN=shown; exec 7</dev/zero; trap '' HUP";
    // Root may read the keeper's environment, and anyone else may not.
    let script = r#"
        secrets=$(cat /proc/$$/environ /proc/$PPID/environ 2>&1 | grep -ac hidden || true)
        session=$(cut -d' ' -f6 /proc/$$/stat)
        echo $PLAIN $secrets $((session == PPID)) $(ls /proc/self/fd) $(trap -p HUP)
        seq 20000"#;
    let output = spawn_worker(setup, data.path(), false, 1, script).wait_with_output().await.unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "shown 0 1 0 1 2 3\n");
}

async fn more_tasks_run_at_once_than_the_inherited_descriptor_limit_allows() {
    let data = TempDir::new().unwrap();
    let fifo = data.path().join("gate");
    let setup = format!("mkfifo {0}; ulimit -Sn 64", fifo.display());
    let script = format!("exec 3<>{}; echo up; read -t 60 -n 1 <&3", fifo.display());
    let mut worker = spawn_worker(&setup, data.path(), false, 200, &script);
    let mut lines = [0; 600];
    tokio::io::AsyncReadExt::read_exact(worker.stdout.as_mut().unwrap(), &mut lines).await.unwrap();
    fs::write(fifo, [b'x'; 200]).unwrap();
    assert!(worker.wait().await.unwrap().success());
}

async fn each_attempt_starts_in_an_empty_private_folder_that_is_cleaned_up() {
    let mut rig = Rig::start().await;
    let look = r#"echo $(stat -c %a . "$IRUKA_OUTPUT") $(ls -A . .. | xargs) "$(cat "$IRUKA_OUTPUT")""#;
    let messes = [
        "true",
        "mkdir -p a/b; touch a/b/c .hidden; chmod 500 a/b a",
        "touch ../beside",
        "chmod 777 .",
        "cd ..; rmdir work",
        r#"echo x=1 >> "$IRUKA_OUTPUT""#,
        r#"rm "$IRUKA_OUTPUT""#,
        r#"chmod 400 "$IRUKA_OUTPUT""#,
        r#"rm "$0""#,
    ];
    for mess in messes {
        rig.run(shell(mess)).await.succeeded();
        assert_eq!(
            rig.run(shell(look)).await.succeeded().log,
            "700 600 .: ..: output script work \n",
            "{mess}"
        );
    }
    let folder = rig.run(shell("mkdir a; touch a/b; chmod 500 a; pwd")).await.log;
    until(|| !Path::new(folder.trim_end()).exists()).await;
    let first = rig.run(shell("pwd")).await.log;
    assert_eq!(rig.run(shell("pwd")).await.log, first, "a clean folder is used again");
    rig.detach().await;
    assert_eq!(fs::read_dir(rig.keeper_files("scratch")).unwrap().count(), 0);
}

async fn a_working_folder_that_has_gone_is_a_clear_failure() {
    let work = TempDir::new().unwrap();
    let mut rig = Rig::with(|settings| settings.work_dir = Some(work.path().into())).await;
    let path = work.path().canonicalize().unwrap();
    drop(work);
    rig.run(shell("true")).await.failed_with(&format!(" in {}: No such file", path.display()));
    rig.finish().await;
}

trials![
    a_shell_script_has_one_ordered_log_no_input_and_its_exit_code,
    fail_fast_ends_a_script_at_the_first_failing_command_or_pipe,
    values_stay_values_off_the_command_line_and_line_numbers_hold,
    the_longest_script_runs_and_leaves_nothing_in_the_next,
    python_is_unbuffered_utf8_and_shows_source_lines,
    python_imports_from_the_working_folder_and_its_own_path,
    python_comes_from_the_tasks_path_and_bash_does_not,
    echo_needs_no_keeper,
    a_task_is_told_about_itself_and_gets_its_own_variables,
    a_task_inherits_no_secret_descriptor_or_ignored_signal,
    more_tasks_run_at_once_than_the_inherited_descriptor_limit_allows,
    each_attempt_starts_in_an_empty_private_folder_that_is_cleaned_up,
    a_working_folder_that_has_gone_is_a_clear_failure,
];
