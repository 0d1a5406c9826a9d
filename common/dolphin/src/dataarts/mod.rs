//! DataArts' jobs.
