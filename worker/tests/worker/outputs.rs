use iruka_model::Values;
use iruka_model::attempt::Ending;

use crate::rig::*;

async fn the_last_write_wins_and_the_file_beats_markers() {
    let mut rig = Rig::start().await;
    let script = r#"
        printf 'a=old\r\n\r\na=file\r\nb<<END\none\ntwo\nEND\n' >> "$IRUKA_OUTPUT"
        echo 'so ${setValue(a=marker)} and #{setValue(c=old)}'
        printf '${setValue(c=new)}'"#;
    let outputs = pairs(&[("a", "file"), ("b", "one\ntwo"), ("c", "new")]);
    assert_eq!(rig.run(shell(script)).await.succeeded().outputs, outputs);
    assert_eq!(rig.run(shell("true")).await.outputs, Values::new());
    rig.finish().await;
}

async fn a_marker_may_arrive_in_pieces() {
    let mut rig = Rig::start().await;
    let gate = Gate::new();
    let id = rig.launch(shell(format!("printf '#{{setVa'; {gate}; printf 'lue(x=1)}}'")));
    rig.log_with(id, "setVa").await;
    gate.open();
    assert_eq!(rig.ended().await.succeeded().outputs, pairs(&[("x", "1")]));
    rig.finish().await;
}

async fn a_hundred_tasks_each_keep_the_output_on_their_last_line() {
    let mut rig = Rig::start().await;
    for number in 0..100 {
        rig.launch(shell(format!("seq 3000; printf '${{setValue(n{number}={number})}}'")));
    }
    let mut outputs = Values::new();
    for _ in 0..100 {
        outputs.extend(rig.ended().await.succeeded().outputs.clone());
    }
    assert_eq!(outputs, (0..100).map(|number| (format!("n{number}"), number.to_string())).collect());
    rig.finish().await;
}

async fn faulty_outputs_fail_only_an_attempt_that_would_have_succeeded() {
    let mut rig = Rig::start().await;
    let value = |name, bytes| format!("echo {name}=$(head -c {bytes} /dev/zero | tr '\\0' x)");
    let write = |commands: &str| shell(format!("{{ {commands}; }} >> \"$IRUKA_OUTPUT\""));
    rig.run(write("echo a=1; echo oops")).await.failed_with("line 2 of $IRUKA_OUTPUT");
    rig.run(write("printf 'a=\\377'")).await.failed_with("UTF-8");
    rig.run(write(&value("big", 2_000_000))).await.failed_with("`big` is larger than the limit");
    rig.run(write("head -c 20000000 /dev/zero")).await.failed_with("larger than the limit");
    rig.run(shell(r#"rm "$IRUKA_OUTPUT"; mkfifo "$IRUKA_OUTPUT""#)).await.failed_with("plain file");

    let largest = ["a", "b", "c", "d"].map(|name| value(name, 1_048_575)).join("; ");
    assert_eq!(rig.run(write(&largest)).await.succeeded().outputs.len(), 4);
    let ended = rig.run(write("echo oops; exit 9")).await;
    assert_eq!((ended.ending, ended.exit_code, &ended.message), (Ending::Failed, Some(9), &None));
    rig.finish().await;
}

trials![
    the_last_write_wins_and_the_file_beats_markers,
    a_marker_may_arrive_in_pieces,
    a_hundred_tasks_each_keep_the_output_on_their_last_line,
    faulty_outputs_fail_only_an_attempt_that_would_have_succeeded,
];
