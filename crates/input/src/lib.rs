//! From any path that a user has to its dispatches and their waves.
