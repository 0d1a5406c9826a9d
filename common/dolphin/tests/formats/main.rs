//! Translating each way, on small files that each show one trait.
