//! A server that is set up wrongly says so in one line, and leaves nothing behind.

use std::net::TcpStream;

use iruka_tests::{Cluster, Node, Role, assert_contains, binary, eventually};
use serde_json::{Value, json};

use super::etcd::Etcd;
use super::{
    WRONG, assert_refused, await_workers, database_password, launch_in, start_core, start_services, worker_of,
};

/// These three are laid out, and only ever started wrongly.
const STANDBY: Node = Node::Master(1);
const API: Node = Node::Api(1);
const WORKER: Node = Node::Worker(0);

fn check_refusals(check: impl FnOnce(&Cluster)) {
    let mut cluster = plan!().api_servers(2).workers(1).lay_out();
    start_core(&mut cluster);
    check(&cluster);

    let leader = cluster.address(Node::Master(0)).to_string();
    let view: Value = cluster.api.get("/cluster").ok();
    assert_eq!(view, json!({"leader": leader, "masters": [leader], "workers": []}));
    assert!(!cluster.sandbox.has_process("iruka-keeper"));
    for server in [STANDBY, API] {
        assert!(TcpStream::connect(cluster.address(server)).is_err(), "something listens for {server}");
    }
}

#[test]
fn a_wrong_short_or_shared_secret_is_refused() {
    check_refusals(|cluster| {
        let (for_cluster, for_workers) = ("IRUKA_CLUSTER_SECRET", "IRUKA_WORKER_SECRET");
        let holders =
            [(STANDBY, for_cluster), (STANDBY, for_workers), (API, for_cluster), (WORKER, for_workers)];
        for (node, name) in holders {
            let with = |secret| cluster.command(node).env(name, secret);
            let wrong =
                format!("{name} is not the secret of the master at {}", cluster.address(Node::Master(0)));
            assert_refused(cluster, 1, [(with(WRONG), &*wrong)]);
            assert_refused(
                cluster,
                1,
                [(with("short"), &*format!("{name} must have at least 16 characters"))],
            );
            assert_refused(cluster, 2, [(with(""), "it is empty")]);
        }
        let shared = cluster.command(STANDBY).env(for_workers, &cluster.cluster_secret);
        assert_refused(cluster, 1, [(shared, "must differ")]);
    });
}

#[test]
fn a_secret_given_as_a_flag_is_refused() {
    let cluster = plan!().api_servers(2).lay_out();
    let flags = [
        (STANDBY, "cluster-secret", "IRUKA_CLUSTER_SECRET"),
        (STANDBY, "worker-secret", "IRUKA_WORKER_SECRET"),
        (STANDBY, "database-url", "IRUKA_DATABASE_URL"),
        (API, "cluster-secret", "IRUKA_CLUSTER_SECRET"),
        (API, "database-url", "IRUKA_DATABASE_URL"),
        (API, "admin-token", "IRUKA_ADMIN_TOKEN"),
        (WORKER, "worker-secret", "IRUKA_WORKER_SECRET"),
        (WORKER, "etcd-password", "IRUKA_ETCD_PASSWORD"),
    ];
    let cases = flags
        .map(|(node, flag, variable)| (cluster.command(node).arg(format!("--{flag}={WRONG}")), variable));
    assert_refused(&cluster, 2, cases);
}

#[test]
fn a_wrong_or_unreachable_database_is_refused() {
    check_refusals(|cluster| {
        let (url, address) = (cluster.database_url(), cluster.address(Node::Postgres));
        let (server, closed) = (url.trim_end_matches("/postgres"), format!("{}:1", address.ip()));
        let urls = [
            (format!("{server}/template1"), "IRUKA_DATABASE_URL is not the database of the master at"),
            (format!("{server}/missing"), "\"missing\" does not exist"),
            (url.replace(&database_password(cluster), WRONG), "password authentication failed"),
            (url.replace(&address.to_string(), &closed), &format!("{closed}: Connection refused")),
            (
                url.replace(&address.to_string(), &format!("{}:port", address.ip())),
                "the database URL is wrong",
            ),
            (url.replacen("postgres", "mysql", 1), "must begin with postgres://"),
        ];
        for (url, why) in urls {
            let with_it = |node| (cluster.command(node).env("IRUKA_DATABASE_URL", &url), why);
            assert_refused(cluster, 1, [STANDBY, API].map(with_it));
        }
    });
}

#[test]
fn a_bad_or_unreachable_etcd_is_refused() {
    check_refusals(|cluster| {
        let address = cluster.address(Node::Etcd(0));
        let closed = format!("{}:1", address.ip());
        let members = [
            (closed.clone(), &*format!("cannot use etcd at http://{closed}: Connection refused")),
            (address.ip().to_string(), "is not an address of etcd"),
            (format!("{address},ftp://{address}"), "is not an address of etcd"),
            (format!("http://root:{WRONG}@{address}"), "IRUKA_ETCD_PASSWORD"),
            (",".to_owned(), "IRUKA_ETCD is empty"),
        ];
        for (members, why) in members {
            let with_it = |node| (cluster.command(node).arg("--etcd").arg(&members), why);
            assert_refused(cluster, 1, [STANDBY, API, WORKER].map(with_it));
        }
    });
}

#[test]
fn a_bad_address_or_a_port_in_use_is_refused() {
    check_refusals(|cluster| {
        for advertised in
            ["master-1", "0.0.0.0:5678", "master-1:0", "https://master-1:5678", "me@master-1:5678", "a b:1"]
        {
            let master = cluster.command(STANDBY).arg("--advertise").arg(advertised);
            assert_refused(cluster, 1, [(master, "--advertise takes a host and port")]);
        }
        let taken = cluster.address(Node::Master(0));
        for node in [STANDBY, API] {
            assert_refused(cluster, 2, [(cluster.command(node).args("--listen 5678"), "--listen")]);
            let server = cluster.command(node).args(format!("--listen {taken}"));
            assert_refused(
                cluster,
                1,
                [(server, &*format!("cannot listen on {taken}: Address already in use"))],
            );
        }
    });
}

#[test]
fn servers_with_a_wrong_secret_that_start_before_any_master_leave_once_they_meet_one() {
    let plan = plan!().masters(1).api_servers(2).workers(1).env(API, "IRUKA_CLUSTER_SECRET", WRONG);
    let mut cluster = plan.env(WORKER, "IRUKA_WORKER_SECRET", WRONG).lay_out();
    start_services(&mut cluster);
    cluster.start(WORKER);
    cluster.start(API);
    let mut etcd = Etcd::of(&cluster);
    eventually("the worker has registered", || etcd.keys("/iruka/workers/").len() == 1);

    cluster.start(Role::Master);
    for node in [WORKER, API] {
        assert_eq!(cluster.await_exit(node).code(), Some(1));
        assert_contains!(
            cluster.log(node).lines().last().unwrap(),
            "error: ",
            "is not the secret of the master"
        );
    }
    assert!(etcd.keys("/iruka/workers/").is_empty());
    eventually("the keeper has ended", || cluster.keeper(WORKER).is_none());
}

#[test]
fn a_lone_master_that_differs_from_the_last_leader_starts_only_when_told_to_reconfigure() {
    let plan = plan!().env(STANDBY, "IRUKA_WORKER_SECRET", WRONG).env(STANDBY, "IRUKA_RECONFIGURE", "true");
    let mut cluster = plan.lay_out();
    start_core(&mut cluster);
    cluster.terminate(Node::Master(0));
    cluster.await_exit(Node::Master(0));

    let untold = cluster.command(STANDBY).env("IRUKA_RECONFIGURE", "false");
    assert_refused(&cluster, 1, [(untold, "is not the secret of this cluster's last leader")]);
    cluster.start(STANDBY);
    assert_eq!(cluster.leader(), STANDBY);
}

#[test]
fn every_role_takes_its_settings_from_a_toml_file_unless_a_variable_or_a_flag_overrides_it() {
    let mut cluster = plan!().masters(1).workers(0).lay_out();
    start_services(&mut cluster);
    let Cluster { sandbox, cluster_secret, worker_secret, api, .. } = &cluster;
    let etcd = format!("etcd = ['{}']\netcd_prefix = '/mine'\n", cluster.etcd_url(0));
    let server = |node| {
        let (address, url) = (cluster.address(node), cluster.database_url());
        format!("{etcd}listen = '{address}'\ndatabase_url = '{url}'\ncluster_secret = '{cluster_secret}'\n")
    };
    let worker_secret = format!("worker_secret = '{worker_secret}'\n");
    let worker = "name = 'from-file'\ngroups = ['etl', 'gpu']\nslots = 3\ndata = 'its-data'\n";
    sandbox.write("master.toml", server(Node::Master(0)) + &worker_secret + "lost_after = '30s'\n");
    sandbox.write("api.toml", server(Node::Api(0)) + &format!("admin_token = '{}'\n", api.token));
    sandbox.write("worker.toml", format!("{etcd}{worker_secret}{worker}"));
    sandbox.write("typo.toml", format!("{etcd}{worker_secret}slot = 3\n"));
    sandbox.write("unclosed.toml", format!("{etcd}worker_secret = '{WRONG}\n"));

    let with = |role: &str, file: &str| {
        sandbox.command(binary(&format!("iruka-{role}"))).args(format!("--config {file}"))
    };
    assert_refused(
        &cluster,
        2,
        [
            (with("worker", "typo.toml"), "typo.toml: `slot` is not a setting; the nearest is `slots`"),
            (with("worker", "unclosed.toml"), "unclosed.toml: line 3"),
            (with("worker", "missing.toml"), "missing.toml"),
        ],
    );

    let _servers = [
        with("master", "master.toml").spawn(),
        with("api", "api.toml").spawn(),
        with("worker", "worker.toml").spawn(),
        with("worker", "worker.toml")
            .env("IRUKA_NAME", "from-variable")
            .args("--data other --groups spark")
            .spawn(),
    ];
    cluster.await_whole();
    await_workers(&cluster, &["from-file ready 0", "from-variable ready 0"]);
    assert!(api.workers().iter().all(|worker| worker["slots"] == 3));
    assert_eq!(worker_of(&cluster, launch_in(&cluster, "gpu")), "from-file");
    assert_eq!(worker_of(&cluster, launch_in(&cluster, "spark")), "from-variable");
    assert!(sandbox.path("its-data/worker-id").exists());
    assert!(Etcd::of(&cluster).keys("/").iter().all(|entry| entry.key().starts_with(b"/mine/")));
}
