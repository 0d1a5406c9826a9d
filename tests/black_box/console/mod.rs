//! The server's side of the console. The tests in `web/e2e` use the console itself.

mod building;
mod demo;
mod serving;
mod session;
