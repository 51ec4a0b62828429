//! Where a replay's PC samples fall: on the instructions of each kernel's trace, by the time spent in them.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use att_capture::Options;
use att_capture::options::PC_SAMPLING_VARIABLE;
use att_decode::DecodeOptions;
use att_input::Input;
use att_model::{Category, WaveSource};
use att_replay_plan::{Plan, SampleSite};

/// Enough for the shares, and quick on any trace.
const WAVES_READ: usize = 16;

/// Finding the sites takes a decode, so it is done only where the variables speak of PC sampling.
pub fn may_be_needed() -> bool {
    std::env::var_os(PC_SAMPLING_VARIABLE).is_some()
        || Options::from_variables(std::env::vars_os()).is_ok_and(|options| options.sampling().is_some())
}

/// A kernel whose trace does not decode gets none.
pub fn add(plan: &mut Plan, path: &Path) {
    let Ok(input) = Input::open(path, &DecodeOptions::default()) else { return };
    let Ok(run) = input.run() else { return };
    for kernel in &mut plan.kernels {
        let Some((object, symbol)) = kernel.symbol else { continue };
        let object = &plan.code_objects[object];
        let name = Some(&*object.symbols[symbol].name);
        if let Some(trace) = run.traces.iter().find(|trace| trace.info().mangled_kernel() == name) {
            kernel.sample_sites = sites_in(&**trace, object.id);
        }
    }
}

fn sites_in(trace: &dyn WaveSource, code_object: Option<u64>) -> Vec<SampleSite> {
    let (mut cycles, mut waves) = (BTreeMap::<(u64, u8, Option<u8>), u64>::new(), 0);
    // What was read before a failure still serves.
    let _ = trace.stream(&mut |code, wave| {
        for instruction in &wave.instructions {
            let row = instruction.code.get().and_then(|index| code.rows.get(index));
            let Some(row) = row.filter(|row| Some(row.pc.code_object) == code_object) else { continue };
            let (address, kind) = (row.pc.address, instruction_type(instruction.category, &row.text));
            let (whole, stall) =
                (u64::try_from(instruction.duration).unwrap_or(0), u64::from(instruction.stall));
            let parts = match wait_reason(&row.text) {
                Some(reason) => [(Some(reason), whole), (None, 0)],
                None => [(Some(SampleSite::PIPE_STALL), stall), (None, whole.saturating_sub(stall))],
            };
            for (reason, weight) in parts.into_iter().filter(|&(_, weight)| weight > 0) {
                *cycles.entry((address, kind, reason)).or_default() += weight;
            }
        }
        waves += 1;
        if waves < WAVES_READ { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    let mut weight_so_far = 0;
    let site = |((address, instruction_type, stall_reason), weight)| {
        weight_so_far += weight;
        SampleSite { address, instruction_type, stall_reason, weight_so_far }
    };
    cycles.into_iter().map(site).collect()
}

/// For the instructions that are never sampled as issued.
fn wait_reason(text: &str) -> Option<u8> {
    let reasons = [
        ("s_wait", SampleSite::WAITCNT),
        ("s_barrier", SampleSite::BARRIER_WAIT),
        ("s_nop", SampleSite::INTERNAL_INSTRUCTION),
    ];
    reasons.into_iter().find(|(start, _)| text.starts_with(start)).map(|(_, reason)| reason)
}

/// By the SDK's numbers.
fn instruction_type(category: Category, text: &str) -> u8 {
    match category {
        Category::VALU if text.starts_with("v_mfma") || text.starts_with("v_wmma") => 2,
        Category::VALU => 1,
        Category::SALU | Category::SMEM => 3,
        Category::VMEM => 4,
        Category::LDS => 5,
        Category::FLAT => 7,
        Category::MESSAGE => 9,
        Category::NEXT => 11,
        Category::JUMP => 12,
        _ => 15,
    }
}
