//! Who may do what.

mod audit;
mod calls;
mod grants;
mod isolation;
mod operations;
mod people;
