//! Reads a dispatch, as a rule once, and gives its report.
//!
//! Waves cannot be measured before the loops are known, and the loops come from all waves. So the first
//! waves are held back, the loops of those are taken on trust, and the rest stream through. Only if the
//! whole trace then says otherwise is it read again.

use std::sync::Arc;

use att_model::{Code, Instruction, PackedList, Result, Trace, Wave, WaveSource};

use crate::batches::Batches;
use crate::measure::{Measure, Tally};
use crate::pipe::Capabilities;
use crate::rules::Observations;
use crate::summary::{self, Facts, FocusRow};
use crate::survey::{SAMPLED_INSTRUCTIONS, Survey, Waves};
use crate::{Bound, Finding, Model, Onlooker, Replay, Report, Scope, Thresholds, rules};

/// What was learned about one dispatch.
#[derive(Debug, Clone)]
pub struct Analysis {
    /// The result, with every list whole.
    pub report: Report,
    /// For drawing the waves.
    pub model: Model,
    /// Everything in the dispatch but its waves.
    pub trace: Trace,
    pub(crate) focus_rows: Vec<FocusRow>,
    pub(crate) batches: Batches,
    observations: Arc<Observations>,
}

impl Analysis {
    /// The replay behind the order of the findings, where its model applies.
    pub fn replay(&self) -> Option<&Replay> {
        self.observations.replay.as_ref()
    }

    /// The bound and the findings that other thresholds would give. The report has those of the default.
    pub fn judge(&self, thresholds: &Thresholds) -> (Bound, Vec<Finding>) {
        rules::judge(&self.report, &self.focus_rows, &self.model, &self.observations, thresholds)
    }
}

enum Stage {
    Holding(Vec<(Wave, PackedList<Instruction>)>),
    Measuring(Box<Measure>),
    /// The first waves did not run the chosen loop.
    Waiting,
}

/// Analyses the part of a dispatch that `scope` chooses.
pub fn analyse(source: &dyn WaveSource, scope: &Scope) -> Result<Analysis> {
    analyse_with_onlooker(source, scope, None)
}

/// The same, with a reader that looks on. The last pass that it is shown is the one behind the report.
pub fn analyse_with_onlooker(
    source: &dyn WaveSource,
    scope: &Scope,
    mut onlooker: Option<&mut dyn Onlooker>,
) -> Result<Analysis> {
    let waves = if onlooker.is_some() { Waves::Whole } else { Waves::MayBePacked };
    let mut survey = Survey::new(source, scope);
    let mut stage = Stage::Holding(Vec::new());
    let trace = survey.read(source, waves, &mut |survey, code, wave, earlier| {
        let lateness = with_margin(survey.lateness);
        if let Stage::Holding(held) = &mut stage {
            if survey.instructions < SAMPLED_INSTRUCTIONS {
                return held.extend((!wave.instructions.is_empty()).then(|| (wave.clone(), earlier)));
            }
            stage = survey.model().map_or(Stage::Waiting, |model| {
                let mut measure = Measure::new(capabilities(source, survey, &model, None), model);
                held.drain(..)
                    .for_each(|mut held| measure.add(code, (&mut held.0, &held.1), lateness, &mut onlooker));
                Stage::Measuring(Box::new(measure))
            });
        }
        if let Stage::Measuring(measure) = &mut stage {
            measure.add(code, (wave, &earlier), lateness, &mut onlooker);
        }
    })?;

    if trace.totals.is_some() && scope.is_partial() {
        let error =
            Code::NothingSelected.error("only each instruction's totals are here, so no part can be chosen");
        return Err(error.hint("leave out --wave, --iterations and --cycles, or give the raw trace"));
    }
    let mut model = survey.model()?;
    let capabilities = capabilities(source, &survey, &model, Some(&trace));
    let (held, measured) = match stage {
        Stage::Holding(waves) => (Some(waves), None),
        Stage::Measuring(measure) => {
            let measured = measure.holds_for(capabilities, &model).then(|| measure.finish());
            (None, measured.filter(|measured| !measured.overtaken).map(|measured| measured.tally))
        }
        Stage::Waiting => (None, None),
    };
    let mut measure_all = |model: &Model| -> Result<Tally> {
        let mut measure = Measure::new(capabilities, model.clone());
        onlooker.iter_mut().for_each(|onlooker| onlooker.start_over());
        let mut add = |code: &_, wave: &mut _, earlier: &_| {
            measure.add(code, (wave, earlier), survey.lateness, &mut onlooker)
        };
        match &held {
            Some(held) => {
                held.iter().for_each(|(wave, earlier)| add(&trace.code, &mut wave.clone(), earlier))
            }
            None => drop(waves.read(source, &mut |code, wave, earlier| add(code, wave, &earlier))?),
        }
        Ok(measure.finish().tally)
    };
    let mut tally = measured.map_or_else(|| measure_all(&model), Ok)?;
    check_selection(scope, &tally)?;
    // A loop that no wave went round in full has no budget, so whole waves become the focus.
    if model.focus.is_some() && tally.focus().lengths.count == 0 {
        model.focus = None;
        tally = measure_all(&model)?;
    }
    tally.grow(model.program.len());
    let facts = Facts::new(&model, &trace, &tally);
    let focus_rows = facts.focus_rows();
    let mut report = summary::report(source, &facts, &focus_rows);
    if let Some(totals) = &trace.totals {
        facts.add_totals(&mut report, totals, source);
    }
    let observations = Arc::new(Observations::new(&facts, &report, &focus_rows));
    let batches = tally.workgroups.batches;
    let mut analysis = Analysis { report, model, trace, focus_rows, batches, observations };
    (analysis.report.bound, analysis.report.findings) = analysis.judge(&Thresholds::default());
    Ok(analysis)
}

/// How late a wave that is still to come is taken to be, at most. A wrong guess costs a second pass, and a cautious
/// one the memory of the waves that are held meanwhile. So very long waves get less of a margin.
fn with_margin(lateness: u64) -> u64 {
    const LONG_CYCLES: u64 = 1 << 20;
    lateness.saturating_add(lateness.min(LONG_CYCLES).max(lateness / 2))
}

/// `trace` is there once the stream has ended.
fn capabilities(
    source: &dyn WaveSource,
    survey: &Survey,
    model: &Model,
    trace: Option<&Trace>,
) -> Capabilities {
    // A few long waves are no sign that the other SIMDs were not traced, which is rare.
    const FEW_WAVES: usize = 16;
    let seen = if trace.is_none() && survey.waves < FEW_WAVES { 0xF } else { survey.simds.into() };
    let simds = source.info().settings.map_or(seen, |settings| settings.simd_select);
    let no_wave_missed = simds & 0xF == 0xF || trace.is_some_and(|trace| survey.saw_every_wave(trace));
    Capabilities {
        matrix: model.program.has_matrix(),
        whole_workgroups: model.program.gfxip == 9 && no_wave_missed,
    }
}

fn check_selection(scope: &Scope, tally: &Tally) -> Result<()> {
    let Some((first, life)) = tally.waves.first else { return Ok(()) };
    let (message, hint) = if tally.lives.count == 0 && scope.is_partial() {
        let example = format!("one wave is {first}, from cycle {} to {}", life.start, life.end);
        ("no wave ran in the chosen waves, cycles and iterations", example)
    } else if tally.focus().lengths.count == 0 && (scope.chosen_loop.is_some() || scope.iterations.is_some())
    {
        (
            "the selection holds no full iteration of the loop",
            "widen it: a loop's last pass is not a full one".into(),
        )
    } else {
        return Ok(());
    };
    Err(Code::NothingSelected.error(message).hint(hint))
}
