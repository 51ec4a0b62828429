//! The demo's profile, and every command on its root.

use serde_json::json;

use crate::capture::site::{Site, column, says};
use crate::support::Run;

#[test]
fn the_demo_tells_the_whole_story_and_every_command_reads_its_root() {
    let site = Site::new();
    let run = |words: &str| site.launcher(words).succeeds();
    let slow = run("demo --output slow --json").json();
    let kernels = json!(["synthetic_gemm", "synthetic_vector_add", "synthetic_scale"]);
    assert_eq!(column(&slow["dispatches"], "kernel"), kernels);
    assert_eq!(column(&slow["dispatches"], "launch"), json!([6, 11, 41]));
    assert_eq!(slow["warnings"], json!([]));
    assert!(site.path("slow").join(slow["ui_directory"].as_str().unwrap()).join("code.json").exists());
    assert_eq!(column(&slow["kernels"], "name"), kernels);
    let bounds = column(&column(&slow["kernels"], "diagnosis"), "bound");
    assert_eq!(column(&bounds, "disagreement"), json!([null, null, null]));

    // 4,864 x 4,096 x 1,024 multiplications and additions, at the trace's own use of the matrix pipe.
    let report = run("report slow --json").json();
    let counted = &report["run"]["kernels"][0]["metrics"];
    assert_eq!(counted["matrix_operations"]["F16"], 2.0 * 4864.0 * 4096.0 * 1024.0);
    let uses =
        [&counted["matrix_utilization"], &report["matrix"]["utilization"]].map(|it| it.as_f64().unwrap());
    assert!((uses[0] - uses[1]).abs() < 0.01, "{uses:?}");
    assert_eq!(report["findings"][0]["rule"], "load_used_at_once");

    says(&run("demo --tuned --output tuned").stdout, &["synthetic: modelled", "synthetic_vector_add.hip:"]);
    says(&run("diff slow tuned --fail-above 3").stdout, &["Faster"]);
    site.launcher("diff tuned slow --fail-above 3").exits(3);

    for words in [
        "validate slow",
        "export slow --output slow.pftrace",
        "decode slow --force",
        "package slow --output slow.tar.gz",
    ] {
        run(words);
    }
    assert_eq!(run("report slow.tar.gz --json").json()["run"]["kernels"], report["run"]["kernels"]);
    let listed = |flags| {
        column(
            &run(&format!("kernels --json -- $ATT_LAUNCH replay slow {flags}")).json()["kernels"],
            "launches",
        )
    };
    assert_eq!((listed(""), listed("--as-recorded")), (json!([8, 8, 8]), json!([10, 20, 80])));
}
