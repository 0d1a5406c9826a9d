use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use anyhow::Context;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::client::Client;

const TOKEN: &str = "the-benchmark's-own-token";
pub const SLOTS: usize = 32;

/// An `iruka serve` with data of its own.
pub struct Server {
    process: Child,
    address: String,
    _data: TempDir,
}

impl Server {
    /// Returns when the server says that it is ready.
    pub fn launch(database_url: Option<&str>) -> anyhow::Result<Self> {
        let binary = std::env::current_exe()?.with_file_name("iruka");
        // Beside the build, since the usual temporary folder may be in memory, where a sync costs nothing.
        let data = tempfile::tempdir_in(binary.with_file_name(""))?;
        let mut process = Command::new(&binary)
            .args(["serve", "--json", "--listen", "127.0.0.1:0", "--slots", &SLOTS.to_string(), "--data"])
            .arg(data.path())
            .envs([("IRUKA_ADMIN_TOKEN", TOKEN), ("IRUKA_LOG", "warn")])
            .env("XDG_STATE_HOME", data.path())
            .envs(database_url.map(|url| ("IRUKA_DATABASE_URL", url)))
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {}", binary.display()))?;
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().expect("piped")).read_line(&mut line)?;
        let ready: serde_json::Value = serde_json::from_str(&line).context("the server did not start")?;
        let address = ready["url"].as_str().and_then(|url| url.strip_prefix("http://")).context("no URL")?;
        Ok(Self { address: address.to_owned(), process, _data: data })
    }

    pub async fn client(&self) -> anyhow::Result<Client> {
        Client::connect(&self.address, TOKEN).await
    }

    /// The server and its keeper.
    pub fn processes(&self) -> anyhow::Result<Vec<u32>> {
        let mut processes = vec![self.process.id()];
        for thread in std::fs::read_dir(format!("/proc/{}/task", self.process.id()))? {
            let children = std::fs::read_to_string(thread?.path().join("children"))?;
            processes.extend(children.split_whitespace().filter_map(|child| child.parse::<u32>().ok()));
        }
        Ok(processes)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = kill_process(Pid::from_child(&self.process), Signal::INT);
        _ = self.process.wait();
    }
}
