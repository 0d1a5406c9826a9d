//! How each node is started. Iruka's own settings are variables, so that a test's flags override them.

use std::net::SocketAddr;

use super::plan::Setting;
use super::{Cluster, Node, Role, postgres};
use crate::{Command, binary};

impl Cluster {
    /// The command that starts a node, for a test that wants to change it and watch it fail.
    pub fn command(&self, node: Node) -> Command {
        let command = match node {
            Node::Postgres => self.postgres_command(),
            Node::Etcd(_) => self.etcd_command(node),
            Node::Master(_) => {
                self.server_command("iruka-master", node).env("IRUKA_WORKER_SECRET", &self.worker_secret)
            }
            Node::Api(_) => self.server_command("iruka-api", node).env("IRUKA_ADMIN_TOKEN", &self.token),
            Node::Worker(_) => self
                .role_command("iruka-worker", node)
                .env("IRUKA_NAME", node.to_string())
                .env("IRUKA_DATA", self.sandbox.path(node.to_string()))
                .env("IRUKA_WORKER_SECRET", &self.worker_secret),
        };
        let settings = self.plan.settings.iter().filter(|(applies, _)| applies(node));
        settings.fold(command, |command, (_, setting)| match setting {
            Setting::Arguments(arguments) => command.args(arguments),
            Setting::Variable(name, value) => command.env(name, value),
        })
    }

    /// A superuser's, past any proxy.
    pub fn database_url(&self) -> String {
        self.database_url_at(self.address(Node::Postgres))
    }

    /// Past any proxy.
    pub fn etcd_url(&self, member: usize) -> String {
        self.etcd_url_at(self.address(Node::Etcd(member)))
    }

    fn database_url_at(&self, address: SocketAddr) -> String {
        let password = &postgres::Template::of(&self.plan.postgres).password;
        format!("postgres://{}:{password}@{address}/postgres{}", postgres::USER, self.plan.database_options)
    }

    fn etcd_url_at(&self, address: SocketAddr) -> String {
        format!("{}://{address}", self.plan.etcd_scheme)
    }

    fn role_command(&self, program: &str, node: Node) -> Command {
        let url = |member| self.etcd_url_at(self.network.route(node, member));
        let members: Vec<_> = self.nodes(Role::Etcd).into_iter().map(url).collect();
        self.sandbox.command(binary(program)).env("IRUKA_ETCD", members.join(","))
    }

    fn server_command(&self, program: &str, node: Node) -> Command {
        self.role_command(program, node)
            .env("IRUKA_LISTEN", self.address(node).to_string())
            .env("IRUKA_DATABASE_URL", self.database_url_at(self.network.route(node, Node::Postgres)))
            .env("IRUKA_CLUSTER_SECRET", &self.cluster_secret)
    }

    fn postgres_command(&self) -> Command {
        let address = self.address(Node::Postgres);
        let command = self.sandbox.command(&self.plan.postgres).run_as(postgres::owner());
        command
            .args(format!("-D {} -h {} -p {}", Node::Postgres, address.ip(), address.port()))
            // These keep its files in the sandbox, even if it is killed.
            .args("-c unix_socket_directories= -c dynamic_shared_memory_type=mmap")
    }

    fn etcd_command(&self, node: Node) -> Command {
        let (client, peer) = (self.etcd_url_at(self.address(node)), self.etcd_peers[&node]);
        let all: Vec<_> =
            self.etcd_peers.iter().map(|(name, peer)| format!("{name}=http://{peer}")).collect();
        self.sandbox
            .command(&self.plan.etcd)
            .args(format!("--name {node} --data-dir {node} --initial-cluster {}", all.join(",")))
            .args(format!("--listen-client-urls {client} --advertise-client-urls {client}"))
            .args(format!("--listen-peer-urls http://{peer} --initial-advertise-peer-urls http://{peer}"))
    }
}

/// What a node logs once it serves.
pub(super) fn ready_line(node: Node) -> &'static str {
    match node.role() {
        Role::Postgres => "ready to accept connections",
        Role::Etcd => "ready to serve client requests",
        Role::Master | Role::Api => " ready at ",
        Role::Worker => "` ready",
    }
}
