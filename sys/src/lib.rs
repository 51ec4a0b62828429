//! Bindings and run-time loading for rocprofiler-sdk, the trace decoder and comgr.
