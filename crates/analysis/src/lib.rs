//! Loops, budgets, waits, bounds and diffs: waves in, findings out. `docs/metrics.md` defines each figure.

mod analyse;
mod batches;
mod choice;
mod class;
mod diagnosis;
mod diff;
mod histogram;
mod isa;
mod loops;
mod measure;
mod model;
mod onlooker;
mod overview;
mod pipe;
mod replay;
mod result;
mod rules;
mod run;
mod scope;
mod summary;
mod survey;
mod timeline;
pub mod window;

pub use analyse::{Analysis, analyse, analyse_with_onlooker};
pub use choice::{Candidates, Choice, TypicalLaunch, choose_launches, steady_launch};
pub use class::Class;
pub use diagnosis::{explain, explain_with};
pub use diff::{CaptureComparison, Comparison, Gate, compare};
pub use isa::matrix::cycles as matrix_cycles;
pub use model::Model;
pub use onlooker::Onlooker;
pub use replay::{Replay, WhatIf};
pub use result::*;
pub use rules::Thresholds;
pub use run::{RunSettings, needed_counters, summarise_run};
pub use scope::{Scope, Span};
pub use survey::hot_loop;
pub use timeline::{Entry, Iteration, MatrixIssue, MatrixPipe, Slice, Slices, Timeline, Wait};

#[cfg(test)]
mod tests {
    use std::path::Path;

    use schemars::generate::SchemaSettings;
    use serde_json::json;

    /// Set `UPDATE_SCHEMAS` to write the files instead.
    #[test]
    fn the_published_schemas_are_those_of_the_types() {
        let generator = || SchemaSettings::draft2020_12().for_serialize().into_generator();
        let mut report = generator().into_root_schema_for::<crate::Overview>();
        // Without a thread trace, only `run`, `bound` and `findings` are left.
        let of_traces = report.insert("required".into(), json!(["schema_version"]));
        report.insert(
            "anyOf".into(),
            json!([{ "required": of_traces }, { "required": ["run", "bound", "findings"] }]),
        );
        let diff = generator().into_root_schema_for::<crate::Diffs>();
        for (name, schema) in [("report.schema.json", report), ("diff.schema.json", diff)] {
            let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../schemas").join(name);
            let text = serde_json::to_string_pretty(&schema).unwrap() + "\n";
            if std::env::var_os("UPDATE_SCHEMAS").is_some() {
                std::fs::write(&path, &text).unwrap();
            }
            assert!(std::fs::read_to_string(&path).unwrap() == text, "{name} is stale: set UPDATE_SCHEMAS=1");
        }
    }
}
