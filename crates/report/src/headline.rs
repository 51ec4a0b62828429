//! The first lines of a report: what limits the kernel, what was traced, and the figures that matter most.

use att_analysis::{Finding, Limiter, Loop, Report, Subject};
use att_model::{printable, thousands};

use crate::page::{Format, Page};
use crate::words::{cell, counted, percent, percentages, shortened, whole};

/// The report's first lines, safe to print: the dispatch, its coverage and occupancy, the matrix pipe, the loop.
pub fn headline(report: &Report) -> Vec<String> {
    let lines = [title(&report.dispatch)]
        .into_iter()
        .chain(context(report))
        .chain(focus(report).into_iter().flatten());
    lines.map(|line| printable(&line).into_owned()).collect()
}

/// The bound and the first finding, as the lines that end a capture.
pub fn conclusion(report: &Report) -> String {
    let mut page = Page::new(Format::Text);
    page.sentence(&report.bound.summary);
    if let Some(finding) = report.findings.first() {
        let place = cell(place(finding), |place| format!(", at {place}"));
        page.sentence(&format!("First finding{place}: {}", finding.title));
    }
    page.finish()
}

/// A finding's source line, or else its address.
pub(crate) fn place(finding: &Finding) -> Option<String> {
    let site = finding.site.as_ref()?;
    Some(site.source.as_ref().map_or_else(|| site.pc.to_string(), ToString::to_string))
}

pub(crate) fn write(page: &mut Page, report: &Report) {
    page.title(&title(&report.dispatch));
    page.sentence(&report.bound.summary);
    report.bound.disagreement.iter().for_each(|text| page.sentence(text));
    context(report).iter().for_each(|line| page.sentence(line));
    for warning in &report.coverage.warnings {
        page.sentence(&format!(
            "Warning: {}{}.",
            warning.message,
            cell(warning.hint.as_ref(), |hint| format!("; {hint}"))
        ));
    }
    if let Some([heading, cycles]) = focus(report) {
        page.heading(&heading);
        page.sentence(&cycles);
    }
}

pub(crate) fn kernel_name(dispatch: &Subject, most: usize) -> String {
    shortened(dispatch.kernel.as_deref().unwrap_or("unknown kernel"), most)
}

pub(crate) fn title(dispatch: &Subject) -> String {
    let parts = [
        Some(kernel_name(dispatch, 100)),
        dispatch.gfx_target.clone().or(dispatch.gfxip.map(|gfxip| format!("gfx{gfxip} family"))),
        Some(format!("dispatch {}", dispatch.id)),
        dispatch.folder.as_ref().map(|folder| format!("in {}", shortened(folder, 60))),
        dispatch.rank.map(|rank| format!("rank {rank}")),
        dispatch.label.as_ref().map(|label| format!("\"{}\"", shortened(label, 60))),
        dispatch.origin.as_ref().map(|origin| format!("({origin})")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("   ")
}

fn context(report: &Report) -> Vec<String> {
    if report.coverage.totals_only {
        return Vec::new();
    }
    if report.coverage.waves == 0 {
        return vec!["Traced no wave with instructions.".into()];
    }
    let time = [matrix(report), wave_time(report)].into_iter().flatten().collect::<Vec<_>>().join("   ");
    let lines =
        [Some(coverage(report)), Some(occupancy(report)), selection(report), Some(time), hardware(report)];
    lines.into_iter().flatten().filter(|line| !line.is_empty()).collect()
}

fn coverage(report: &Report) -> String {
    let coverage = &report.coverage;
    let waves = counted(coverage.waves, "wave");
    let rdna = report.dispatch.gfxip.is_some_and(|gfxip| gfxip >= 10);
    let traced = match coverage.workgroups {
        Some(count) if rdna => format!("{waves} of {}", counted(count, "workgroup")),
        Some(count) => format!("{} ({waves})", counted(count, "workgroup")),
        None => waves,
    };
    let units = counted(coverage.compute_units, if rdna { "WGP" } else { "CU" });
    let part = if coverage.simds < 4 * coverage.compute_units {
        format!("{} of ", counted(coverage.simds, "SIMD"))
    } else {
        String::new()
    };
    let complete = if coverage.complete { "complete" } else { "INCOMPLETE" };
    let step = if coverage.in_step { "every instruction resolved" } else { "OUT OF STEP with the code" };
    let switches = Some(coverage.context_switches).filter(|&count| count > 0);
    let switches = cell(switches, |count| format!(" Context switches: {}.", thousands(count)));
    format!("Traced {traced} on {part}{units}; {complete}, {step}.{switches}")
}

fn selection(report: &Report) -> Option<String> {
    let part = report.selection.as_ref()?;
    let (waves, instructions) = (counted(part.waves, "wave"), counted(part.instructions, "instruction"));
    Some(format!("The bound and all below cover only {}: {instructions} in {waves}.", part.description))
}

fn occupancy(report: &Report) -> String {
    let occupancy = &report.occupancy;
    let peak = format!("{} per SIMD", counted(occupancy.observed_peak.into(), "wave"));
    let Some((limit, limiter)) = occupancy.limit.zip(occupancy.limiter) else {
        let only_chip = report.dispatch.gfx_target.is_none() && occupancy.vgprs.is_some();
        let missing = if only_chip { "chip (--chip)" } else { "kernel's registers and LDS" };
        return format!("{peak} at the peak; the limit is unknown without the {missing}.");
    };
    let lds = occupancy.lds_bytes.zip(occupancy.lds_capacity);
    let lds = cell(lds, |(bytes, capacity)| format!("{} of {}", thousands(bytes), thousands(capacity)));
    let (vgprs, allowed) = (cell(occupancy.vgprs, thousands), cell(occupancy.waves_by_vgprs, thousands));
    let cause = match limiter {
        Limiter::Lds => format!("LDS ({lds} bytes; {vgprs} VGPRs allow {allowed})"),
        Limiter::Vgprs => format!("VGPRs ({vgprs}; LDS takes {lds} bytes)"),
        Limiter::Sgprs => format!("SGPRs ({})", cell(occupancy.sgprs, thousands)),
        Limiter::WaveSlots => "the wave slots".into(),
    };
    match f64::from(occupancy.observed_peak) {
        observed if observed < limit.floor() => {
            format!("{peak}, perhaps for a small grid: the limit is {limit}, set by {cause}.")
        }
        observed if observed != limit => format!("{peak} at the peak; the limit is {limit}, set by {cause}."),
        _ => format!("{peak}, limited by {cause}."),
    }
}

fn matrix(report: &Report) -> Option<String> {
    Some(match report.matrix.as_ref()?.utilization {
        Some(share) => format!("Matrix pipe busy {} (modelled).", percent(share)),
        None => "Matrix pipe use unknown.".into(),
    })
}

fn hardware(report: &Report) -> Option<String> {
    let check = report.matrix.as_ref()?.hardware.as_ref()?;
    let (counted, modelled) = (thousands(check.counted_cycles), thousands(check.modelled_cycles));
    Some(format!(
        "The hardware counted {counted} matrix cycles (SQ_VALU_MFMA_BUSY_CYCLES); the model has {modelled}."
    ))
}

fn wave_time(report: &Report) -> Option<String> {
    let time = Some(&report.wave_time).filter(|time| time.loops > 0)?;
    let shares =
        percentages(&[time.prologue, time.loops, time.epilogue, time.other].map(|cycles| cycles as f64));
    let loops = if report.loops.len() == 1 { "loop" } else { "loops" };
    let other = if shares[3] > 0 { format!(", other {}%", shares[3]) } else { String::new() };
    Some(format!(
        "{}: prologue {}%, {loops} {}%, epilogue {}%{other}.",
        if report.selection.is_some() { "Chosen time" } else { "Wave time" },
        shares[0],
        shares[1],
        shares[2]
    ))
}

pub(crate) fn trips(found: &Loop) -> String {
    let range = cell(found.trips, |trips| match trips.min == trips.max {
        true => thousands(trips.min),
        false => format!("{} to {}", thousands(trips.min), thousands(trips.max)),
    });
    if found.trips_at_least { format!("at least {range}") } else { range }
}

fn focus(report: &Report) -> Option<[String; 2]> {
    let focus = report.focus.as_ref()?;
    let place = match report.focus_loop() {
        Some(found) => {
            let pc = found.header_pc;
            let at = found.source.as_ref().map_or(pc.to_string(), |source| format!("{source} ({pc})"));
            let in_all = if report.selection.is_some() { " in all" } else { "" };
            format!("Loop at {at}: {} trips{in_all},", trips(found))
        }
        None if report.selection.is_some() => "The chosen part of a wave:".into(),
        None if report.loops.is_empty() => "Whole wave (no loop):".into(),
        None => "Whole wave, with its loops:".into(),
    };
    let word = if report.dispatch.gfxip.is_some_and(|gfxip| gfxip >= 10) { "WMMA" } else { "MFMA" };
    let matrix = cell(Some(focus.matrix_instructions).filter(|&count| count >= 0.5), |count| {
        format!(", {} {word}", whole(count))
    });
    let [p5, p50, p95, count] =
        [focus.cycles.p5, focus.cycles.p50, focus.cycles.p95, focus.iterations].map(thousands);
    Some([
        format!("{place} {} instructions{matrix}", whole(focus.instructions)),
        format!(
            "{} cycles per {} (p5 {p5}, median {p50}, p95 {p95}; {count} measured)",
            whole(focus.cycles.mean),
            focus.unit()
        ),
    ])
}
