//! The built-in decoder, through its public interface.

mod captures;
mod support;
