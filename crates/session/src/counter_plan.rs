//! From the names of counters to sets that fit the hardware of each chosen GPU.
//!
//! Only the SDK knows what fits: it refuses a set with status 38. A derived counter is never taken apart, so
//! the terms of a ratio stay in one run.

use std::collections::HashSet;

use att_capture::extra_counters::ExtraCounters;
use att_capture::offer::CounterParts;
use att_capture::options::{CounterService, Options, split_device};
use att_model::formula::Formula;
use att_model::{Code, CounterInfo, Error, Result};
use att_sys::sdk::*;

use crate::counter_catalogue::{self, Catalogue, closest};
use crate::counter_list::no_counter_list;
use crate::counter_setup::CounterSetup;
use crate::gpus::SdkGpu;
use crate::setup::{Setup, needed};
use crate::spm_support;

/// Gives the SDK the definitions of `--extra-counters`. It takes them only before its first word on counters.
pub(crate) fn load_extra_counters(setup: &Setup, options: &Options) -> Result<()> {
    let Some(path) = &options.extra_counters else { return Ok(()) };
    let extra = ExtraCounters::read(path)?;
    let load = needed(setup.sdk.load_counter_definition, "extra counters")?;
    // SAFETY: the SDK copies that many bytes.
    let status = unsafe {
        load(extra.yaml.as_ptr().cast(), extra.yaml.len(), ROCPROFILER_COUNTER_FLAG_APPEND_DEFINITION)
    };
    setup.check("the extra counters", status).map_err(|refusal| {
        refusal.hint("it takes them only before any tool has asked it for counters, so run no other tool")
    })?;
    for gpu in &setup.gpus {
        let counters =
            counter_catalogue::list(&setup.sdk, setup.sdk.iterate_agent_supported_counters, gpu.id());
        let chip = gpu.agent.spec.gfx_target.as_deref().unwrap_or_default();
        extra.check_for(chip, |name| counters.contains_key(name))?;
    }
    Ok(())
}

/// The chosen GPUs that offer one service.
pub(crate) struct Planner<'a> {
    setup: &'a Setup,
    service: CounterService,
    spm_interval: u64,
    gpus: Vec<Offering<'a>>,
    /// What is left out on some of them.
    pub warnings: Vec<Error>,
}

struct Offering<'a> {
    position: usize,
    gpu: &'a SdkGpu,
    all: Catalogue,
    /// Those that the service takes.
    usable: Catalogue,
}

impl<'a> Planner<'a> {
    /// Fails if none of the GPUs at those positions offers the service.
    pub fn new(
        setup: &'a Setup,
        chosen: &[usize],
        service: CounterService,
        options: &Options,
    ) -> Result<Self> {
        let offering = |position| Offering::new(setup, position, service, options);
        let (gpus, warnings) = setup.on_any_gpu(chosen, offering)?;
        Ok(Self { setup, service, spm_interval: options.spm_sample_interval, gpus, warnings })
    }

    /// The sets that `names` take, each of which fits every GPU. Each counter goes into the first with room.
    pub fn split(&mut self, names: &[String]) -> Result<CounterParts> {
        names.iter().try_for_each(|name| self.check_name(name))?;
        if self.fits(names)? {
            return Ok(vec![names.to_vec()]);
        }
        let mut parts = CounterParts::new();
        'names: for name in names {
            for part in &mut parts {
                part.push(name.clone());
                if self.fits(part)? {
                    continue 'names;
                }
                part.pop();
            }
            if !self.fits(std::slice::from_ref(name))? {
                let message = format!("{name} alone needs more counters than a hardware block has");
                return Err(Code::CountersDoNotFit
                    .error(message)
                    .hint("collect the terms of its formula instead"));
            }
            parts.push(vec![name.clone()]);
        }
        Ok(parts)
    }

    /// What each GPU is to collect, by its position. The sets must fit.
    pub fn configs(&self, sets: &[Vec<String>]) -> Result<Vec<(usize, CounterSetup)>> {
        let mut configured = Vec::new();
        for offering in &self.gpus {
            let mut own = CounterSetup::default();
            for counters in sets.iter().map(|names| offering.select(names)).filter(|own| !own.is_empty()) {
                let (status, config) = self.create_config(offering, &counters)?;
                self.setup.check("a set of counters", status)?;
                own.add(config, counters);
            }
            configured.push((offering.position, own));
        }
        Ok(configured)
    }

    /// Refuses a name that no GPU has, and warns of each GPU that lacks one.
    fn check_name(&mut self, name: &str) -> Result<()> {
        let (bare, _) = split_device(name);
        let meant = self.gpus.iter().filter(|offering| offering.is_meant_by(name));
        let (having, lacking): (Vec<_>, Vec<_>) =
            meant.partition(|offering| offering.usable.contains_key(bare));
        match (&having[..], &lacking[..]) {
            ([], []) => Err(Code::UnknownCounter
                .error(format!("`{name}` is for a GPU that is not in use, or lacks this service"))
                .hint("after device= give a GPU's number from att-launch list")),
            ([], [first, ..]) => Err(first.refusal(bare, self.service)),
            _ => {
                self.warnings.extend(lacking.iter().map(|offering| offering.refusal(bare, self.service)));
                Ok(())
            }
        }
    }

    fn fits(&self, names: &[String]) -> Result<bool> {
        let mut tried = HashSet::new();
        for offering in &self.gpus {
            let counters = offering.select(names);
            let own_names: Vec<_> = counters.iter().map(|counter| &counter.name).collect();
            // A machine's GPUs are usually alike, and the SDK is slow to answer.
            if counters.is_empty() || !tried.insert((&offering.gpu.agent.spec.gfx_target, own_names)) {
                continue;
            }
            let (status, config) = self.create_config(offering, &counters)?;
            if status == ROCPROFILER_STATUS_ERROR_EXCEEDS_HW_LIMIT {
                return Ok(false);
            }
            self.setup.check(&format!("the counters {}", names.join(" ")), status)?;
            self.destroy_config(config);
        }
        Ok(true)
    }

    fn create_config(
        &self,
        offering: &Offering,
        counters: &[&CounterInfo],
    ) -> Result<(Status, rocprofiler_counter_config_id_t)> {
        let mut ids: Vec<_> =
            counters.iter().map(|counter| rocprofiler_counter_id_t { handle: counter.id }).collect();
        let (sdk, gpu, mut config) = (&self.setup.sdk, offering.gpu.id(), Default::default());
        let status = if self.service == CounterService::Spm {
            let mut interval = rocprofiler_spm_parameters_t {
                size: size_of::<rocprofiler_spm_parameters_t>() as u64,
                type_: ROCPROFILER_SPM_PARAMETER_TYPE_SAMPLE_INTERVAL_SCLK_CYCLES,
                value: self.spm_interval,
            };
            let (create, mut parameters) =
                (needed(sdk.spm_create_counter_config, "SPM")?, [&raw mut interval]);
            // SAFETY: the SDK copies the ids and the parameter.
            unsafe { create(gpu, ids.as_mut_ptr(), ids.len(), parameters.as_mut_ptr(), 1, &mut config) }
        } else {
            let create = needed(sdk.create_counter_config, "counter collection")?;
            // SAFETY: the SDK copies the ids.
            unsafe { create(gpu, ids.as_mut_ptr(), ids.len(), &mut config) }
        };
        Ok((status, config))
    }

    fn destroy_config(&self, config: rocprofiler_counter_config_id_t) {
        // SPM numbers its configs apart from the others.
        let destroy = match self.service {
            CounterService::Spm => self.setup.sdk.spm_destroy_counter_config,
            _ => self.setup.sdk.destroy_counter_config,
        };
        // SAFETY: no service has been given the config.
        destroy.map(|destroy| unsafe { destroy(config) });
    }
}

impl<'a> Offering<'a> {
    fn new(setup: &'a Setup, position: usize, service: CounterService, options: &Options) -> Result<Self> {
        let gpu = &setup.gpus[position];
        let all = counters_of(setup, gpu)?;
        let mut usable = all.clone();
        match service {
            CounterService::Dispatch => {}
            // Its values are differences, which a ratio or a maximum does not have.
            CounterService::Device => usable.retain(|_, counter| counter.block.is_some()),
            CounterService::Spm => {
                let intervals;
                (usable, intervals) = spm_support::of(&setup.sdk, gpu)?;
                intervals.check("--spm-sample-interval", options.spm_sample_interval, "its SPM")?;
            }
        }
        Ok(Self { position, gpu, all, usable })
    }

    fn is_meant_by(&self, name: &str) -> bool {
        split_device(name).1.is_none_or(|number| number == self.gpu.agent.spec.number())
    }

    /// Its own among `names`.
    fn select(&self, names: &[String]) -> Vec<&CounterInfo> {
        let own = names.iter().filter(|name| self.is_meant_by(name));
        own.filter_map(|name| self.usable.get(split_device(name).0)).collect()
    }

    fn refusal(&self, name: &str, service: CounterService) -> Error {
        let (gpu, flag) = (self.gpu.describe(), service.flag());
        let nearest = format!(
            "the closest are {}; att-launch list shows all",
            closest(name, self.usable.keys()).join(", ")
        );
        let Some(counter) = self.all.get(name) else {
            return Code::UnknownCounter.error(format!("{gpu} has no counter `{name}`")).hint(nearest);
        };
        let Some(formula) = counter.expression.as_deref().and_then(|text| Formula::parse(text).ok()) else {
            return Code::UnknownCounter
                .error(format!("{flag} cannot collect {name} on {gpu}"))
                .hint(nearest);
        };
        let mut terms = formula.names();
        terms.retain(|term| self.usable.contains_key(*term));
        let hint =
            if terms.is_empty() { "use --pmc for it".to_owned() } else { format!("use {}", terms.join(" ")) };
        Code::UnknownCounter
            .error(format!("{name} is derived, and {flag} takes only basic counters"))
            .hint(hint)
    }
}

/// All the counters of a GPU, or why it has none.
pub(crate) fn counters_of(setup: &Setup, gpu: &SdkGpu) -> Result<Catalogue> {
    let counters = counter_catalogue::list(&setup.sdk, setup.sdk.iterate_agent_supported_counters, gpu.id());
    if counters.is_empty() && setup.lacks_counter_list {
        return Err(no_counter_list("this SDK came without its list of counters, as in PyTorch's wheels"));
    }
    if counters.is_empty() {
        let refusal = Code::ServiceUnavailable.error("the SDK's list has no counters for this chip");
        return Err(refusal.hint("use a newer ROCm; if the render node cannot be opened, join its group"));
    }
    Ok(counters)
}
