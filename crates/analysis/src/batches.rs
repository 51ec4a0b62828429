//! The iterations of a dispatch, summed in batches of consecutive workgroups: the sample that `diff` tests.
//!
//! Workgroups that share a CU, or follow each other on it, meet the same traffic, so they are not independent.
//! Batches of them nearly are, and take no more memory as the trace grows.

/// With this many, neighbours are joined. That leaves 8 to 16: enough for a variance, yet each is long.
const MOST_BATCHES: usize = 16;

/// Some iterations of the focus, and their cycles in all.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Batch {
    pub iterations: u64,
    pub cycles: u64,
}

impl Batch {
    pub fn sum(batches: &[Self]) -> Self {
        Self {
            iterations: batches.iter().map(|batch| batch.iterations).sum(),
            cycles: batches.iter().map(|batch| batch.cycles).sum(),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Batches {
    batches: Vec<Batch>,
    workgroups: u64,
    /// A full batch has 2 to this power of workgroups.
    doublings: u32,
}

impl Batches {
    /// Workgroups come CU by CU, in the order of their launch.
    pub fn add(&mut self, workgroup: Batch) {
        if self.workgroups >> self.doublings == MOST_BATCHES as u64 {
            self.batches = self.batches.chunks(2).map(Batch::sum).collect();
            self.doublings += 1;
        }
        match self.batches.get_mut((self.workgroups >> self.doublings) as usize) {
            Some(last) => *last = Batch::sum(&[*last, workgroup]),
            None => self.batches.push(workgroup),
        }
        self.workgroups += 1;
    }

    pub fn as_slice(&self) -> &[Batch] {
        &self.batches
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_are_joined_and_nothing_is_lost() {
        let mut batches = Batches::default();
        (0..35).for_each(|cycles| batches.add(Batch { iterations: 1, cycles }));
        let sizes: Vec<_> = batches.as_slice().iter().map(|batch| batch.iterations).collect();
        assert_eq!(sizes, [4, 4, 4, 4, 4, 4, 4, 4, 3]);
        assert_eq!(batches.as_slice()[1].cycles, 4 + 5 + 6 + 7);
        assert_eq!(Batch::sum(batches.as_slice()).cycles, (0..35).sum::<u64>());
    }
}
