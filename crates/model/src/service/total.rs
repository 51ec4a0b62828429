//! What is left of records in a table of statistics.

/// What a [`Total`] sums.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TotalOf {
    /// The launches of a kernel.
    Launches,
    /// The calls of a function, with the first word of their domain, such as `HIP`.
    Calls(&'static str),
    /// The copies in one direction.
    Copies,
    /// The allocations or frees of one kind, those of scratch memory too.
    Memory,
}

/// The times of all the records with one name.
#[derive(Debug, Clone, PartialEq)]
pub struct Total {
    /// What kind of records they were.
    pub of: TotalOf,
    /// The kernel, function, direction or operation.
    pub name: String,
    /// How many there were.
    pub count: u64,
    /// Their time together.
    pub total_ns: u64,
    /// The shortest.
    pub min_ns: Option<u64>,
    /// The longest.
    pub max_ns: Option<u64>,
    /// Their standard deviation.
    pub deviation_ns: Option<f64>,
}
