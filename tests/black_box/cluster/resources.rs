//! Resources on a worker that has only a limited credential.

use iruka_proto::internal::ContentRequest;
use iruka_proto::internal::workers_client::WorkersClient;
use iruka_runtime::secret::Secret;
use iruka_runtime::transport::{Dialer, LimitedCredential, TlsSettings};
use iruka_tests::{Node, Role, assert_contains, eventually};

use super::limited::{issue, restart_worker_with};
use super::successor;
use crate::resources::slow_bucket::{SlowBucket, TWO_CHUNKS};
use crate::resources::{noise, put};
use crate::text;

#[test]
fn a_download_goes_on_after_a_failover_and_a_credential_gets_only_what_it_was_assigned() {
    let (mut plan, bucket) = (plan!().masters(2).api_servers(1).workers(1), SlowBucket::start());
    for (name, value) in &bucket.variables {
        plan = plan.env(Role::Master, name, value).env(Role::Api, name, value);
    }
    let mut cluster = plan.start();
    let issued = issue(&cluster.sandbox, &cluster.worker_secret, "default");
    cluster.terminate(Node::Worker(0));
    cluster.await_exit(Node::Worker(0));
    restart_worker_with(&mut cluster, &issued);
    cluster.sandbox.write("large", noise(TWO_CHUNKS));
    let saved = put(&cluster.api, "large", noise(TWO_CHUNKS));
    let run = cluster.api.launch("{name: a, tasks: {a: {resources: [large], shell: cmp large ~/large}}}");
    let cache = cluster.sandbox.path("worker-0/resources");
    let is_half_there = |file: std::fs::DirEntry| file.metadata().unwrap().len() == 8 << 20;
    eventually("the first chunk is there", || {
        std::fs::read_dir(&cache).unwrap().flatten().any(is_half_there)
    });

    let leader = cluster.leader();
    let credential = LimitedCredential::within(&Secret::new(text(&issued["credential"]))).unwrap().unwrap();
    let (_leader, address) = tokio::sync::watch::channel(Some(cluster.address(leader).to_string()));
    let dialer = Dialer::limited(address, &credential, &TlsSettings::default()).unwrap();
    crate::grpc::drive(async {
        let hash = text(&saved["resource"]["hash"]).to_owned();
        let request = ContentRequest { hash, size: 1, ..ContentRequest::default() };
        let refusal = WorkersClient::new(dialer.connect().await.unwrap()).fetch_content(request).await;
        assert_contains!(refusal.unwrap_err().message(), "not assigned to this worker");
        Ok(())
    });

    cluster.terminate(leader);
    successor(&cluster, leader);
    bucket.await_later_reads(2);
    bucket.release();
    assert_eq!(cluster.api.wait(run).task("a").attempt_states(), ["succeeded"]);
    assert_eq!(bucket.reads()[0], 1);
}
