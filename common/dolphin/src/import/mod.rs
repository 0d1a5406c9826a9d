//! Plans an import of many workflows.
