//! Holds the stand-in and Iruka's signer to Huawei's own client.

use iruka_connectors::Message;
use iruka_model::Time;
use iruka_model::event::Begin;
use iruka_store::testing::service;
use iruka_tests::dis::{ACCESS_KEY, Dis, Fault, Operation, SECRET_KEY};
use iruka_tests::{Sandbox, repository};
use serde_json::{Value, json};

use super::STREAM;
use super::client::{ID, Reader, endpoint, message, probe, send};

/// A Python that has the client.
struct Official(String);

impl Official {
    fn find() -> Option<Self> {
        service("IRUKA_TEST_DIS_PYTHON").map(Self)
    }

    /// The sandbox is its home, and keeps the user's keys and proxies from it.
    #[track_caller]
    fn run(&self, dis: &Dis, command: &str, arguments: Value) -> Value {
        let project = dis.state().project.clone();
        Sandbox::new()
            .command(&self.0)
            .arg(repository().join("tests/dis/official_client.py"))
            .args(format!("{} {ACCESS_KEY} {SECRET_KEY}", dis.address.port()))
            .arg(project)
            .arg(command)
            .stdin(&arguments.to_string())
            .succeeds()
            .json()
    }
}

#[test]
fn the_stand_in_answers_the_official_client() {
    let Some(official) = Official::find() else { return };
    let dis = Dis::start();
    dis.inject(Operation::PutRecords, [Fault::FailRecord(4303)]);
    official.run(&dis, "tour", json!({"stream": STREAM}));
    assert_eq!(dis.state().stream(STREAM).texts(), ["a", "数据", "c"]);
    assert_eq!(dis.asked(Operation::ShowCheckpoint).len(), 1);
}

#[test]
fn records_pass_between_the_official_client_and_ours() {
    let Some(official) = Official::find() else { return };
    let dis = Dis::with_stream(STREAM, 1);
    official.run(&dis, "send", json!({"stream": STREAM, "records": [["job1,21", "k"], ["数据 +/=\n", "k"]]}));
    assert_eq!(Reader::at(&dis.url(), &[0]).take(2), ["0/0 job1,21", "0/1 数据 +/=\n"]);

    send(&dis.url(), message("job1,22")).unwrap();
    send(&dis.url(), Message { key: Some("键"), ..message("\"数据\" ~?>") }).unwrap();
    let received = official.run(&dis, "receive", json!({"stream": STREAM}));
    assert_eq!(received.as_array().unwrap()[2..], [json!(["job1,22", ID]), json!(["\"数据\" ~?>", "键"])]);
}

#[test]
fn our_requests_bear_the_signatures_that_the_official_signer_gives() {
    let Some(official) = Official::find() else { return };
    let dis = Dis::with_stream(STREAM, 1);
    let stream_id = "a b+c/d=通道~*!'()";
    dis.state().project = "项目 1+1".to_owned();
    dis.state().stream(STREAM).foreign_id = Some(stream_id.to_owned());
    for token in [None, Some("gQ+/x==")] {
        dis.state().security_token = token.map(str::to_owned);
        let option = token.map(|token| format!("&security_token={token}")).unwrap_or_default();
        let url = format!("{}&stream_id={stream_id}{option}", dis.url().replace("/p1", "/项目 1+1"));
        probe(&endpoint(&url)).unwrap();
        send(&url, Message { key: Some("键 \"+\""), ..message("数据") }).unwrap();
        let mut reader = Reader::open(&url, Begin::Since(Time::from_micros(0))).unwrap();
        assert_eq!(reader.take(2), ["0/0 reached", "0/0 数据"]);
    }
    let requests = dis.state().asked.clone();
    let ours: Vec<_> = requests.iter().map(|asked| &asked.headers["authorization"]).collect();
    assert_eq!(official.run(&dis, "sign", json!({"requests": requests})), json!(ours));
}
