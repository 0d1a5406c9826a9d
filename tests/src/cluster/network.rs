//! Who listens where, and the links between them.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};

use super::proxy::{Proxy, Rewrites};
use super::{Node, Role};

/// Every port has five digits, so one address can be written over another.
const FIRST_PORT: u16 = 10_000;

pub(super) struct Network {
    host: Ipv4Addr,
    next_port: u16,
    pub servers: BTreeMap<Node, SocketAddr>,
    /// By client and server.
    pub proxies: BTreeMap<(Node, Node), Proxy>,
}

impl Network {
    pub fn new(host: Ipv4Addr) -> Self {
        Self { host, next_port: FIRST_PORT, servers: BTreeMap::new(), proxies: BTreeMap::new() }
    }

    pub fn allot(&mut self) -> SocketAddr {
        self.next_port += 1;
        (self.host, self.next_port).into()
    }

    /// The address at which `client` reaches `server`.
    pub fn route(&self, client: Node, server: Node) -> SocketAddr {
        self.proxies.get(&(client, server)).map_or(self.servers[&server], |proxy| proxy.address)
    }

    /// A master advertises one address to all. So a client's proxies to etcd replace it by that of the client's
    /// own proxy to that master.
    pub fn put_proxies_before(&mut self, client: Node) {
        let roles: &[Role] = match client.role() {
            Role::Postgres | Role::Etcd => &[],
            Role::Master => &[Role::Postgres, Role::Etcd],
            Role::Api => &[Role::Postgres, Role::Master, Role::Etcd],
            Role::Worker => &[Role::Master, Role::Etcd],
        };
        let mut masters = Vec::new();
        for &role in roles {
            for (server, address) in self.servers.clone().into_iter().filter(|(node, _)| node.role() == role)
            {
                let rewrites = if role == Role::Etcd { masters[..].into() } else { Rewrites::default() };
                let proxy = Proxy::start(self.allot(), address, rewrites);
                if role == Role::Master {
                    masters.push((address.to_string(), proxy.address.to_string()));
                }
                self.proxies.insert((client, server), proxy);
            }
        }
    }
}
