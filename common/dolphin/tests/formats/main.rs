//! Translating each way, on small files that each show one trait.

mod dataarts;
mod edits;
mod import;
mod kinds;
mod workflows;
