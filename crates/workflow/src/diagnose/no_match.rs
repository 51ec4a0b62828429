//! The regexes let no kernel through: what was probably meant.

use att_capture::Options;
use att_capture::name_regex::NameRegex;
use att_capture::options::NameForm;
use att_model::Code;
use att_model::Kernel;
use regex::RegexBuilder;

use super::finding::{Finding, LISTED};
use crate::processes::{name_in, regex_for, shortened};

/// A name that is less like the regex than this is shown, but not tried.
const ALIKE: f64 = 0.8;

/// `launched` is not empty.
pub fn explain(options: &Options, launched: &[&Kernel]) -> Finding {
    let (form, pattern) = (options.name_form(), options.kernel_regex.as_deref().unwrap_or_default());
    let regex = NameRegex::new(pattern).ok();
    let is_match = |name: String| regex.as_ref().is_some_and(|regex| regex.is_match(&name));
    let matches_in = |form| launched.iter().any(|kernel| is_match(name_in(form, kernel)));
    let closest = closest(pattern, form, launched);
    let line = |(_, kernel): &(f64, &Kernel)| format!("\n{}", shortened(&name_in(form, kernel)));
    let names: String = closest.iter().take(LISTED).map(line).collect();

    if let Some(exclude) = options.exclude_regex.as_ref().filter(|_| matches_in(form)) {
        let message = format!("--exclude-regex `{exclude}` leaves none of the kernels that ran:{names}");
        return Finding::new(Code::NoKernelMatched, message, "narrow --exclude-regex, or leave it out");
    }
    if options.kernel_regex.is_none() {
        let message = format!("only the runtime's own kernels ran:{names}");
        return Finding::new(
            Code::NoKernelMatched,
            message,
            "to trace one of them, name it with --kernel-regex",
        );
    }
    let message = format!("the regex `{pattern}` matched no kernel that ran; the closest are:{names}");
    for (other, key) in [(NameForm::Truncated, "truncate_kernels"), (NameForm::Mangled, "mangled_kernels")] {
        if form == NameForm::Demangled && matches_in(other) {
            let advice = "it matches another form of the name: add {}";
            return Finding::with_fix(Code::NoKernelMatched, message, advice, vec![(key, "true".to_owned())]);
        }
    }
    let (likeness, best) = closest[0];
    let fix = vec![("kernel_regex", regex_for(options, best, launched))];
    let finding = Finding::with_fix(
        Code::NoKernelMatched,
        message,
        "use {}; att-launch kernels -- APP lists them all",
        fix,
    );
    if likeness < ALIKE && closest.len() > 1 { finding.error.into() } else { finding }
}

/// Each symbol once, with its likeness to `pattern`, the most alike first.
fn closest<'a>(pattern: &str, form: NameForm, kernels: &[&'a Kernel]) -> Vec<(f64, &'a Kernel)> {
    let mut kernels = kernels.to_vec();
    kernels.sort_by_key(|kernel| &kernel.symbol);
    kernels.dedup_by_key(|kernel| &kernel.symbol);
    let any_case = RegexBuilder::new(pattern).case_insensitive(true).build().ok();
    let is_match = |kernel| any_case.as_ref().is_some_and(|regex| regex.is_match(&name_in(form, kernel)));
    let score = |kernel| if is_match(kernel) { 1.0 } else { likeness(pattern, kernel) };
    let mut scored: Vec<_> = kernels.into_iter().map(|kernel| (score(kernel), kernel)).collect();
    scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    scored
}

/// How like the letters of `pattern` the kernel's bare name, or any stretch of it, is: 0 to 1.
fn likeness(pattern: &str, kernel: &Kernel) -> f64 {
    let letters = |text: &str| -> Vec<char> {
        text.to_lowercase().chars().filter(|character| character.is_alphanumeric()).take(200).collect()
    };
    let (wanted, name) = (letters(pattern), letters(&name_in(NameForm::Truncated, kernel)));
    let stretches = name.windows(wanted.len().max(1)).chain([&name[..]]);
    stretches.map(|stretch| strsim::generic_jaro(&wanted, &stretch.to_vec())).fold(0.0, f64::max)
}
