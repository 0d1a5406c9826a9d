//! The registry in etcd. Below the prefix:
//!
//! | Key | Holds | Lease |
//! | --- | --- | --- |
//! | `masters/leader` | the last leader to announce itself | none |
//! | `masters/queue/LEASE` | a candidate; the oldest key is elected | the master's |
//! | `workers/ID/LEASE` | a worker's groups and slots | the worker's |
//! | `bars/ID` | nothing; it keeps that worker from registering | one that nobody renews |

mod client;
mod lease;
mod masters;
mod settings;
mod workers;

pub use client::Etcd;
pub use lease::Lease;
pub use settings::EtcdSettings;
