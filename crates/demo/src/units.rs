//! The parts of a CU that its waves compete for. The figures are plausible for gfx942, not measured.

/// Cycles between two issue slots of a SIMD.
pub const SLOT: u64 = 4;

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
        (self.free_at <= now + self.depth).then(|| {
            let start = self.free_at.max(now);
            self.free_at = start + cycles;
            start
        })
    }
}

/// Global memory, whose latency varies from load to load, and alike in every run.
#[derive(Debug, Default)]
pub struct Memory {
    requests: u64,
}

impl Memory {
    /// Mostly 720 to 970 cycles; one request in 32 takes 400 more.
    pub fn latency(&mut self) -> u64 {
        self.requests += 1;
        let noise = self.requests.wrapping_pow(3).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 53;
        let far = if noise >> 6 == 0 { 400 } else { 0 };
        720 + SLOT * (noise & 63) + far
    }
}
