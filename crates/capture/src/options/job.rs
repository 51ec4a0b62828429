//! A process's place in an MPI, Slurm or torchrun job.

use super::Options;

/// The variables of rank and size, innermost launcher first: under `mpirun` in a Slurm job,
/// Slurm's variables describe the node's daemon and not the rank.
const VARIABLES: [(&str, &str); 9] = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_NTASKS"),
    ("MPI_RANKID", "MPI_NRANKS"),
    ("MPI_RANK", "MPI_SIZE"),
    ("MPI_LOCALRANKID", "MPI_LOCALNRANKS"),
    ("PBS_NODENUM", "PBS_O_TASKNUM"),
    TORCH,
];
const TORCH: (&str, &str) = ("RANK", "WORLD_SIZE");

/// A process's place in its job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rank {
    /// From 0.
    pub rank: u32,
    /// The number of ranks.
    pub size: u32,
}

impl Options {
    /// This process's rank, if it is part of a job.
    pub fn rank(&self) -> Option<Rank> {
        self.rank_in(&|name| std::env::var(name).ok())
    }

    /// The rank that these variables give.
    pub fn rank_in(&self, variable: &dyn Fn(&str) -> Option<String>) -> Option<Rank> {
        let number = |name| variable(name)?.trim().parse().ok();
        let read = |(rank, size)| Some(Rank { rank: number(rank)?, size: number(size)? });
        if let Some(named) = self.rank_variable.as_deref().zip(self.size_variable.as_deref()) {
            return read(named);
        }
        // torchrun starts its workers inside whatever started it.
        let torchrun = variable("TORCHELASTIC_RUN_ID").map(|_| TORCH);
        // A batch script has Slurm's variables of rank 0, but is no rank: it starts them.
        let batch_script = variable("ENVIRONMENT").is_some_and(|kind| kind == "BATCH")
            && variable("SLURM_STEP_ID").is_none();
        let pairs = torchrun.into_iter().chain(VARIABLES);
        pairs.filter(|(rank, _)| !(batch_script && rank.starts_with("SLURM_"))).find_map(read)
    }

    /// Whether `ranks` chooses a process. As in rocprofv3, one that has no rank is always traced.
    pub fn selects_rank(&self, rank: Option<Rank>) -> bool {
        self.ranks.as_ref().zip(rank).is_none_or(|(ranks, own)| ranks.contains(own.rank.into()))
    }
}
