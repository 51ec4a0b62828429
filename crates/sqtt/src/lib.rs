//! The built-in thread-trace decoder: bytes in, records out.
