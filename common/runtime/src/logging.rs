use std::io::IsTerminal;

use tracing_subscriber::EnvFilter;

/// Sends the process's own log to standard error. `IRUKA_LOG` overrides `default_filter`.
pub fn init(default_filter: &str) {
    let filter = EnvFilter::try_from_env("IRUKA_LOG")
        .unwrap_or_else(|_| EnvFilter::new(format!("{default_filter},sqlx=error")));
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_target(false)
        .with_ansi(std::io::stderr().is_terminal())
        .with_writer(std::io::stderr)
        .init();
}
