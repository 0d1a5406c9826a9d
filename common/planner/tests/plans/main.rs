//! Workflows as YAML and a request go in, and the plan comes out as lines of text.

mod dates;
mod downstream;
mod layers;
mod lineage;
mod scale;
mod upstream;
mod world;
