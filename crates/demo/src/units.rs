//! The parts of a CU that its waves compete for. The figures are plausible for gfx942, not measured.

/// Cycles between two issue slots of a SIMD.
pub const ISSUE_CYCLES: u64 = 4;

/// A pipeline that takes requests in order, and blocks new ones while its queue is full.
#[derive(Debug)]
pub struct Pipe {
    /// Cycles of work that may be queued.
    depth: u64,
    free_at: u64,
}

impl Pipe {
    pub const fn with_queue(depth: u64) -> Self {
        Self { depth, free_at: 0 }
    }

    /// Queues `cycles` of work and returns when it starts, unless the queue is full.
    pub fn accept(&mut self, now: u64, cycles: u64) -> Option<u64> {
        if self.free_at > now + self.depth {
            return None;
        }
        let start = self.free_at.max(now);
        self.free_at = start + cycles;
        Some(start)
    }
}

/// A wave's `vmcnt` or `lgkmcnt`: when each of its operations so far completes.
#[derive(Debug, Default)]
pub struct WaitCounter(Vec<u64>);

impl WaitCounter {
    /// Operations complete in order, so none ends before the one before it.
    pub fn add(&mut self, end: u64) {
        self.0.push(end.max(self.0.last().copied().unwrap_or(0)));
    }

    /// Whether more than `limit` are outstanding.
    pub fn exceeds(&self, limit: usize, now: u64) -> bool {
        self.0.iter().rev().nth(limit).is_some_and(|&end| end > now)
    }
}

/// The latency of global memory for a request at that time. It follows the load on the rest of the GPU,
/// which changes every 1,024 cycles, and alike in every run: 1,600 to 1,852, one time in 16 400 more.
pub fn memory_latency(now: u64) -> u64 {
    // Ten bits of a multiplicative hash.
    let noise = (now / 1024 + 1).wrapping_pow(3).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 54;
    let congestion = if noise >> 6 == 0 { 400 } else { 0 };
    1600 + ISSUE_CYCLES * (noise & 63) + congestion
}
