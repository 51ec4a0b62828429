//! The groups of timed records. Each has its own files, and its own line in the statistics.

/// A group of timed records, in the order of rocprofv3's summaries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Domain {
    /// Calls of the HSA runtime.
    Hsa,
    /// Calls of HIP.
    Hip,
    /// ROCTx ranges, marks and calls.
    Marker,
    /// Launches.
    Kernel,
    /// Copies by the runtime.
    Copy,
    /// Uses of scratch memory.
    Scratch,
    /// Calls of RCCL.
    Rccl,
    /// Allocations by the runtime.
    Allocation,
    /// Calls of rocDecode.
    RocDecode,
    /// Calls of rocJPEG.
    RocJpeg,
    /// Events of the kernel driver.
    Kfd,
    /// Events of OpenMP.
    Ompt,
    /// Calls of any other kind, such as those that other profilers store in rocpd.
    Other,
}

impl Domain {
    pub(crate) const ALL: [Self; 13] = [
        Self::Hsa,
        Self::Hip,
        Self::Marker,
        Self::Kernel,
        Self::Copy,
        Self::Scratch,
        Self::Rccl,
        Self::Allocation,
        Self::RocDecode,
        Self::RocJpeg,
        Self::Kfd,
        Self::Ompt,
        Self::Other,
    ];

    /// That of a call's kind, such as `HIP_RUNTIME_API_EXT`, or the Systems Profiler's `rocm_hip_api`.
    pub(crate) fn of_call(kind: &str) -> Self {
        let api = kind.strip_prefix("rocm_").unwrap_or(kind).split('_').next().unwrap_or_default();
        let apis = [
            ("hip", Self::Hip),
            ("hsa", Self::Hsa),
            ("marker", Self::Marker),
            ("rccl", Self::Rccl),
            ("rocdecode", Self::RocDecode),
            ("rocjpeg", Self::RocJpeg),
            ("kfd", Self::Kfd),
            ("ompt", Self::Ompt),
        ];
        apis.into_iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(api))
            .map_or(Self::Other, |(_, domain)| domain)
    }

    /// Its name in statistics.
    pub(crate) fn title(self) -> &'static str {
        self.names().0
    }

    /// Its list in JSON, and its category in timelines.
    pub fn key(self) -> &'static str {
        self.names().1
    }

    /// What stands before `_trace.csv` and `_stats.csv`.
    pub(crate) fn stem(self) -> &'static str {
        if self == Self::Kernel { "kernel" } else { self.key() }
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Hsa => ("HSA_API", "hsa_api"),
            Self::Hip => ("HIP_API", "hip_api"),
            Self::Marker => ("MARKER_API", "marker_api"),
            Self::Kernel => ("KERNEL_DISPATCH", "kernel_dispatch"),
            Self::Copy => ("MEMORY_COPY", "memory_copy"),
            Self::Scratch => ("SCRATCH_MEMORY", "scratch_memory"),
            Self::Rccl => ("RCCL_API", "rccl_api"),
            Self::Allocation => ("MEMORY_ALLOCATION", "memory_allocation"),
            Self::RocDecode => ("ROCDECODE_API", "rocdecode_api"),
            Self::RocJpeg => ("ROCJPEG_API", "rocjpeg_api"),
            Self::Kfd => ("KFD", "kfd"),
            Self::Ompt => ("OMPT", "ompt"),
            Self::Other => ("REGIONS", "regions"),
        }
    }
}
