//! Translating each way, on small files that each show one trait.

mod dataarts;
mod kinds;
mod workflows;
mod import;
