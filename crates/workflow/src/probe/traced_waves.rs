//! Whether a thread trace of the self-test holds what it should.

use att_decode::DecodedDispatch;
use att_model::{EngineHealth, Origin, thousands};

use super::test_results::{Outcome, Verdict};

pub fn check(dispatch: &DecodedDispatch, occupancy_only: bool) -> Outcome {
    let sum = |count: fn(&EngineHealth) -> u64| dispatch.engines.iter().map(count).sum::<u64>();
    let started = sum(|engine| engine.waves_by_cu.iter().map(|(_, waves)| waves).sum());
    let (waves, instructions, without_pc) =
        (sum(|it| it.waves), sum(|it| it.instructions), sum(|it| it.without_pc));
    let mut detail = format!(
        "{} waves started, {} traced; {} instruction records, {} without a PC",
        thousands(started),
        thousands(waves),
        thousands(instructions),
        thousands(without_pc),
    );
    // An engine may well have seen no wave.
    let problems =
        dispatch.engines.iter().filter(|engine| !engine.waves_by_cu.is_empty()).flat_map(|it| &it.problems);
    let faults: String = problems.map(|problem| format!("\n{}", problem.message)).collect();
    detail += &faults;
    // Had the run decoded its own trace, this decode would have kept that bundle.
    if !dispatch.kept {
        return Err("the run left no bundle".into());
    }
    let complete = if occupancy_only { started > 0 } else { instructions > 0 && without_pc == 0 };
    if complete && faults.is_empty() { Ok((Verdict::Passed, detail)) } else { Err(detail) }
}

pub fn check_counters(dispatch: &DecodedDispatch, passed: (Verdict, String)) -> Outcome {
    let file =
        |engine: &EngineHealth| dispatch.folder.join(att_bundle::names::counters(engine.shader_engine));
    match dispatch.info.origin {
        _ if dispatch.engines.iter().any(|engine| file(engine).exists()) => Ok(passed),
        Origin::Hardware => Err("the trace holds no counter samples".into()),
        _ => Ok((Verdict::Skipped, "the recording holds no counter samples".into())),
    }
}
