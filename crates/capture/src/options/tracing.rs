//! What the tracing options add up to.

use super::{DEFINITIONS, Group, OmptCategories, Options};

/// One thing that can be traced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Traced {
    /// Launches, with their times on the GPU.
    Kernels,
    /// The HIP calls that a program makes itself.
    HipRuntime,
    /// Those that the compiler adds.
    HipCompiler,
    /// HSA's core calls.
    HsaCore,
    /// AMD's extension of HSA.
    HsaAmd,
    /// HSA's image extension.
    HsaImage,
    /// HSA's finalizer extension.
    HsaFinalizer,
    /// ROCTx ranges and marks.
    Markers,
    /// RCCL calls.
    Rccl,
    /// OpenMP's events.
    Ompt,
    /// rocDecode calls.
    Rocdecode,
    /// rocJPEG calls.
    Rocjpeg,
    /// The runtime's copies.
    Copies,
    /// Its allocations.
    Allocations,
    /// Its scratch memory.
    Scratch,
    /// The driver's page migrations.
    PageMigrations,
    /// Its page faults and unmappings.
    PageMappings,
    /// Its evictions of queues.
    QueueEvictions,
    /// The count of its events that were lost.
    DroppedEvents,
}

impl Traced {
    const ALL: [Self; 19] = [
        Self::Kernels,
        Self::HipRuntime,
        Self::HipCompiler,
        Self::HsaCore,
        Self::HsaAmd,
        Self::HsaImage,
        Self::HsaFinalizer,
        Self::Markers,
        Self::Rccl,
        Self::Ompt,
        Self::Rocdecode,
        Self::Rocjpeg,
        Self::Copies,
        Self::Allocations,
        Self::Scratch,
        Self::PageMigrations,
        Self::PageMappings,
        Self::QueueEvictions,
        Self::DroppedEvents,
    ];

    /// Whether only `--sys-trace` includes it, and `--runtime-trace` does not.
    fn is_below_the_runtime(self) -> bool {
        matches!(self, Self::HipCompiler | Self::HsaCore | Self::HsaAmd | Self::HsaImage | Self::HsaFinalizer)
    }
}

impl Options {
    /// Whether it is traced. Its own switch outranks its family's, and that the two sets.
    pub fn traces(&self, what: Traced) -> bool {
        self.switch_of(what).unwrap_or(self.sys_trace || (self.runtime_trace && !what.is_below_the_runtime()))
    }

    /// What its own switch says, or else its family's.
    pub fn switch_of(&self, what: Traced) -> Option<bool> {
        match what {
            // A sample names only its launch, whose record names the kernel.
            Traced::Kernels => self.kernel_trace.or(self.sampling().map(|_| true)),
            Traced::HipRuntime => self.hip_runtime_trace.or(self.hip_trace),
            Traced::HipCompiler => self.hip_compiler_trace.or(self.hip_trace),
            Traced::HsaCore => self.hsa_core_trace.or(self.hsa_trace),
            Traced::HsaAmd => self.hsa_amd_trace.or(self.hsa_trace),
            Traced::HsaImage => self.hsa_image_trace.or(self.hsa_trace),
            Traced::HsaFinalizer => self.hsa_finalizer_trace.or(self.hsa_trace),
            Traced::Markers => self.marker_trace.or(self.kokkos_trace.then_some(true)),
            Traced::Rccl => self.rccl_trace,
            Traced::Ompt => self.ompt_trace.map(|categories| categories != OmptCategories::NONE),
            Traced::Rocdecode => self.rocdecode_trace,
            Traced::Rocjpeg => self.rocjpeg_trace,
            Traced::Copies => self.memory_copy_trace,
            Traced::Allocations => self.memory_allocation_trace,
            Traced::Scratch => self.scratch_memory_trace,
            Traced::PageMigrations => self.kfd_page_migration_trace.or(self.kfd_trace),
            Traced::PageMappings => self.kfd_page_mapping_trace.or(self.kfd_trace),
            Traced::QueueEvictions => self.kfd_queue_trace.or(self.kfd_trace),
            Traced::DroppedEvents => self.kfd_dropped_events_trace.or(self.kfd_trace),
        }
    }

    /// All that is traced.
    pub fn traced(&self) -> impl Iterator<Item = Traced> {
        Traced::ALL.into_iter().filter(|&what| self.traces(what))
    }

    /// Whether anything is.
    pub fn wants_tracing(&self) -> bool {
        self.traced().next().is_some()
    }

    /// Gives every option of tracing its default.
    pub fn drop_tracing(&mut self) {
        DEFINITIONS
            .iter()
            .filter(|option| option.group == Group::Tracing)
            .for_each(|option| option.reset(self));
    }

    /// Whether the tool watches launches. That slows them, which a trace of calls alone would show.
    pub fn watches_launches(&self) -> bool {
        !self.wants_only_tracing() || self.traces(Traced::Kernels)
    }

    /// Whether kernels are recorded under the name of the ROCTx range around their launch.
    pub fn renames_kernels(&self) -> bool {
        let counts_launches = !self.pmc.is_empty() || !self.pmc_groups.is_empty();
        (self.kernel_rename || self.kokkos_trace) && (self.traces(Traced::Kernels) || counts_launches)
    }

    /// Whether the tool follows every ROCTx range from its start to its end.
    pub fn follows_ranges(&self) -> bool {
        self.traces(Traced::Markers) || self.renames_kernels()
    }
}
