//! `list`: the counters, sampling methods and SPM of each GPU, and the runs that a set of counters takes.

use std::ffi::OsString;

use att_capture::Options;
use att_capture::offer::{CounterParts, GpuOffer};
use att_model::{Error, IoContext, Origin, Result};
use att_rocm::System;
use serde::Serialize;

use crate::probe::ask_sdk_version;
use crate::question::Surroundings;
use crate::stack::Stack;

/// What the SDK offers.
#[derive(Debug, Serialize)]
pub struct List {
    /// The version that it reports.
    pub sdk_version: String,
    /// Whether it is the replay runtime.
    pub origin: Origin,
    /// The GPUs that the options choose.
    pub gpus: Vec<GpuOffer>,
    /// The sets of counters that the options name.
    pub sets: Vec<Fit>,
    /// What will make values wrong.
    pub warnings: Vec<Error>,
}

/// How one set of counters fits the hardware.
#[derive(Debug, Serialize)]
pub struct Fit {
    /// The flag that named it.
    pub flag: &'static str,
    /// Its counters.
    pub counters: Vec<String>,
    /// Whether one run collects them all.
    pub fits_one_pass: bool,
    /// Those of each run.
    pub passes: CounterParts,
}

impl List {
    /// Asks the SDK that `application` would load, or with none this environment's. It is not run.
    pub fn take(options: &Options, application: &[OsString]) -> Result<Self> {
        let directory = std::env::current_dir().at("find", ".")?;
        let stack = Stack::of(application, &directory, &System::current(), ask_sdk_version);
        let surroundings =
            Surroundings { application, directory: &directory, stack: &stack, gpu_variables: Vec::new() };
        let offer = surroundings.ask(options, true)?;
        let fit = |(pass, passes): (Options, CounterParts)| {
            let (service, sets) = pass.counter_service().filter(|_| !passes.is_empty())?;
            Some(Fit {
                flag: service.flag(),
                counters: sets.concat(),
                fits_one_pass: passes.len() == 1,
                passes,
            })
        };
        Ok(Self {
            sdk_version: offer.sdk_version,
            origin: offer.origin,
            gpus: offer.gpus,
            sets: options.passes().into_iter().zip(offer.parts).filter_map(fit).collect(),
            warnings: offer.warnings,
        })
    }

    /// Keeps the counters whose name or description holds `text`, in any letter case.
    pub fn keep_matching(&mut self, text: &str) {
        let text = text.to_lowercase();
        for gpu in &mut self.gpus {
            gpu.counters.retain(|counter| {
                [Some(&counter.name), counter.description.as_ref()]
                    .iter()
                    .flatten()
                    .any(|it| it.to_lowercase().contains(&text))
            });
        }
    }
}
