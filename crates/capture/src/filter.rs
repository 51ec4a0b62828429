//! Which launches are traced.
