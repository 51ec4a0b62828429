//! The captures that the self-test takes.

/// A way to trace, and the flags that choose it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mode {
    pub name: &'static str,
    pub flags: &'static [&'static str],
}

pub const DISPATCH: Mode = Mode { name: "dispatch", flags: &["--launch=6"] };
const SERIALIZE_ALL: Mode = Mode { name: "serialize-all", flags: &["--launch=6", "--serialize-all"] };
pub const COUNTERS: Mode = Mode { name: "counters", flags: &["--launch=6", "--activity=8"] };
pub const OCCUPANCY_ONLY: Mode = Mode { name: "occupancy-only", flags: &["--launch=6", "--occupancy-only"] };
const CONSECUTIVE: Mode =
    Mode { name: "consecutive-kernels", flags: &["--launch=3", "--consecutive-kernels=2"] };
pub const REGIONS: Mode = Mode { name: "selected-regions", flags: &["--selected-regions"] };
/// With the variables of `env`, and no launcher around the program.
pub const INJECTED: Mode = Mode { name: "injected", flags: &["--launch=6"] };

pub const TRACING: Mode = Mode { name: "tracing", flags: &["--sys-trace"] };

pub const COUNTING: [Mode; 3] = [
    Mode { name: "pmc", flags: &["--pmc=SQ_WAVES"] },
    Mode { name: "device-counters", flags: &["--device-counters=SQ_WAVES"] },
    Mode { name: "spm", flags: &["--spm-beta-enabled", "--spm=SQ_WAVES"] },
];

/// The kernel runs for well under a millisecond in all, so the intervals are short.
pub const SAMPLING: [Mode; 2] = [
    Mode {
        name: "host-trap",
        flags: &["--pc-sampling-beta-enabled", "--pc-sampling-method=host_trap", "--pc-sampling-interval=10"],
    },
    Mode {
        name: "stochastic",
        flags: &[
            "--pc-sampling-beta-enabled",
            "--pc-sampling-method=stochastic",
            "--pc-sampling-interval=16384",
        ],
    },
];

/// [`DISPATCH`] comes first: it tells the others what the GPU is.
pub const MODES: [Mode; 7] =
    [DISPATCH, SERIALIZE_ALL, COUNTERS, OCCUPANCY_ONLY, CONSECUTIVE, REGIONS, INJECTED];
