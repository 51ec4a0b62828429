//! The values of options that are chosen by a word.

use std::fmt;
use std::str::FromStr;

/// Defines an enum whose variants are chosen by a word.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$meaning:meta])* $variant:ident = $word:literal $(| $other:literal)*,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name { $($(#[$meaning])* $variant,)* }

        impl $name {
            /// The word of each variant.
            pub const WORDS: &[&str] = &[$($word),*];
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                match text.trim().to_lowercase().replace('_', "-").as_str() {
                    $($word $(| $other)* => Ok(Self::$variant),)*
                    _ => Err(format!("it must be one of {}", Self::WORDS.join(", "))),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(Self::WORDS[*self as usize])
            }
        }
    };
}

choice! {
    /// How an injected tool decodes when the application exits.
    DecodeMode {
        /// Through a launcher if one is known, else in the process.
        Auto = "auto",
        /// In the process.
        InProcess = "in-process",
        /// Not at all.
        Off = "off",
    }
}

choice! {
    /// Which decoder runs.
    #[derive(Default)]
    DecoderChoice {
        /// AMD's library from 0.2 on, else the built-in decoder; an older one only for a chip that needs it.
        #[default]
        Auto = "auto",
        /// AMD's library.
        Library = "library",
        /// The built-in decoder.
        Builtin = "builtin",
    }
}

choice! {
    /// How the launcher arranges a capture's files.
    Layout {
        /// In a root that holds nothing else, with a folder for each process.
        Own = "own",
        /// Where rocprofv3 puts them, in any folder. Options are then taken as rocprofv3 takes them.
        Rocprofv3 = "rocprofv3",
    }
}

choice! {
    /// A format of a process's results.
    OutputFormat {
        /// A table for each kind of record.
        Csv = "csv",
        /// rocprofv3's `results.json`.
        Json = "json",
        /// A timeline for Perfetto.
        Perfetto = "pftrace" | "perfetto",
        /// A timeline for Vampir.
        Otf2 = "otf2",
        /// An SQLite database.
        Rocpd = "rocpd",
    }
}

choice! {
    /// The unit of a summary's times.
    SummaryUnit {
        /// Nanoseconds.
        Nanoseconds = "nsec",
        /// Microseconds.
        Microseconds = "usec",
        /// Milliseconds.
        Milliseconds = "msec",
        /// Seconds.
        Seconds = "sec",
    }
}

choice! {
    /// The number that result files call a GPU or a CPU by.
    AgentIndex {
        /// Its place among the agents that the process could see.
        Relative = "relative",
        /// The driver's node.
        Absolute = "absolute",
        /// Its place among the GPUs, or among the CPUs.
        TypeRelative = "type-relative",
    }
}

choice! {
    /// How much the tool logs.
    LogLevel {
        /// Nothing.
        Off = "off",
        /// Failures.
        Error = "error" | "fatal",
        /// Those, and doubts.
        Warn = "warn" | "warning",
        /// Those, and each step.
        Info = "info",
        /// Those, and each trace.
        Debug = "debug",
        /// Those, and each callback.
        Trace = "trace",
        /// Nothing, but the launcher lists the variables that it sets, which hold the options.
        Env = "env" | "config",
    }
}

choice! {
    /// The unit of a collection period's times.
    TimeUnit {
        /// Seconds.
        Seconds = "sec",
        /// Milliseconds.
        Milliseconds = "msec",
        /// Microseconds.
        Microseconds = "usec",
        /// Nanoseconds.
        Nanoseconds = "nsec",
        /// Minutes.
        Minutes = "min",
        /// Hours.
        Hours = "hour",
    }
}

impl TimeUnit {
    pub(super) fn nanoseconds(self) -> f64 {
        match self {
            Self::Seconds => 1e9,
            Self::Milliseconds => 1e6,
            Self::Microseconds => 1e3,
            Self::Nanoseconds => 1.0,
            Self::Minutes => 60e9,
            Self::Hours => 3600e9,
        }
    }
}

choice! {
    /// How PC samples are taken.
    SamplingMethod {
        /// By the hardware, with what the wave was waiting for.
        Stochastic = "stochastic",
        /// By interrupts from the driver.
        HostTrap = "host_trap" | "host-trap",
    }
}

choice! {
    /// What the interval between PC samples counts.
    SamplingUnit {
        /// Instructions, which no GPU offers yet.
        Instructions = "instructions",
        /// Shader cycles.
        Cycles = "cycles",
        /// Microseconds.
        Time = "time",
    }
}

choice! {
    /// What SPM's interval counts.
    SpmUnit {
        /// Shader cycles.
        Cycles = "sclk_cycles" | "sclk-cycles",
    }
}
