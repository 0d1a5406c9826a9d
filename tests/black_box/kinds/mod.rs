//! The kinds of task that workers run, against real servers and programs.
