//! SQL and HTTP tasks, against servers on this machine.

use std::time::Instant;

use anyhow::{Context, Result};
use iruka_tests::Process;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;

use crate::client::Client;
use crate::deployment::Shape;
use crate::figures::{print, seconds};
use crate::workloads::keep_busy;

/// Four tasks of one kind, in the shape of W3's runs.
fn diamond(kind: &str, settings: &Value) -> Value {
    let task = |after: &[&str]| json!({"after": after, kind: settings});
    json!({"a": task(&[]), "b": task(&["a"]), "c": task(&["a"]), "d": task(&["b", "c"])})
}

pub fn sql(runtime: &Runtime, shape: Shape) -> Result<()> {
    let url = std::env::var("IRUKA_TEST_POSTGRES").context("there is no PostgreSQL; use scripts/bench")?;
    let deployment = shape.start()?;
    deployment.iruka("connection create db --url".into()).arg(url).succeeds();
    let query = |query: &str| json!({"connection": "db", "query": query});
    let peak =
        || deployment.processes().iter().map(Process::peak_memory).sum::<u64>() as f64 / f64::from(1 << 20);
    runtime.block_on(async {
        let mut client = Client::connect(deployment.api()).await?;
        client.save("select", &diamond("sql", &query("SELECT 1"))).await?;
        client.run("select").await?;

        let rows = "SELECT n, 'order ' || n AS name FROM generate_series(1, 10000000) AS n";
        client.save("rows", &json!({"rows": {"sql": query(rows)}})).await?;
        let (before, started) = (peak(), Instant::now());
        client.run("rows").await?;
        let growth = format!("peak memory rose by {:.1} MiB", peak() - before);
        print("sql", "a query of ten million rows", &seconds(started.elapsed()), &growth);

        let rate = keep_busy(deployment.api(), "select").await?;
        print("sql", "`SELECT 1` on PostgreSQL", &format!("{rate:.0} tasks/s"), "");
        Ok(())
    })
}

pub async fn http(api: &iruka_tests::Api) -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/", listener.local_addr()?);
    let server = tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            tokio::spawn(answer(socket));
        }
    });
    Client::connect(api).await?.save("get", &diamond("http", &json!({"url": url}))).await?;
    print("http", "a GET on loopback", &format!("{:.0} tasks/s", keep_busy(api, "get").await?), "");
    server.abort();
    Ok(())
}

/// Answers requests that have no body, for as little processor time as can be.
async fn answer(mut socket: TcpStream) -> std::io::Result<()> {
    let mut request = Vec::new();
    while socket.read_buf(&mut request).await? > 0 {
        if request.ends_with(b"\r\n\r\n") {
            request.clear();
            socket.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok").await?;
        }
    }
    Ok(())
}
