//! A strict stand-in for rocprofiler-sdk that plays a recorded capture.
