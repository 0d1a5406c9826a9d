//! Each rule on a small workflow, with the driver's part played by hand.

mod catalog;
mod dispatch;
mod driver;
mod failures;
mod values;
mod workers;
