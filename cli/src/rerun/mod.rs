//! What reruns need of the command line: the layers of a plan file, and plans, grids and lineage as text.

pub mod graph;
mod grid;
pub mod layers;
mod plan;

pub use grid::Grid;
pub use plan::{describe, title};
