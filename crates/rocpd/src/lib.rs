//! Reads and writes rocpd databases.
