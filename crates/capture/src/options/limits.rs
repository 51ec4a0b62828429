//! The values that the SDK accepts, and then dies of or drops in silence.

use att_model::{Code, Error, GfxVersion, Gpu, Result, thousands};

use super::{DEFINITIONS, Layout, Options, format_size};

const PAGE: u64 = 4096;
/// The buffer sets a page aside for each of this many engines that is not traced.
const ENGINE_SLOTS: u64 = 64;
const MIN_BUFFER: u64 = 1 << 20;
const MIN_CAPACITY: u64 = 128 << 10;

/// The bytes that each of `engines` shader engines can write into a buffer of that size.
pub fn engine_capacity(buffer_size: u64, engines: u32) -> u64 {
    let engines = u64::from(engines.max(1));
    buffer_size.saturating_sub(ENGINE_SLOTS.saturating_sub(engines) * PAGE) / engines / PAGE * PAGE
}

/// The same where nothing is set aside for the other engines, as in SDK 1.3.2 on gfx9 and gfx12.
/// The tool cannot tell which of the two an SDK gives.
pub fn wider_engine_capacity(buffer_size: u64, engines: u32) -> u64 {
    buffer_size / u64::from(engines.max(1)) / PAGE * PAGE
}

/// The smallest buffer that gives each of `engines` shader engines that capacity.
pub fn buffer_for_capacity(capacity: u64, engines: u32) -> u64 {
    let engines = u64::from(engines.max(1));
    let shares = capacity.div_ceil(PAGE).saturating_mul(PAGE).saturating_mul(engines);
    shares.saturating_add(ENGINE_SLOTS.saturating_sub(engines) * PAGE)
}

/// An engine's capacity must stay below this. Without a chip, it is the highest limit of any.
pub fn capacity_limit(gfxip: Option<u8>) -> u64 {
    if gfxip == Some(11) { 512 << 20 } else { 16 << 30 }
}

/// How one GPU will be traced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EnginePlan {
    /// The chosen shader engines that the GPU has. Each gives one file a trace.
    pub engine_mask: u64,
    /// The bytes that each can write.
    pub capacity: u64,
}

impl Options {
    /// Refuses what can work on no GPU.
    pub fn validate(&self) -> Result<()> {
        // The fields are public, so they may hold what `set` would have refused.
        for definition in DEFINITIONS {
            definition.set(&mut Self::default(), definition.key, &definition.get(self))?;
        }
        if self.buffer_size < MIN_BUFFER {
            let message =
                format!("a buffer of {} bytes is below the limit of 1 MiB", thousands(self.buffer_size));
            return Err(Code::InvalidOption.error(message).hint("give a unit, as in --buffer-size 256M"));
        }
        self.check_upper_capacity(None, self.shader_engine_mask.count_ones(), Code::InvalidOption)?;
        // Without --att, rocprofv3 does not look at the options of a thread trace.
        if self.layout == Layout::Own || self.wants_thread_trace() {
            self.check_counters()?;
        }
        self.check_counting()?;
        self.check_modes()
    }

    fn check_counters(&self) -> Result<()> {
        let named = !self.counters.is_empty();
        // rocprofv3 drops what it cannot use, and so does the tool in its place.
        let is_strict = self.layout == Layout::Own;
        if is_strict && let Some(other) = self.counters.iter().find(|it| !it.name.starts_with("SQ_")) {
            let message =
                format!("`{}` is no SQ_* counter, and only those can be sampled into a trace", other.name);
            return Err(Code::InvalidOption.error(message).hint("collect it for each launch with --pmc"));
        }
        if self.activity > 0 && (named || self.counter_period > 0) {
            let message = "--activity chooses its own counters and period";
            return Err(conflict(message, "leave out either it, or --counters and --counter-period"));
        }
        if named && self.counter_period == 0 {
            return Err(conflict("--counters samples nothing without a period", "add --counter-period 8"));
        }
        if !named && self.counter_period > 0 {
            return Err(conflict("--counter-period has no counters to sample", "add --counters NAME..."));
        }
        if is_strict && self.counters_target_only && self.sampling_period() == 0 {
            let message = "--counters-target-only has no counters to sample";
            return Err(conflict(message, "add --activity 8, or --counters and --counter-period"));
        }
        Ok(())
    }

    fn check_modes(&self) -> Result<()> {
        if self.selected_regions && self.consecutive_kernels > 0 {
            let message =
                "--selected-regions and --consecutive-kernels each decide when a trace starts and ends";
            return Err(conflict(message, "choose one"));
        }
        if self.selected_regions && !self.collection_period.is_empty() {
            let message = "--selected-regions and --collection-period each decide when to record";
            return Err(conflict(message, "choose one"));
        }
        if self.on_trigger && self.takes_only_records() {
            let hint = "add --thread-trace, or choose when to record with --collection-period";
            return Err(conflict("--on-trigger waits to be asked for thread traces, which are off", hint));
        }
        if self.serialize_all && self.uses_device_service() {
            let message = "the SDK cannot serialise kernels for --consecutive-kernels or --selected-regions";
            return Err(conflict(message, "leave out --serialize-all"));
        }
        if self.rank_variable.is_some() != self.size_variable.is_some() {
            return Err(conflict("--rank-variable and --size-variable go together", "give both, or neither"));
        }
        Ok(())
    }

    /// These options less what rocprofv3 accepts although this GPU cannot do it, with a warning for each.
    /// In our own layout they stay as they are, and [`Self::check_against`] refuses them.
    pub fn fitted_to(&self, gpu: &Gpu) -> (Self, Vec<Error>) {
        let (mut fitted, mut messages) = (self.clone(), Vec::new());
        let Some(chip) = gpu.version().filter(|_| self.layout == Layout::Rocprofv3) else {
            return (fitted, Vec::new());
        };
        let is_gfx9 = chip.gfxip() == 9;
        if !is_gfx9 && self.sampling_period() > 0 {
            fitted.sample_only(|_| false);
            messages
                .push(format!("{chip} cannot sample counters into a trace, so it is traced without them"));
        }
        fitted.counters_target_only &= fitted.sampling_period() > 0;
        if !is_gfx9 && (4..0xF).contains(&self.simd_select) {
            // The hardware's field has two bits.
            fitted.simd_select %= 4;
            let (asked, traced) = (self.simd_select, fitted.simd_select);
            messages.push(format!("{chip} has no SIMD {asked}, so SIMD {traced} is traced"));
        }
        if is_gfx9 && self.simd_select == 0 && !self.occupancy_only {
            fitted.simd_select = 0xF;
            messages
                .push(format!("on {chip} a SIMD mask of 0 traces no instruction, so all SIMDs are traced"));
        }
        (fitted, messages.into_iter().map(|message| Code::OptionDropped.error(message)).collect())
    }

    /// Keeps only the sampled counters whose names `keep` takes.
    pub fn sample_only(&mut self, keep: impl Fn(&str) -> bool) {
        let mut counters = self.sampled_counters();
        counters.retain(|counter| keep(&counter.name));
        self.counter_period = if counters.is_empty() { 0 } else { self.sampling_period() };
        self.counters_target_only &= !counters.is_empty();
        (self.counters, self.activity) = (counters, 0);
    }

    /// Refuses what would kill the application on this GPU, or be dropped in silence.
    pub fn check_against(&self, gpu: &Gpu) -> Result<EnginePlan> {
        let chip = gpu.version().unwrap_or(GfxVersion(0));
        self.check_generation(chip)?;
        let count = gpu.shader_engines.unwrap_or(0);
        let present = (1u64 << count.min(32)) - 1;
        let engine_mask = self.shader_engine_mask & present;
        if engine_mask == 0 {
            let mask = self.shader_engine_mask;
            let message = format!("the mask {mask:#X} names none of the {count} shader engines of {chip}");
            return Err(limit(message, format!("use --shader-engine-mask 0x1, or any bits of {present:#X}")));
        }
        let engines = engine_mask.count_ones();
        let (size, capacity) = (format_size(self.buffer_size), engine_capacity(self.buffer_size, engines));
        if capacity < MIN_CAPACITY {
            let least = buffer_for_capacity(MIN_CAPACITY, engines).next_multiple_of(1 << 20);
            let message = format!(
                "a buffer of {size} leaves each of {engines} shader engines {} bytes, below the limit of 128 KiB",
                thousands(capacity)
            );
            return Err(limit(message, format!("use --buffer-size {} or more", format_size(least))));
        }
        self.check_upper_capacity(Some(chip.gfxip()), engines, Code::GpuLimit)?;
        if let Some(memory) = gpu.memory_bytes.filter(|&memory| self.buffer_size >= memory) {
            let message =
                format!("a buffer of {size} does not fit in the GPU's {} MiB of memory", memory >> 20);
            return Err(limit(message, "use a smaller --buffer-size, which leaves room for the application"));
        }
        Ok(EnginePlan { engine_mask, capacity })
    }

    fn check_generation(&self, chip: GfxVersion) -> Result<()> {
        let is_gfx9 = chip.gfxip() == 9;
        if !(9..=12).contains(&chip.gfxip()) {
            let message =
                format!("{chip} has no thread trace that the SDK supports; that takes gfx9 to gfx12");
            return Err(limit(message, "choose another GPU with --gpu-index"));
        }
        if !is_gfx9 && self.sampling_period() > 0 {
            let message = format!("{chip} cannot sample counters into a trace; only gfx9 can");
            return Err(limit(message, "leave out --activity and --counters"));
        }
        if !is_gfx9 && (4..0xF).contains(&self.simd_select) {
            let message =
                format!("{chip} traces one SIMD, chosen by index, and has no SIMD {}", self.simd_select);
            return Err(limit(message, "use --simd-select 0, 1, 2 or 3"));
        }
        if is_gfx9 && self.simd_select == 0 && !self.occupancy_only {
            let message = format!("on {chip} --simd-select is a mask, so 0 would trace no instruction");
            return Err(limit(message, "use --simd-select 0xF for all SIMDs, or 0x1 for SIMD 0"));
        }
        Ok(())
    }

    fn check_upper_capacity(&self, gfxip: Option<u8>, engines: u32, code: Code) -> Result<()> {
        let most = capacity_limit(gfxip);
        let capacity = if matches!(gfxip, Some(9 | 12)) { wider_engine_capacity } else { engine_capacity };
        if capacity(self.buffer_size, engines) < most {
            return Ok(());
        }
        let message = format!(
            "a buffer of {} gives a shader engine {}iB or more, which is past the hardware's limit",
            format_size(self.buffer_size),
            format_size(most).replace('M', " M").replace('G', " G"),
        );
        let hint =
            format!("use --buffer-size {} or less", format_size(most * u64::from(engines) - (1 << 20)));
        Err(code.error(message).hint(hint))
    }
}

fn limit(message: String, hint: impl Into<String>) -> Error {
    Code::GpuLimit.error(message).hint(hint)
}

fn conflict(message: impl Into<String>, hint: impl Into<String>) -> Error {
    Code::ConflictingOptions.error(message).hint(hint)
}
