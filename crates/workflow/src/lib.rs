//! Around a capture: input files, the manifest and diagnoses.
