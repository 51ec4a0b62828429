//! The tool library: rocprofiler_configure and the C API.
