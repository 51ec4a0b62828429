//! `probe`'s report, for people.

use att_model::printable;
use att_rocm::{Access, DeviceNode, Driver, Support};

use super::libraries::Survey;
use super::report::{GpuReport, Report, Works};

impl Report {
    /// For people.
    pub fn text(&self) -> String {
        let mut lines = inventory(self, true);
        lines.push(String::new());
        lines.extend(what_works(self));
        lines.iter().map(|line| format!("{}\n", printable(line))).collect()
    }
}

/// The libraries, the driver and the GPUs.
pub fn inventory(report: &Report, with_places: bool) -> Vec<String> {
    let mut lines = vec![format!("att-launch {}", report.capability.version)];
    for (title, survey, absent) in [
        ("SDK", &report.sdks, "none found"),
        ("Decoder", &report.decoders, "AMD's library was not found, so the built-in decoder runs"),
        ("Disassembler", &report.disassemblers, "none found"),
    ] {
        lines.extend(section(title, libraries(survey, absent, with_places)));
    }
    lines.extend(section("Driver", vec![driver(&report.driver)]));
    for each in &report.gpus {
        let number = each.gpu.runtime_index.map_or("-".into(), |index| index.to_string());
        lines.extend(section(&format!("GPU {number}"), gpu(each)));
    }
    if report.gpus.is_empty() {
        lines.extend(section("GPU", vec![if report.driver.wsl { "unknown" } else { "none" }.to_owned()]));
    }
    lines
}

fn section(title: &str, lines: Vec<String>) -> impl Iterator<Item = String> + use<> {
    let titles = [title.to_owned()].into_iter().chain(std::iter::repeat(String::new()));
    titles.zip(lines).map(|(title, line)| format!("{title:<14}{line}"))
}

fn libraries(survey: &Survey, absent: &str, with_places: bool) -> Vec<String> {
    let found = survey
        .found
        .iter()
        .map(|it| format!("{} {}  {}", it.facts.name, it.facts.version, it.path.display()));
    let mut lines: Vec<_> = found.chain(survey.found.is_empty().then(|| absent.to_owned())).collect();
    let broken = survey.tried.iter().filter(|attempt| attempt.broken);
    lines.extend(broken.map(|attempt| format!("unusable: {}: {}", attempt.path.display(), attempt.outcome)));
    let empty = survey.tried.iter().filter(|attempt| !attempt.broken && !attempt.is_usable());
    let places: Vec<_> = empty.map(|attempt| attempt.path.display().to_string()).collect();
    if with_places && !places.is_empty() {
        lines.extend(wrap(["not in:".to_owned()].into_iter().chain(places)));
    }
    lines
}

fn wrap(words: impl Iterator<Item = String>) -> Vec<String> {
    const WIDTH: usize = 86;
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => line.extend([" ", &word]),
            _ => lines.push(format!("  {word}")),
        }
    }
    lines
}

fn device(node: &DeviceNode) -> String {
    let unknown = |fact: &Option<String>| fact.clone().unwrap_or("unknown".into());
    match node.access {
        Access::Granted => format!("{} can be opened", node.path),
        Access::Missing => format!("{} is missing", node.path),
        Access::Denied => {
            format!("{} is denied (mode {}, group {})", node.path, unknown(&node.mode), unknown(&node.group))
        }
    }
}

fn driver(driver: &Driver) -> String {
    if driver.wsl {
        return "WSL2: the GPUs are behind /dev/dxg, which does not list them".into();
    }
    if !driver.loaded {
        return "amdgpu is not loaded".into();
    }
    let module = driver.amdgpu_version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
    let kfd = driver.kfd_version.map_or("unknown".into(), |[major, minor]| format!("{major}.{minor}"));
    format!("amdgpu{module}, KFD interface {kfd}; {}", device(&driver.device))
}

fn gpu(report: &GpuReport) -> Vec<String> {
    let gpu = &report.gpu;
    let facts = [
        Some(gpu.spec.gfx_target.clone().unwrap_or("unknown chip".into())),
        gpu.spec.name.clone(),
        gpu.spec.shader_engines.map(|count| format!("{count} shader engines")),
        gpu.spec.compute_units.map(|count| format!("{count} CUs")),
        gpu.spec.memory_bytes.map(|bytes| format!("{:.0} GiB", bytes as f64 / f64::from(1 << 30))),
        gpu.pci.clone(),
    ];
    let mut lines = vec![
        facts.into_iter().flatten().collect::<Vec<_>>().join(", "),
        format!("{}: {}", if gpu.is_idle() { "idle" } else { "IN USE" }, gpu.usage()),
        support(gpu.supports),
        device(&gpu.device),
    ];
    lines.push(match gpu.gating_power_level() {
        Some(level) => format!("power level {level}; if traces come out empty, try profile_standard"),
        None => format!("power level {}", gpu.power_level.as_deref().unwrap_or("unknown")),
    });
    match (gpu.runtime_index, report.visible_index) {
        (Some(_), None) => lines.push("hidden by the list of visible devices".into()),
        (Some(own), Some(visible)) if own as usize != visible => {
            lines.push(format!("--gpu {visible} under the list of visible devices"));
        }
        _ => {}
    }
    lines
}

fn support(supports: Support) -> String {
    if !supports.thread_trace {
        return "no thread trace on this chip".into();
    }
    format!(
        "thread trace of {}, {} counters; {}",
        if supports.simd_mask { "any SIMDs of a CU" } else { "one SIMD of a WGP" },
        if supports.counters { "with" } else { "without" },
        if supports.builtin_decoder { "either decoder" } else { "the built-in decoder is not made for it" },
    )
}

fn what_works(report: &Report) -> Vec<String> {
    let Works { capture, decode } = report.works;
    let first = match (capture, report.gpus.is_empty()) {
        (None, _) => {
            "Under WSL2, thread trace needs ROCm 10.2 and an RDNA 3 GPU. To check: att-launch probe --self-test"
        }
        (Some(true), _) => {
            "Ready to trace: att-launch --gpu idle -- APP. To check it all: att-launch probe --self-test"
        }
        (Some(false), true) if !report.driver.wsl => {
            "There is no AMD GPU here, so nothing can be traced live."
        }
        (Some(false), _) => "Nothing can be traced live here until the above is mended.",
    };
    let install = format!("To install a disassembler: {}", att_rocm::install_command(None));
    let rest: &[&str] = match (capture != Some(false), decode) {
        (true, true) => &[],
        (false, true) => &[
            "These still work: demo, decode, replay, report, diff, view, export, validate, package, window.",
            "Try: att-launch demo",
        ],
        (_, false) => &[
            "Without a disassembler, these can still be read: the demo, bundles, and captures that kept their text.",
            &install,
        ],
    };
    [first].iter().chain(rest).map(|line| (*line).to_owned()).collect()
}
