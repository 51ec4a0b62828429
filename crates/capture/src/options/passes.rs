//! The runs of the application that some options need.
//!
//! Counters, SPM and PC sampling each get a run, since the SDK checks a mix only within one context, and a
//! mix can hang the GPU. The thread trace joins the first run that it can. All other tracing is in each.

use att_model::{Code, Result};

use super::counting::CounterService;
use super::fields::Options;

impl Options {
    /// The options of each run. Only the SDK can say whether a run's counters fit the hardware.
    pub fn passes(&self) -> Vec<Self> {
        let mut passes = self.measuring_passes();
        if passes.is_empty() {
            return vec![self.clone()];
        }
        let shared = passes.iter().position(Self::can_take_thread_trace);
        for (position, pass) in passes.iter_mut().enumerate() {
            if self.wants_thread_trace() && shared != Some(position) {
                pass.drop_thread_trace();
            }
        }
        if self.wants_thread_trace() && shared.is_none() {
            passes.insert(0, self.without_measuring());
        }
        passes
    }

    /// One of [`Self::passes`] with a part of its counters. Only the first part keeps the thread trace.
    pub fn with_counters(&self, names: &[String], is_first_part: bool) -> Self {
        let mut part = self.clone();
        match self.counter_service() {
            Some((CounterService::Device, _)) => part.device_counters = names.to_vec(),
            Some((CounterService::Spm, _)) => part.spm = names.to_vec(),
            _ => part.pmc = vec![names.to_vec()],
        }
        if !is_first_part && self.wants_thread_trace() {
            part.drop_thread_trace();
        }
        part
    }

    /// Refuses what takes several runs, where no launcher can run the application again.
    pub fn check_one_pass(&self) -> Result<()> {
        let passes = self.passes();
        if passes.len() == 1 {
            return Ok(());
        }
        let subjects: Vec<_> = passes.iter().map(Self::subject).collect();
        Err(Code::ConflictingOptions
            .error(format!("these take a run each: {}", subjects.join("; ")))
            .hint("choose one, or let att-launch run the application; sets of counters can take turns in pmc_groups"))
    }

    /// What one of [`Self::passes`] is for, in a few words.
    pub fn subject(&self) -> String {
        match (self.counter_service(), self.sampling()) {
            (Some(_), _) if !self.pmc_groups.is_empty() => "--pmc-groups".to_owned(),
            (Some((service, sets)), _) => format!("{} {}", service.flag(), sets.concat().join(" ")),
            (None, Some(sampling)) => format!("{} PC sampling", sampling.method),
            (None, None) => "the thread trace".to_owned(),
        }
    }

    fn measuring_passes(&self) -> Vec<Self> {
        let plain = || self.without_measuring();
        let mut passes: Vec<_> =
            self.pmc.iter().map(|names| Self { pmc: vec![names.clone()], ..plain() }).collect();
        passes.push(Self { pmc_groups: self.pmc_groups.clone(), ..plain() });
        passes.push(Self { device_counters: self.device_counters.clone(), ..plain() });
        passes.push(Self { spm: self.spm.clone(), ..plain() });
        let Self { pc_sampling_method, pc_sampling_unit, pc_sampling_interval, .. } = *self;
        passes.push(Self { pc_sampling_method, pc_sampling_unit, pc_sampling_interval, ..plain() });
        passes.retain(Self::measures);
        passes
    }

    /// The same options, less the counters, SPM and PC sampling.
    pub fn without_measuring(&self) -> Self {
        Self {
            pmc: Vec::new(),
            pmc_groups: Vec::new(),
            device_counters: Vec::new(),
            spm: Vec::new(),
            pc_sampling_method: None,
            pc_sampling_unit: None,
            pc_sampling_interval: None,
            ..self.clone()
        }
    }

    /// A trace's own counters take the same hardware, and SPM beside a trace is untried.
    fn can_take_thread_trace(&self) -> bool {
        match self.counter_service() {
            Some((CounterService::Spm, _)) => false,
            Some(_) => self.sampling_period() == 0,
            None => true,
        }
    }

    fn drop_thread_trace(&mut self) {
        self.thread_trace = Some(false);
    }
}
