//! The hardware queues that launch waves.

/// A hardware queue: a micro engine and one of its four pipes.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Queue {
    pub me: u8,
    pub pipe: u8,
}

impl Queue {
    pub const COUNT: usize = 8;

    pub fn index(self) -> usize {
        usize::from((self.me & 1) << 2 | self.pipe & 3)
    }

    /// As a wave's record names it.
    pub fn dispatcher(self) -> u8 {
        self.me << 4 | self.pipe
    }
}
