//! The kinds of task that workers run, against real servers and programs.

mod jobs;
mod http;
mod kubernetes;
mod ssh;
mod verdicts;
mod web;
mod sql;
mod sql_values;
