//! What a cluster is to consist of.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::net::Ipv4Addr;
use std::path::PathBuf;

use super::Cluster;
use crate::Sandbox;
use crate::server::own_loopback;

/// One process or service of a cluster. Each kind is counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Node {
    Postgres,
    Etcd(usize),
    Master(usize),
    Api(usize),
    Worker(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Postgres,
    Etcd,
    Master,
    Api,
    Worker,
}

impl Node {
    pub fn role(self) -> Role {
        match self {
            Self::Postgres => Role::Postgres,
            Self::Etcd(_) => Role::Etcd,
            Self::Master(_) => Role::Master,
            Self::Api(_) => Role::Api,
            Self::Worker(_) => Role::Worker,
        }
    }
}

/// Also the name of its data folder in the sandbox.
impl fmt::Display for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Postgres => write!(formatter, "postgres"),
            Self::Etcd(index) => write!(formatter, "etcd-{index}"),
            Self::Master(index) => write!(formatter, "master-{index}"),
            Self::Api(index) => write!(formatter, "api-{index}"),
            Self::Worker(index) => write!(formatter, "worker-{index}"),
        }
    }
}

/// One node, or all of a role.
pub trait Nodes: Copy + Send + Sync + 'static {
    fn include(&self, node: Node) -> bool;
}

impl Nodes for Node {
    fn include(&self, node: Node) -> bool {
        *self == node
    }
}

impl Nodes for Role {
    fn include(&self, node: Node) -> bool {
        *self == node.role()
    }
}

pub(super) enum Setting {
    Arguments(String),
    Variable(String, OsString),
}

pub(super) type Applies = Box<dyn Fn(Node) -> bool + Send + Sync>;

/// Unless changed: PostgreSQL, one etcd member, two masters, an API server and two workers.
#[must_use]
pub struct Plan {
    pub sandbox: Sandbox,
    /// Everything listens on this address, which no other cluster uses.
    pub host: Ipv4Addr,
    pub(super) postgres: PathBuf,
    pub(super) etcd: PathBuf,
    pub(super) etcd_members: usize,
    pub(super) masters: usize,
    pub(super) api_servers: usize,
    pub(super) workers: usize,
    pub(super) is_proxied: bool,
    pub(super) etcd_scheme: &'static str,
    pub(super) database_options: String,
    pub(super) settings: Vec<(Applies, Setting)>,
}

impl Plan {
    /// `variable` reads those by which the scripts tell where PostgreSQL and etcd are. A test passes
    /// `iruka_store::testing::service`, and returns if there is no plan.
    pub fn new(variable: impl Fn(&str) -> Option<String>) -> Option<Self> {
        Some(Self {
            postgres: variable("IRUKA_TEST_POSTGRES_PROGRAM")?.into(),
            etcd: variable("IRUKA_TEST_ETCD_PROGRAM")?.into(),
            sandbox: Sandbox::new(),
            host: own_loopback(),
            etcd_members: 1,
            masters: 2,
            api_servers: 1,
            workers: 2,
            is_proxied: false,
            etcd_scheme: "http",
            database_options: String::new(),
            settings: Vec::new(),
        })
    }

    pub fn etcd_members(self, etcd_members: usize) -> Self {
        Self { etcd_members, ..self }
    }

    pub fn masters(self, masters: usize) -> Self {
        Self { masters, ..self }
    }

    pub fn api_servers(self, api_servers: usize) -> Self {
        Self { api_servers, ..self }
    }

    /// Each is named like its node, `worker-0` and so on, unless it is given `--name`.
    pub fn workers(self, workers: usize) -> Self {
        Self { workers, ..self }
    }

    pub fn lost_after(self, duration: &str) -> Self {
        self.env(Role::Master, "IRUKA_LOST_AFTER", duration)
    }

    /// Puts a proxy on every link, so that each can be cut. Links to masters need an etcd without TLS for that.
    pub fn proxied(self) -> Self {
        Self { is_proxied: true, ..self }
    }

    /// Makes etcd's client URLs `https`. Certificates are given with [`Plan::args`].
    pub fn etcd_over_tls(self) -> Self {
        Self { etcd_scheme: "https", ..self }
    }

    /// The query of the database's URL, such as `sslmode=require`.
    pub fn database_options(self, query: &str) -> Self {
        Self { database_options: format!("?{query}"), ..self }
    }

    /// More arguments, which are split at spaces. They override what the cluster itself sets.
    pub fn args(mut self, nodes: impl Nodes, arguments: impl Into<String>) -> Self {
        self.add(nodes, Setting::Arguments(arguments.into()));
        self
    }

    pub fn env(mut self, nodes: impl Nodes, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.add(nodes, Setting::Variable(name.to_owned(), value.as_ref().to_owned()));
        self
    }

    pub(super) fn add(&mut self, nodes: impl Nodes, setting: Setting) {
        self.settings.push((Box::new(move |node| nodes.include(node)), setting));
    }

    /// The cluster with nothing started, for a test that starts its nodes one by one.
    pub fn lay_out(self) -> Cluster {
        Cluster::lay_out(self)
    }

    /// Returns once a master leads, the others stand by, and all workers are connected.
    #[track_caller]
    pub fn start(self) -> Cluster {
        let mut cluster = self.lay_out();
        cluster.start_all();
        cluster
    }
}
