//! Finds raw captures and decodes them to waves and bundles.
