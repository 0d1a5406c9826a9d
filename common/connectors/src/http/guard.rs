//! Keeps requests from the addresses at which a cloud hands out the machine's own identity.

use std::error::Error;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

/// Those of Alibaba Cloud, Azure and Oracle Cloud that are not link-local.
const METADATA: [Ipv4Addr; 3] =
    [Ipv4Addr::new(100, 100, 100, 200), Ipv4Addr::new(168, 63, 129, 16), Ipv4Addr::new(192, 0, 0, 192)];
/// The first 32 bits of those of AWS, Google Cloud and Oracle Cloud.
const METADATA_NETWORKS: [[u16; 2]; 3] = [[0xfd00, 0xec2], [0xfd20, 0xce], [0xfd00, 0xc1]];

pub fn is_metadata(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => address.is_link_local() || METADATA.contains(&address),
        IpAddr::V6(address) => match address.segments() {
            // NAT64 passes it on to the IPv4 address at its end.
            [0x64, 0xff9b, ..] => is_metadata(Ipv4Addr::from_bits(address.to_bits() as u32).into()),
            [first, second, ..] => {
                address.is_unicast_link_local() || METADATA_NETWORKS.contains(&[first, second])
            }
        },
    }
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{0} is a link-local or cloud metadata address")]
pub struct Refused(IpAddr);

impl Refused {
    /// The resolver's refusal comes back inside the client's error.
    pub fn behind(error: &(dyn Error + 'static)) -> Option<Self> {
        error.downcast_ref().copied().or_else(|| Self::behind(error.source()?))
    }
}

/// As a resolver it checks the very addresses that are then connected to, so a name cannot change in between.
#[derive(Clone, Copy)]
pub struct Guard {
    pub refuses: fn(IpAddr) -> bool,
}

impl Guard {
    /// An address that is written in the URL never reaches the resolver.
    pub fn check_url(self, url: &Url) -> Result<(), Refused> {
        match url.host() {
            Some(Host::Ipv4(address)) => self.check(address.into()),
            Some(Host::Ipv6(address)) => self.check(address.into()),
            _ => Ok(()),
        }
    }

    fn check(self, address: IpAddr) -> Result<(), Refused> {
        if (self.refuses)(address) { Err(Refused(address)) } else { Ok(()) }
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = *self;
        Box::pin(async move {
            let found: Vec<SocketAddr> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            found.iter().try_for_each(|address| guard.check(address.ip()))?;
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metadata_addresses_are_known_in_every_spelling() {
        let guard = Guard { refuses: is_metadata };
        let is_refused = |host: &&str| guard.check_url(&format!("http://{host}/").parse().unwrap()).is_err();
        let refused = [
            "169.254.169.254",
            "169.254.170.2",
            "2852039166",
            "0xa9.0xfe.0xa9.0xfe",
            "100.100.100.200",
            "168.63.129.16",
            "[::ffff:169.254.169.254]",
            "[64:ff9b::a9fe:a9fe]",
            "[fe80::1]",
            "[fd00:ec2::254]",
            "[fd20:ce::254]",
        ];
        assert_eq!(refused.iter().find(|host| !is_refused(host)), None);
        let allowed = ["127.0.0.1", "10.0.0.1", "100.100.100.201", "[::1]", "[fd00::1]", "[64:ff9b::a00:1]"];
        assert_eq!(allowed.into_iter().find(is_refused), None);
    }
}
