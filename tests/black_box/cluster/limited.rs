//! Workers whose credential is good for some groups only.

use futures::{StreamExt, stream};
use iruka_model::log::LogChunk;
use iruka_proto::internal::leader_client::LeaderClient;
use iruka_proto::internal::workers_client::WorkersClient;
use iruka_proto::internal::{AttemptId, Ending, FromWorker, Hello, Report, from_worker, to_worker};
use iruka_runtime::secret::Secret;
use iruka_runtime::transport::{Dialer, LimitedCredential, TlsSettings};
use iruka_tests::{Cluster, Node, Plan, Role, Sandbox, assert_contains};
use serde_json::Value;
use tokio::runtime::Runtime;
use tokio::sync::watch;
use tonic::Code;

use super::chain::Chain;
use super::security::with_own_certificates;
use super::{assert_refused, await_log, await_workers, launch_in, start_core, worker_of};
use crate::text;

const MASTER: Node = Node::Master(0);
const WORKER: Node = Node::Worker(0);

pub fn issue(sandbox: &Sandbox, secret: &str, groups: &str) -> Value {
    sandbox.iruka(format!("worker-credential --groups {groups}")).env("IRUKA_WORKER_SECRET", secret).json()
}

/// Starts the worker with this in place of the secret, which the masters keep.
pub fn restart_worker_with(cluster: &mut Cluster, credential: &Value) {
    let secret = std::mem::replace(&mut cluster.worker_secret, text(&credential["credential"]).to_owned());
    cluster.restart(WORKER);
    cluster.worker_secret = secret;
}

fn works_across_restarts_until_it_is_withdrawn(plan: Plan) {
    plan.sandbox.write("master.toml", "");
    let mut cluster = plan.masters(1).workers(1).args(Role::Master, "--config master.toml").lay_out();
    start_core(&mut cluster);
    let [first, second] = [(); 2].map(|()| issue(&cluster.sandbox, &cluster.worker_secret, "default,etl"));
    let restart_master = |cluster: &mut Cluster| {
        cluster.terminate(MASTER);
        cluster.await_exit(MASTER);
        cluster.start(MASTER);
    };
    restart_worker_with(&mut cluster, &first);
    let mut chain = Chain::start(&cluster);
    restart_master(&mut cluster);
    chain.assert_unharmed(&cluster);

    let mut chain = Chain::start(&cluster);
    cluster.sandbox.write("master.toml", format!("withdrawn_credentials = [{}]", first["id"]));
    restart_master(&mut cluster);
    await_log(&cluster, WORKER, &format!("credential {} has been withdrawn", text(&first["id"])));
    restart_worker_with(&mut cluster, &second);
    chain.assert_unharmed(&cluster);
    await_workers(&cluster, &["worker-0 ready 0"]);
}

#[test]
fn a_credential_works_across_restarts_until_it_is_withdrawn() {
    works_across_restarts_until_it_is_withdrawn(plan!());
}

#[test]
fn a_credential_works_with_an_operators_own_certificates() {
    works_across_restarts_until_it_is_withdrawn(with_own_certificates(plan!()));
}

#[test]
fn a_credential_is_no_secret_and_is_checked_when_a_server_starts() {
    let mut cluster = plan!().masters(1).workers(1).lay_out();
    start_core(&mut cluster);
    let ours = issue(&cluster.sandbox, &cluster.worker_secret, "etl");
    let theirs = issue(&cluster.sandbox, "the secret of another cluster", "default");
    let (ours, theirs) = (text(&ours["credential"]), text(&theirs["credential"]));
    let with = |node, credential: &str| cluster.command(node).env("IRUKA_WORKER_SECRET", credential);
    let cases = [
        (with(WORKER, ours), "not good for group `default`; start it with --groups etl"),
        (with(WORKER, theirs), "IRUKA_WORKER_SECRET is not the secret of the master"),
        (with(WORKER, &ours[..100]), "damaged or cut short"),
        (with(MASTER, ours), "this needs the secret itself"),
    ];
    assert_refused(&cluster, 1, cases);
    let widening =
        cluster.sandbox.iruka("worker-credential --groups default").env("IRUKA_WORKER_SECRET", ours);
    assert_contains!(widening.exits_with(2).stderr, "this needs the secret itself");
}

#[test]
fn a_credential_reaches_no_other_groups_workers_attempts_or_logs() {
    let mut cluster = plan!().masters(1).workers(1).start();
    let mut chain = Chain::start(&cluster);
    cluster.kill(WORKER);
    await_workers(&cluster, &["worker-0 unreachable 1"]);
    let their_id = cluster.sandbox.read("worker-0/worker-id").trim().parse().unwrap();
    // A spool file is named after its attempt.
    let spool =
        std::fs::read_dir(cluster.sandbox.path("worker-0/keeper/logs")).unwrap().next().unwrap().unwrap();
    let (epoch, serial) =
        spool.file_name().to_str().unwrap().split_once('-').map(|(a, b)| (a.parse(), b.parse())).unwrap();
    let theirs = AttemptId { epoch: epoch.unwrap(), serial: serial.unwrap() };

    let issued = issue(&cluster.sandbox, &cluster.worker_secret, "etl");
    let credential = LimitedCredential::within(&Secret::new(text(&issued["credential"]))).unwrap().unwrap();
    let (_leader, address) = watch::channel(Some(cluster.address(MASTER).to_string()));
    let dialer = Dialer::limited(address, &credential, &TlsSettings::default()).unwrap();
    let own_id = credential.limit.worker_id(their_id);
    let forged = LogChunk::new(theirs.into(), 0, "forged\n".repeat(30_000).as_bytes());
    let saying = |worker, group: &str| {
        let (name, groups) = ("other".to_owned(), vec![group.to_owned()]);
        let hello = Hello { worker, name, groups, inventory: vec![theirs], ..Hello::default() };
        let (ending, log_tail) = (Ending::Failed.into(), Some(forged.clone().into()));
        let report =
            Report { id: Some(theirs), ending, log_tail, log_bytes: forged.end, ..Report::default() };
        let message = |message| FromWorker { message: Some(message) };
        (message(from_worker::Message::Hello(hello)), message(from_worker::Message::Report(report)))
    };
    Runtime::new().unwrap().block_on(async {
        let connection = dialer.connect().await.unwrap();
        let as_api_server = LeaderClient::new(connection.clone()).converse(stream::empty()).await;
        assert_eq!(as_api_server.unwrap_err().code(), Code::PermissionDenied);
        let mut leader = WorkersClient::new(connection);
        for (worker, group, why) in
            [(own_id, "default", "not good for group `default`"), (their_id, "etl", "identity")]
        {
            let refusal = leader.attach(stream::iter([saying(worker, group).0])).await.unwrap_err();
            assert_contains!(refusal.message(), why);
        }
        let chunk = iruka_proto::internal::LogChunk::from(forged.clone());
        assert_eq!(leader.store_log(chunk.clone()).await.unwrap_err().code(), Code::PermissionDenied);
        assert_eq!(leader.measure_log(theirs).await.unwrap_err().code(), Code::PermissionDenied);

        // Claiming the attempt only gets its log and its result thrown away.
        let ((hello, report), (release, released)) = (saying(own_id, "etl"), tokio::sync::oneshot::channel());
        let later = stream::once(async { released.await.map(|()| report).unwrap() });
        let said = stream::iter([hello]).chain(later).chain(stream::pending());
        let mut orders = leader.attach(said).await.unwrap().into_inner();
        let mut next = async || orders.message().await.unwrap().unwrap().message.unwrap();
        assert!(matches!(next().await, to_worker::Message::Welcome(_)));
        assert_eq!(next().await, to_worker::Message::Cancel(theirs));
        leader.store_log(chunk).await.unwrap();
        release.send(()).unwrap();
        assert_eq!(next().await, to_worker::Message::Forget(theirs));
    });

    cluster.start(WORKER);
    chain.assert_unharmed(&cluster);
    worker_of(&cluster, launch_in(&cluster, "default"));
}
