//! What a profile is asked for, and the options that follow from it for each kind of run.

use att_capture::Options;
use att_capture::options::Layout;
use att_decode::DecodeOptions;
use att_model::{Code, Result};

use crate::root::Membership;
use crate::runner::RunSettings;

/// What to profile, and how far.
#[derive(Debug)]
pub struct Settings {
    /// The filters, the trace's parameters, and any further services.
    pub options: Options,
    /// The application.
    pub run: RunSettings,
    /// How to decode.
    pub decoding: DecodeOptions,
    /// The most kernels to measure.
    pub top: Option<usize>,
    /// The most runs of the application; at least 1.
    pub passes: Option<usize>,
    /// Collect counters even where collectives ran.
    pub serialize_collectives: bool,
}

impl Settings {
    /// Refuses what cannot be repeated alike in each run.
    pub(super) fn check(&self) -> Result<()> {
        let options = &self.options;
        let refused = [
            ("--consecutive-kernels", options.consecutive_kernels > 0),
            ("--selected-regions", options.selected_regions),
            ("--on-trigger", options.on_trigger),
            ("--collection-period", !options.collection_period.is_empty()),
            ("--launch-of", !options.launch_of.is_empty()),
            ("--kernel-rename", options.kernel_rename),
        ];
        if let Some((flag, _)) = refused.into_iter().find(|&(_, is_given)| is_given) {
            return Err(Code::ConflictingOptions
                .error(format!(
                    "profile finds single launches again by their kernel and number, so it takes no {flag}"
                ))
                .hint("narrow it with --kernel-regex, --roctx-range or --after, or use att-launch collect"));
        }
        if Membership::detect(options).is_some() {
            return Err(Code::RetryInJob
                .error("profile runs the application several times, which one rank of a job cannot do")
                .hint("put att-launch before mpirun or srun, not after it"));
        }
        Ok(())
    }

    /// What all runs share. Launches are chosen from the first run's records, so no run has a filter that could
    /// hide one. `--after` would also number them anew in each run, by its speed.
    fn unfiltered(&self) -> Options {
        Options {
            layout: Layout::Own,
            kernel_regex: None,
            exclude_regex: None,
            dispatch: None,
            dispatch_id: None,
            after: None,
            ..self.options.clone()
        }
    }

    /// The first run: the launches, and what the application does while the GPU is idle.
    pub(super) fn timing(&self) -> Options {
        let own = self.unfiltered().without_measuring();
        Options {
            thread_trace: Some(false),
            kernel_trace: Some(true),
            hip_runtime_trace: own.hip_runtime_trace.or(own.hip_trace).or(Some(true)),
            marker_trace: own.marker_trace.or(Some(true)),
            memory_copy_trace: own.memory_copy_trace.or(Some(true)),
            ..own
        }
    }

    /// The later runs, with the services that the user named. Calls and summaries are the first run's.
    pub(super) fn measuring(&self) -> Options {
        let mut options = Options { thread_trace: Some(false), ..self.unfiltered() };
        options.drop_tracing();
        (options.summary, options.summary_per_domain, options.summary_groups) = (false, false, Vec::new());
        options
    }

    /// The run of the thread trace, unless the user has turned that off.
    pub(super) fn thread_trace(&self) -> Option<Options> {
        let options = Options { thread_trace: Some(true), ..self.measuring().without_measuring() };
        (self.options.thread_trace != Some(false)).then_some(options)
    }
}
