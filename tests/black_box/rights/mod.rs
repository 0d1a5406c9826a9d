//! Who may do what.

mod audit;
mod grants;
mod isolation;
mod operations;
mod people;
