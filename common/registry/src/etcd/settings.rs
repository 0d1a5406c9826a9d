use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use clap::Args;
use etcd_client::{Certificate, ConnectOptions, Identity, TlsOptions};
use iruka_runtime::secret::Secret;
use tonic::transport::Uri;

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "etcd")]
pub struct EtcdSettings {
    /// The members to use, as URLs; with none named, `host:port` means http, or https if a file below is given
    #[arg(long, env = "IRUKA_ETCD", value_name = "URL,URL", required = true, value_delimiter = ',')]
    pub etcd: Vec<String>,
    /// Where this cluster's keys are, so that several clusters can share one etcd
    #[arg(long, env = "IRUKA_ETCD_PREFIX", value_name = "KEY", default_value = "/iruka")]
    pub etcd_prefix: String,
    /// The user to sign in as
    #[arg(long, env = "IRUKA_ETCD_USER", value_name = "NAME")]
    pub etcd_user: Option<String>,
    /// That user's password
    #[arg(long, env = "IRUKA_ETCD_PASSWORD", value_name = "SECRET", hide_env_values = true)]
    pub etcd_password: Option<Secret>,
    /// The authority that signs etcd's certificate, in PEM [default: the system's]
    #[arg(long, env = "IRUKA_ETCD_CA", value_name = "FILE")]
    pub etcd_ca: Option<PathBuf>,
    /// A client certificate, if etcd asks for one
    #[arg(long, env = "IRUKA_ETCD_CERT", value_name = "FILE")]
    pub etcd_cert: Option<PathBuf>,
    /// Its private key
    #[arg(long, env = "IRUKA_ETCD_KEY", value_name = "FILE")]
    pub etcd_key: Option<PathBuf>,
}

impl EtcdSettings {
    /// Each member's URL, with the options to reach it.
    pub(super) fn members(&self) -> anyhow::Result<Vec<(String, ConnectOptions)>> {
        let options = match (&self.etcd_user, &self.etcd_password) {
            (Some(user), Some(password)) => ConnectOptions::new().with_user(user, password.reveal()),
            (None, None) => ConnectOptions::new(),
            _ => bail!("IRUKA_ETCD_USER and IRUKA_ETCD_PASSWORD go together"),
        };
        let wants_tls = self.etcd_ca.is_some() || self.etcd_cert.is_some();
        let member = |given: &str| {
            ensure!(
                !given.contains('@'),
                "give etcd's user and password as IRUKA_ETCD_USER and IRUKA_ETCD_PASSWORD"
            );
            let scheme = if given.contains("://") {
                ""
            } else if wants_tls {
                "https://"
            } else {
                "http://"
            };
            let url = format!("{scheme}{given}");
            let parsed =
                url.parse::<Uri>().ok().filter(|uri| uri.host().is_some_and(|host| !host.is_empty()));
            match parsed.as_ref().filter(|uri| uri.port().is_some()).and_then(Uri::scheme_str) {
                Some("https") => Ok((url, options.clone().with_tls(self.tls()?))),
                Some("http") if wants_tls => bail!("`{url}` would ignore etcd's certificates; use https://"),
                Some("http") => Ok((url, options.clone())),
                _ => bail!("`{given}` is not an address of etcd, such as http://127.0.0.1:2379"),
            }
        };
        let given = self.etcd.iter().map(|url| url.trim()).filter(|url| !url.is_empty());
        let members = given.map(member).collect::<anyhow::Result<Vec<_>>>()?;
        ensure!(!members.is_empty(), "IRUKA_ETCD is empty");
        Ok(members)
    }

    fn tls(&self) -> anyhow::Result<TlsOptions> {
        let read =
            |path: &Path| std::fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        let tls = match &self.etcd_ca {
            Some(authority) => TlsOptions::new().ca_certificate(Certificate::from_pem(read(authority)?)),
            None => TlsOptions::new().with_native_roots(),
        };
        match (&self.etcd_cert, &self.etcd_key) {
            (Some(certificate), Some(key)) => {
                Ok(tls.identity(Identity::from_pem(read(certificate)?, read(key)?)))
            }
            (None, None) => Ok(tls),
            _ => bail!("--etcd-cert and --etcd-key go together"),
        }
    }
}
