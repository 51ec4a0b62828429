//! Kernel names in the forms that filters see.
