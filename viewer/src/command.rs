//! The command that reports on a dispatch of the page, to which the page adds a range.

use std::path::Path;

use att_analysis::Scope;
use att_model::{DispatchInfo, shell_quoted};
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Command {
    /// All but `--wave` and `--cycles`, which a range narrows.
    base: String,
    waves: String,
    cycles: Option<(i64, i64)>,
}

impl Command {
    /// `others` are all the traces that `path` holds, as far as they are known.
    pub fn new(path: &Path, info: &DispatchInfo, others: &[&DispatchInfo], scope: &Scope) -> Self {
        let path = info
            .run_folder
            .as_ref()
            .map(|run| path.join(run))
            .filter(|run| run.exists())
            .unwrap_or(path.into());
        let mut words = vec!["att-launch".to_owned(), "report".to_owned(), path.display().to_string()];
        let mut flag = |name: &str, value: Option<String>| {
            words.extend(value.into_iter().flat_map(|value| [name.to_owned(), value]));
        };
        let twins = || others.iter().filter(|other| other.launch.dispatch_id == info.launch.dispatch_id);
        flag("--dispatch-id", Some(info.launch.dispatch_id.to_string()));
        flag(
            "--pid",
            info.pid.filter(|_| twins().any(|twin| twin.pid != info.pid)).map(|pid| pid.to_string()),
        );
        flag("--gpu", twins().any(|twin| twin.gpu != info.gpu).then(|| info.gpu.number().to_string()));
        flag("--loop", scope.chosen_loop.map(|number| number.to_string()));
        flag("--iterations", scope.iterations.as_ref().map(|it| format!("{}-{}", it.start(), it.end())));
        flag("--chip", scope.gfx_target.clone());
        words.extend(scope.whole_wave.then(|| "--whole-wave".to_owned()));
        Self {
            base: shell_quoted(&words),
            waves: scope.waves.iter().map(ToString::to_string).collect::<Vec<_>>().join(","),
            cycles: scope.cycles.map(|span| (span.start, span.end)),
        }
    }
}
