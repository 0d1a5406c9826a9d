//! Tries the kinds of connection that only tasks use.

use std::env;
use std::net::SocketAddr;
use std::time::Duration;

use iruka_model::credential::Endpoint;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{ConnectOptions, Connection, Row};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::Result;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub async fn other(endpoint: &Endpoint) -> Result<String> {
    let (host, address) = reach(endpoint).await?;
    let obstacle = match endpoint.kind.as_str() {
        "postgres" | "postgresql" => match inherited_variable(endpoint) {
            None => return sign_in(&postgres_options(endpoint, &host, address)?).await,
            Some(name) => format!("the worker's own {name} would be used for it"),
        },
        kind => format!("Iruka has no client for `{kind}`"),
    };
    Ok(format!("port {} of {host} is open; the login was not checked, since {obstacle}", address.port()))
}

/// The first host that takes a connection, and where it was found.
async fn reach(endpoint: &Endpoint) -> Result<(String, SocketAddr)> {
    let mut first_problem = None;
    for host in &endpoint.hosts {
        let one = Endpoint { hosts: vec![host.clone()], ..endpoint.clone() };
        let (host, port) = one.host_and_port();
        let port = port.or(usual_port(&endpoint.kind)).ok_or_else(|| {
            format!("the URL needs a port, since Iruka does not know the usual one of `{}`", endpoint.kind)
        })?;
        let problem = match timeout(CONNECT_TIMEOUT, TcpStream::connect((host, port))).await {
            Ok(connected) => match connected.and_then(|socket| socket.peer_addr()) {
                Ok(address) => return Ok((host.to_owned(), address)),
                Err(error) => error.to_string(),
            },
            Err(_) => "it did not answer in time".to_owned(),
        };
        first_problem.get_or_insert(format!("cannot reach port {port} of {host}: {problem}"));
    }
    Err(first_problem.expect("an endpoint has a host"))
}

fn usual_port(kind: &str) -> Option<u16> {
    Some(match kind {
        "ftp" => 21,
        "ssh" | "sftp" => 22,
        "smtp" => 25,
        "http" | "ws" => 80,
        "ldap" => 389,
        "https" | "wss" => 443,
        "smtps" => 465,
        "ldaps" => 636,
        "mssql" | "sqlserver" => 1433,
        "oracle" => 1521,
        "mysql" | "mariadb" => 3306,
        "postgres" | "postgresql" => 5432,
        "amqps" => 5671,
        "amqp" => 5672,
        "redis" | "rediss" => 6379,
        "hive" | "hive2" => 10000,
        "mongodb" => 27017,
        _ => return None,
    })
}

/// sqlx reads these from the environment, and has no way to take them back.
fn inherited_variable(endpoint: &Endpoint) -> Option<&'static str> {
    let needs_override = [
        ("PGOPTIONS", true),
        ("PGSSLCERT", endpoint.option("certificate").is_none()),
        ("PGSSLKEY", endpoint.option("key").is_none()),
    ];
    needs_override
        .into_iter()
        .find(|(name, lacks)| *lacks && env::var_os(name).is_some())
        .map(|(name, _)| name)
}

/// Sets everything that sqlx would take from the worker. The URL never reaches sqlx, which would follow its
/// options to files and Unix sockets.
fn postgres_options(endpoint: &Endpoint, host: &str, address: SocketAddr) -> Result<PgConnectOptions> {
    let user =
        endpoint.user.as_deref().ok_or("the URL needs a user: postgres://USER:PASSWORD@HOST/DATABASE")?;
    let mode = match endpoint.option("sslmode").map(str::parse) {
        None => PgSslMode::Prefer,
        Some(mode) => {
            mode.map_err(|_| "`sslmode` is disable, allow, prefer, require, verify-ca or verify-full")?
        }
    };
    let mut options = PgConnectOptions::new_without_pgpass()
        .host(host)
        .hostaddr(address.ip())
        .port(address.port())
        .username(user)
        .password(endpoint.password.as_ref().map_or("", |password| &password.0))
        .database(if endpoint.path.is_empty() { user } else { &endpoint.path })
        .application_name(endpoint.option("application_name").unwrap_or("iruka"))
        .ssl_mode(mode)
        .ssl_root_cert_from_pem(endpoint.option("ca").unwrap_or_default().into())
        .disable_statement_logging();
    if let Some(certificate) = endpoint.option("certificate") {
        options = options.ssl_client_cert_from_pem(certificate);
    }
    if let Some(key) = endpoint.option("key") {
        options = options.ssl_client_key_from_pem(key);
    }
    Ok(options)
}

async fn sign_in(options: &PgConnectOptions) -> Result<String> {
    let ask = async {
        let mut connection = options.connect().await?;
        let version: String =
            sqlx::raw_sql("SELECT version()").fetch_one(&mut connection).await?.try_get(0)?;
        connection.close().await.map(|()| version)
    };
    match ask.await {
        Ok(version) => Ok(format!("signed in as {} to {version}", options.get_username())),
        Err(sqlx::Error::Database(error)) => Err(format!("PostgreSQL answered: {}", error.message())),
        Err(error) => Err(format!("cannot sign in to PostgreSQL: {error}")),
    }
}
