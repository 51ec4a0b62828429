//! Waves as Perfetto and ROCm Optiq tracks, and as tables.
