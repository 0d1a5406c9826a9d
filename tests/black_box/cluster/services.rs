//! TLS and passwords towards etcd and PostgreSQL.

use etcd_client::{Certificate, ConnectOptions, Identity, Permission, TlsOptions};
use iruka_tests::{Cluster, Node, Role};

use super::authority::Authority;
use super::chain::Chain;
use super::etcd::Etcd;
use super::{WRONG, assert_refused, await_workers, database_password, start_services, successor};

#[test]
fn etcd_may_demand_tls_a_client_certificate_and_a_password_with_the_fewest_rights() {
    let mut plan = plan!().workers(1).etcd_over_tls();
    let authority = Authority::new(&plan.sandbox, "authority");
    authority.certify("etcd", plan.host);
    authority.certify("client", "client");
    Authority::new(&plan.sandbox, "other-authority").certify("stranger", "client");
    plan = plan.args(Role::Etcd, "--cert-file etcd.crt --key-file etcd.key");
    plan = plan.args(Role::Etcd, "--client-cert-auth --trusted-ca-file authority.crt");
    // Several sign in at once, which at the usual cost can outlast their patience on a busy machine.
    plan = plan.args(Role::Etcd, "--bcrypt-cost 4");
    let [read, write] = [Permission::read, Permission::read_write];
    let users = [
        (Role::Master, "master", vec![write("/iruka/")]),
        (Role::Api, "api", vec![read("/iruka/")]),
        (
            Role::Worker,
            "worker",
            vec![read("/iruka/masters/"), write("/iruka/workers/"), write("/iruka/bars/")],
        ),
    ];
    for &(role, user, _) in &users {
        plan =
            plan.env(role, "IRUKA_ETCD_USER", user).env(role, "IRUKA_ETCD_PASSWORD", format!("{user}'s own"));
        plan = plan.env(role, "IRUKA_ETCD_CA", "authority.crt");
        plan = plan.env(role, "IRUKA_ETCD_CERT", "client.crt").env(role, "IRUKA_ETCD_KEY", "client.key");
    }
    let mut cluster = plan.lay_out();
    start_services(&mut cluster);
    let file = |name| cluster.sandbox.read(name);
    let tls = TlsOptions::new().ca_certificate(Certificate::from_pem(file("authority.crt")));
    let tls = tls.identity(Identity::from_pem(file("client.crt"), file("client.key")));
    let mut etcd = Etcd::connect(&cluster, ConnectOptions::new().with_tls(tls));
    users.into_iter().for_each(|(_, user, rights)| etcd.add_user(user, &format!("{user}'s own"), rights));
    etcd.demand_passwords();

    let wrong_password = |node| cluster.command(node).env("IRUKA_ETCD_PASSWORD", WRONG);
    let worker = |arguments| cluster.command(Node::Worker(0)).args(arguments);
    assert_refused(
        &cluster,
        1,
        [
            (wrong_password(Node::Master(0)), "invalid user ID or password"),
            (wrong_password(Node::Api(0)), "invalid user ID or password"),
            (wrong_password(Node::Worker(0)), "invalid user ID or password"),
            (worker("--etcd-prefix /other"), "permission denied"),
            (worker("--etcd-ca other-authority.crt"), "invalid peer certificate"),
            (worker("--etcd-cert stranger.crt --etcd-key stranger.key"), "cannot use etcd at https://"),
        ],
    );
    assert!(!cluster.sandbox.has_process("iruka-keeper"));

    cluster.start_all();
    let mut chain = Chain::start(&cluster);
    // It forgets the tokens that it has given out, so everyone has to sign in again.
    cluster.restart(Role::Etcd);
    let old = cluster.leader();
    cluster.terminate(old);
    successor(&cluster, old);
    chain.assert_unharmed(&cluster);

    // With no leader, only its registration shows the worker.
    cluster.kill(Role::Master);
    await_workers(&cluster, &["worker-0 unreachable 0"]);
}

#[test]
fn postgresql_may_demand_tls_and_a_password_and_its_certificate_is_checked() {
    let plan =
        plan!().masters(1).workers(1).database_options("sslmode=verify-full&sslrootcert=authority.crt");
    let authority = Authority::new(&plan.sandbox, "authority");
    authority.certify("server", plan.host);
    authority.certify("misnamed", "another-host");
    Authority::new(&plan.sandbox, "other-authority");
    let mut cluster = plan.args(Node::Postgres, "-c ssl=on").lay_out();
    cluster.give_to_postgres("pg_hba.conf", "hostssl all all 127.0.0.0/8 scram-sha-256\n");
    let start_postgres_as = |cluster: &mut Cluster, name: &str| {
        for kind in ["crt", "key"] {
            cluster
                .give_to_postgres(&format!("server.{kind}"), cluster.sandbox.read(&format!("{name}.{kind}")));
        }
        cluster.restart(Node::Postgres);
    };
    cluster.spawn(Role::Etcd);
    start_postgres_as(&mut cluster, "misnamed");
    cluster.await_ready(Role::Etcd);
    assert_refused(&cluster, 1, [(cluster.command(Node::Master(0)), "certificate not valid for name")]);

    start_postgres_as(&mut cluster, "server");
    let with = |right: &str, wrong| {
        // These run side by side.
        let master = cluster.command(Node::Master(0)).args("--listen 127.0.0.1:0");
        master.env("IRUKA_DATABASE_URL", cluster.database_url().replace(right, wrong))
    };
    assert_refused(
        &cluster,
        1,
        [
            (with("authority.crt", "other-authority.crt"), "invalid peer certificate"),
            (with("authority.crt", "missing.crt"), "missing.crt"),
            (with("verify-full&sslrootcert=authority.crt", "disable"), "no encryption"),
            (with(&database_password(&cluster), WRONG), "password authentication failed"),
            // If these were passed over, any certificate would do.
            (with("sslmode", "ssl_mode"), "has an option other than sslmode"),
            (with("verify-full", "require"), "sslrootcert that would be ignored"),
        ],
    );

    cluster.start_all();
    Chain::start(&cluster).assert_unharmed(&cluster);
}
