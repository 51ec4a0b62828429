//! The report of a source that has each instruction's totals, and no waves.

use att_model::{Code, RowTotal, WaveSource};

use super::facts::Facts;
use crate::{Class, Cost, InstructionCost, Report};

impl Facts<'_> {
    /// Fills in what the totals tell. They name no cause, so every class is unknown.
    pub fn add_totals(&self, report: &mut Report, totals: &[RowTotal], source: &dyn WaveSource) {
        // No trace comes near this, and sums of it cannot overflow.
        const LARGEST: u64 = 1 << 40;
        let executed = totals.iter().enumerate().filter(|(_, total)| total.hits > 0);
        let describe = |(row, total): (usize, &RowTotal)| InstructionCost {
            site: self.site(row),
            loop_id: None,
            hits: total.hits.min(LARGEST),
            class: Class::Unknown,
            cost: Cost { cycles: total.cycles.min(LARGEST), ..Cost::default() },
        };
        let mut listing: Vec<_> = executed.map(describe).collect();
        if listing.is_empty() {
            return;
        }
        listing.sort_by_key(|row| (row.site.code_object, row.site.pc));
        let warning = Code::TotalsOnly
            .error("only each instruction's totals are here, so there are no loops, waits or findings")
            .hint("for those, give the raw trace or a bundle with its waves");
        let coverage = &mut report.coverage;
        coverage.totals_only = true;
        // Nothing says whether the trace behind them was whole.
        coverage.complete = false;
        coverage.instructions = listing.iter().map(|row| row.hits).sum();
        coverage.warnings = vec![warning.into()];
        report.hotspots = self.hotspots(&listing, source);
        report.listing = Some(listing);
    }
}
