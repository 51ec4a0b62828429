//! Which of the analyses across waves a trace allows.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Capabilities {
    /// The code has matrix instructions.
    pub matrix: bool,
    /// Every wave of a traced workgroup is traced.
    pub whole_workgroups: bool,
}
