//! A PostgreSQL database for a test, on the server that `scripts/test` starts.

use std::io::Write;

use crate::database::Database;

/// The URL of a new, empty database. Without a server it gives `None` and records the test as skipped.
///
/// # Panics
/// If there is no server and `CI` is `true`.
pub async fn postgres_url() -> Option<String> {
    let server = service("IRUKA_TEST_POSTGRES")?;
    let name = format!("test_{:x}", rand::random::<u64>());
    let mut session = Database::postgres(&server).expect("a URL").connection().await.expect("a connection");
    session.execute(&format!("CREATE DATABASE {name}"), &[]).await.expect("a new database");
    Some(format!("{}/{name}", server.rsplit_once('/').expect("a URL that names a database").0))
}

/// The value of the variable by which `scripts/test` tells where a service is. See [`postgres_url`].
pub fn service(variable: &str) -> Option<String> {
    if let Ok(value) = std::env::var(variable) {
        return Some(value);
    }
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{variable} is not set; run scripts/test");
    record_skip(std::thread::current().name().unwrap_or("a test"));
    None
}

/// For `scripts/test` to list at its end.
pub fn record_skip(test: &str) {
    if let Ok(list) = std::env::var("IRUKA_TEST_SKIPPED") {
        let line = format!("{test}\n");
        let list = std::fs::File::options().create(true).append(true).open(list);
        list.and_then(|mut list| list.write_all(line.as_bytes())).expect("the list of skipped tests");
    }
}

/// Runs SQL of a test's own, and gives the `value` column of the last row, if there is one.
pub async fn query(store: &crate::Store, sql: &str) -> Option<i64> {
    store.main.session().await.expect("a connection").one(sql, &[], |row| row.get("value")).await.expect(sql)
}
