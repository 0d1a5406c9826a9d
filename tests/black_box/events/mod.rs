//! Events that start runs, from built-in topics, Kafka and DIS.

mod cross_workspace;
mod topics;
