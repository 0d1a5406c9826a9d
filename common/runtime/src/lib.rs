//! What every Iruka process needs, whatever its role. Nothing here knows what a workflow is.

pub mod backoff;
pub mod data_folder;
pub mod logging;
pub mod process;
pub mod secret;
pub mod transport;
