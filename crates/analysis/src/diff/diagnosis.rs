//! How the report's conclusions changed: the bound, and the findings.

use crate::{BoundKind, DiagnosisChange, Rule, Side};

impl DiagnosisChange {
    /// A report has each rule at most once, so the rule identifies a finding, wherever its line has moved.
    pub(super) fn between(before: &Side, after: &Side) -> Self {
        let rules = |side: &Side| side.findings.iter().map(|finding| finding.rule).collect::<Vec<Rule>>();
        let (earlier, later) = (rules(before), rules(after));
        let (stayed, new) = later.iter().partition(|rule| earlier.contains(rule));
        let gone = earlier.into_iter().filter(|rule| !later.contains(rule)).collect();
        let kinds = [before.bound.kind, after.bound.kind];
        let bound_moved = (!kinds.contains(&BoundKind::Unknown)).then_some(kinds[0] != kinds[1]);
        Self { bound_moved, gone, stayed, new }
    }
}
