//! Keeps clients, and with them open sockets, between requests.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use reqwest::{Client, NoProxy, Proxy, Url, redirect, retry};
use tokio::sync::OnceCell;

use super::Unanswered;
use super::guard::{Guard, is_metadata};
use super::site::Tls;
use crate::{Result, root_cause};

const MOST_KEPT: usize = 64;
/// Common servers close an idle socket after 5 s. A POST that meets that moment fails, and cannot be sent again.
const IDLE_SOCKET: Duration = Duration::from_secs(4);

#[derive(Clone)]
pub struct Clients {
    kept: Arc<Mutex<Kept>>,
    refuses: fn(IpAddr) -> bool,
    pub(super) https_proxy: Option<String>,
}

type Kept = HashMap<Setup, Arc<OnceCell<Client>>>;

/// All that a client fixes. It holds no login, so tasks of any workspace can share it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Setup {
    /// `None` for plain HTTP, which must work on a machine that has no root certificates.
    pub tls: Option<Tls>,
    pub connect_timeout: Option<Duration>,
    pub allows_metadata: bool,
}

impl Default for Clients {
    fn default() -> Self {
        Self::refusing(is_metadata)
    }
}

impl Clients {
    pub(crate) fn refusing(refuses: fn(IpAddr) -> bool) -> Self {
        Self { kept: Arc::default(), refuses, https_proxy: None }
    }

    /// A proxy resolves names past the guard, so it gets only HTTPS, which no metadata service has a
    /// certificate for.
    pub(crate) fn obeying_https_proxy() -> Self {
        let given = |name| std::env::var(name).ok().filter(|proxy| !proxy.is_empty());
        Self { https_proxy: given("HTTPS_PROXY").or_else(|| given("https_proxy")), ..Self::default() }
    }

    pub(super) async fn client(&self, url: &Url, setup: Setup) -> std::result::Result<Client, Unanswered> {
        let guard = Guard { refuses: if setup.allows_metadata { |_| false } else { self.refuses } };
        guard.check_url(url).map_err(Unanswered::Refused)?;
        let cell = {
            let mut kept = self.kept();
            if kept.len() >= MOST_KEPT && !kept.contains_key(&setup) {
                kept.clear();
            }
            kept.entry(setup.clone()).or_default().clone()
        };
        // Reading the machine's root certificates blocks.
        let open = || async move {
            let proxy = self.https_proxy.clone().filter(|_| setup.tls.is_some());
            tokio::task::spawn_blocking(move || build(setup, guard, proxy))
                .await
                .map_err(|error| error.to_string())?
        };
        Ok(cell.get_or_try_init(open).await?.clone())
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn build(setup: Setup, guard: Guard, https_proxy: Option<String>) -> Result<Client> {
    // Tasks get no proxy: it may have a login of the worker's.
    let mut builder = Client::builder()
        .no_proxy()
        .dns_resolver(guard)
        .redirect(redirect::Policy::none())
        .retry(retry::never())
        .pool_idle_timeout(IDLE_SOCKET)
        .user_agent(concat!("iruka/", env!("CARGO_PKG_VERSION")));
    if let Some(proxy) = https_proxy {
        let proxy =
            Proxy::https(proxy).map_err(|_| "HTTPS_PROXY holds no address such as http://HOST:PORT")?;
        builder = builder.proxy(proxy.no_proxy(NoProxy::from_env()));
    }
    if let Some(timeout) = setup.connect_timeout {
        builder = builder.connect_timeout(timeout);
    }
    if let Some(authorities) = setup.tls.as_ref().map_or(Ok(Some(Vec::new())), Tls::authorities)? {
        builder = builder.tls_certs_only(authorities);
    }
    if let Some(identity) = setup.tls.as_ref().map_or(Ok(None), Tls::identity)? {
        builder = builder.identity(identity);
    }
    builder.build().map_err(|error| format!("TLS cannot be set up: {}", root_cause(&error)))
}
