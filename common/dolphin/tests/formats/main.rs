//! Translating each way, on small files that each show one trait.

mod edits;
mod dataarts;
mod kinds;
mod workflows;
mod import;
