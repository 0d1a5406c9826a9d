//! Reads PostgreSQL's URL, and refuses what the driver would pass over at the cost of TLS.

use std::fs::File;

use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

use crate::{Result, StoreError};

const OPTIONS: &str = "sslmode, sslrootcert, sslcert, sslkey, host, hostaddr, port, dbname, user, password, application_name, options";

pub fn parse(url: &str) -> Result<PgConnectOptions> {
    let refuse = |why: String| Err(StoreError::Unusable(format!("the database URL {why}")));
    if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
        return refuse("must begin with postgres://".to_owned());
    }
    let url = Url::parse(url).map_err(|error| sqlx::Error::Configuration(error.into()))?;
    // It is not named, since it may be a piece of a password that holds a `?`.
    if url.query_pairs().any(|(option, _)| OPTIONS.split(", ").all(|known| known != option)) {
        return refuse(format!("has an option other than {OPTIONS}"));
    }
    let options = PgConnectOptions::from_url(&url)?;
    let verifies = matches!(options.get_ssl_mode(), PgSslMode::VerifyCa | PgSslMode::VerifyFull);
    for (option, value) in url.query_pairs() {
        if option == "sslrootcert" && !verifies {
            return refuse("has an sslrootcert that would be ignored; add sslmode=verify-full".to_owned());
        }
        if matches!(&*option, "sslrootcert" | "sslcert" | "sslkey")
            && let Err(error) = File::open(&*value)
        {
            return refuse(format!("names {value}, which cannot be read: {error}"));
        }
    }
    Ok(options)
}
