//! Which launches are traced.
//!
//! A launch is *counted* unless the [`Gate`] is shut. It is *chosen* if the [`KernelFilter`] matches
//! its kernel and the [`LaunchFilter`] its numbers, and traced while the [`Budget`] lasts. Whatever
//! is asked for each launch takes no lock.

mod gate;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use att_model::{Code, Launch, Result, printable};

pub use gate::{Gate, RangeStack};

use crate::name_regex::NameRegex;
use crate::options::{Layout, NameForm, Options, OwnLaunches, Ranges};
use att_model::names;

/// The symbol that stands for a kernel which the SDK does not know, as in rocprofv3.
pub const UNKNOWN_KERNEL: &str = "0";

/// Chooses kernels by name.
#[derive(Debug, Clone)]
pub struct KernelFilter {
    include: Option<NameRegex>,
    exclude: Option<NameRegex>,
    form: NameForm,
    listed: Vec<OwnLaunches>,
    skips_runtime_kernels: bool,
}

impl KernelFilter {
    /// The filter of these options.
    pub fn new(options: &Options) -> Result<Self> {
        let compile = |pattern| compile(pattern, options.layout);
        Ok(Self {
            include: options.kernel_regex.as_deref().map(compile).transpose()?,
            exclude: options.exclude_regex.as_deref().map(compile).transpose()?,
            form: options.name_form(),
            listed: options.launch_of.clone(),
            // Whoever names a dispatch id means that launch, whatever its kernel.
            skips_runtime_kernels: options.kernel_regex.is_none()
                && !names_launches(options)
                && is_for_thread_trace(options),
        })
    }

    /// Whether it lets through the kernel with this symbol, which ends in `.kd`.
    pub fn matches(&self, symbol: &str) -> bool {
        if self.skips_runtime_kernels && names::is_of_runtime(symbol) {
            return false;
        }
        if !self.listed.is_empty() && !self.listed.iter().any(|own| own.names(symbol)) {
            return false;
        }
        if self.include.is_none() && self.exclude.is_none() {
            return true;
        }
        let spellings = spellings(symbol, self.form);
        let is_match = |regex: &NameRegex| spellings.iter().any(|name| regex.is_match(name));
        self.include.as_ref().is_none_or(is_match) && !self.exclude.as_ref().is_some_and(is_match)
    }
}

/// The texts that a regex sees of a kernel's symbol.
fn spellings(symbol: &str, form: NameForm) -> Vec<String> {
    let demangled = || std::iter::once(names::demangle(symbol)).chain(names::other_spellings(symbol));
    match form {
        NameForm::Mangled => vec![symbol.to_owned()],
        NameForm::Demangled => demangled().collect(),
        NameForm::Truncated => demangled().map(|name| names::truncate(&name).to_owned()).collect(),
    }
}

/// Whether single launches are named, in place of the same numbers for all kernels.
fn names_launches(options: &Options) -> bool {
    options.dispatch_id.is_some() || !options.launch_of.is_empty()
}

/// A thread trace is dear, so by default the filters choose little for it, and for other services all.
fn is_for_thread_trace(options: &Options) -> bool {
    options.wants_thread_trace() || !options.wants_other_service()
}

fn compile(pattern: &str, layout: Layout) -> Result<NameRegex> {
    let regex = NameRegex::new(pattern).map_err(|cause| {
        let message = format!("`{}` is no regular expression: {cause}", printable(pattern));
        Code::InvalidOption.error(message)
    })?;
    Ok(if layout == Layout::Rocprofv3 { regex.as_in_rocprofv3() } else { regex })
}

/// Chooses among the counted launches of the matching kernels.
#[derive(Debug, Clone)]
pub struct LaunchFilter {
    numbers: Option<Ranges>,
    dispatch_ids: Option<Ranges>,
    listed: Vec<OwnLaunches>,
}

impl LaunchFilter {
    /// The filter of these options.
    pub fn new(options: &Options) -> Self {
        // A region is traced whenever it comes, so there any launch opens the trace.
        let first_only =
            !names_launches(options) && !options.selected_regions && is_for_thread_trace(options);
        Self {
            numbers: options.dispatch.clone().or_else(|| first_only.then(|| Ranges::only(1))),
            dispatch_ids: options.dispatch_id.clone(),
            listed: options.launch_of.clone(),
        }
    }

    /// Whether it chooses a launch of the kernel with that symbol and [mark](crate::options::code_mark).
    pub fn selects(&self, symbol: &str, code: u64, launch: &Launch) -> bool {
        let Some(number) = launch.number else { return false };
        self.numbers.as_ref().is_none_or(|numbers| numbers.contains(number))
            && self.dispatch_ids.as_ref().is_none_or(|ids| ids.contains(launch.dispatch_id))
            && (self.listed.is_empty() || self.listed.iter().any(|own| own.holds(symbol, code, launch)))
    }
}

/// The traces that `--max-traces` leaves.
#[derive(Debug)]
pub struct Budget {
    limit: u64,
    asked: AtomicU64,
}

/// The answer of a [`Budget`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    /// Trace.
    Granted,
    /// Do not trace, and tell the user why.
    FirstRefusal,
    /// Do not trace.
    Refused,
}

impl Budget {
    /// A budget of `limit` traces; 0 is no limit.
    pub fn new(limit: u64) -> Self {
        Self { limit: if limit == 0 { u64::MAX } else { limit }, asked: AtomicU64::new(0) }
    }

    /// Asks for one trace.
    pub fn claim(&self) -> Claim {
        match self.asked.fetch_add(1, Relaxed).cmp(&self.limit) {
            std::cmp::Ordering::Less => Claim::Granted,
            std::cmp::Ordering::Equal => Claim::FirstRefusal,
            std::cmp::Ordering::Greater => Claim::Refused,
        }
    }

    /// Whether it has refused a claim.
    pub fn has_refused(&self) -> bool {
        self.asked.load(Relaxed) > self.limit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GEMM: &str = "_Z4gemmIfEvPT_i.kd";
    const FILL: &str = "__amd_rocclr_fillBufferAligned.kd";

    pub(super) fn options(settings: &[(&str, &str)]) -> Options {
        let mut options = Options::default();
        settings.iter().for_each(|(key, value)| options.set(key, value).unwrap());
        options
    }

    fn matches(settings: &[(&str, &str)], symbol: &str) -> bool {
        KernelFilter::new(&options(settings)).unwrap().matches(symbol)
    }

    #[test]
    fn the_runtimes_kernels_are_skipped_unless_asked_for() {
        assert!(matches(&[], GEMM) && matches(&[], UNKNOWN_KERNEL));
        assert!(!matches(&[], FILL) && !matches(&[("exclude_regex", "gemm")], FILL));
        assert!(matches(&[("kernel_regex", "fill")], FILL) && matches(&[("dispatch_id", "3")], FILL));
        let listed = [("launch_of", "__amd_rocclr_fillBufferAligned@2")];
        assert!(matches(&listed, FILL) && !matches(&listed, GEMM));
    }

    #[test]
    fn a_regex_sees_the_chosen_form() {
        let (mangled, truncated) = (("mangled_kernels", "1"), ("truncate_kernels", "1"));
        assert!(matches(&[("kernel_regex", r"^void gemm<float>\(float\*, int\)$")], GEMM));
        assert!(!matches(&[("kernel_regex", "^gemm$")], GEMM) && !matches(&[("kernel_regex", "GEMM")], GEMM));
        assert!(matches(&[("kernel_regex", "^gemm$"), truncated, mangled], GEMM));
        assert!(matches(&[("kernel_regex", r"^_Z4gemm.*\.kd$"), mangled], GEMM));
        assert!(!matches(&[("kernel_regex", "float"), mangled], GEMM));
    }

    #[test]
    fn a_name_that_rocprofv3_cannot_demangle_matches_as_its_symbol_too() {
        for (symbol, regex) in
            [("_Z4gemmIDF16_EvPT_.kd", "gemmIDF16_EvPT_$"), ("_Z4gemmPDF16b.kd", "^_Z4gemm")]
        {
            assert!(
                matches(&[("kernel_regex", regex)], symbol) && !matches(&[("exclude_regex", regex)], symbol)
            );
            assert!(matches(&[("kernel_regex", regex), ("truncate_kernels", "1")], symbol));
            assert!(matches(&[("kernel_regex", "^gemm$"), ("truncate_kernels", "1")], symbol));
        }
        assert!(!matches(&[("kernel_regex", "gemmIf")], GEMM));
    }

    #[test]
    fn our_own_limit_cuts_no_launch_that_was_named() {
        for (settings, limit) in [
            (&[][..], 32),
            (&[("dispatch", "5-")], 32),
            (&[("dispatch", "5-40")], 0),
            (&[("dispatch_id", "1-99")], 0),
            (&[("layout", "rocprofv3")], 0),
            (&[("dispatch", "5-40"), ("max_traces", "32")], 32),
        ] {
            assert_eq!(options(settings).trace_limit(), limit, "{settings:?}");
        }
    }

    #[test]
    fn exclusion_wins() {
        assert!(!matches(&[("kernel_regex", "gemm"), ("exclude_regex", "float")], GEMM));
        assert!(matches(&[("kernel_regex", "gemm"), ("exclude_regex", "double")], GEMM));
    }

    #[test]
    fn launches_are_chosen_by_number_and_id() {
        let launch = |number| {
            let shape = att_model::Shape { grid: Some([number as u32 % 2, 1, 1]), ..Default::default() };
            Launch { number: Some(number), dispatch_id: number + 100, shape, ..Launch::default() }
        };
        let chosen = |settings: &[(&str, &str)]| {
            let filter = LaunchFilter::new(&options(settings));
            (1..=6).filter(|&number| filter.selects("gemm.kd", 0xA, &launch(number))).collect::<Vec<_>>()
        };
        assert_eq!(chosen(&[]), [1]);
        assert_eq!(chosen(&[("dispatch", "2,4-5")]), [2, 4, 5]);
        assert_eq!(chosen(&[("dispatch_id", "103,106")]), [3, 6]);
        assert_eq!(chosen(&[("dispatch", "1-3"), ("dispatch_id", "103,106")]), [3]);
        assert_eq!(chosen(&[("selected_regions", "1")]), [1, 2, 3, 4, 5, 6]);
        assert_eq!(chosen(&[("launch_of", "copy@2;gemm@3,5")]), [3, 5]);
        assert_eq!(chosen(&[("launch_of", "gemm@2-5/grid=0x1x1")]), [2, 4]);
        assert_eq!(chosen(&[("launch_of", "gemm@2/code=a;gemm@3/code=b")]), [2]);
    }

    #[test]
    fn a_budget_refuses_once_aloud() {
        let budget = Budget::new(2);
        assert_eq!([budget.claim(), budget.claim()], [Claim::Granted; 2]);
        assert!(!budget.has_refused());
        assert_eq!([budget.claim(), budget.claim()], [Claim::FirstRefusal, Claim::Refused]);
        assert!(budget.has_refused());
        assert_eq!(Budget::new(0).claim(), Claim::Granted);
    }
}
