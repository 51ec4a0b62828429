//! Real captures and recordings as the application.

use att_testkit::shared_or_skip;
use serde_json::json;

use super::{passes, profile};
use crate::capture::site::{Site, column};
use crate::support::Run;

#[test]
fn a_real_trace_is_profiled_on_cdna_and_rdna() {
    let (shared, site) = (shared_or_skip!(), Site::new());
    for name in ["gfx950-gemm64", "gfx1100-gemm64"] {
        let (capture, copy) = (shared.capture(name), shared.capture(name).raw_copy());
        let replay = format!(
            "$ATT_LAUNCH replay {} {}",
            copy.path().display(),
            capture.load_address_flags().join(" ")
        );
        let (result, _) = profile(&site, "", &replay, 0);
        assert!(passes(&result).iter().all(|pass| pass.ends_with("done")), "{result:#}");
        assert!(result["kernels"][0]["diagnosis"]["trace"].is_number(), "{result:#}");
    }
}

#[test]
fn a_kernel_that_the_sdk_does_not_name_is_traced_all_the_same() {
    let copy = shared_or_skip!().capture("gfx950-gemm64").raw_copy();
    let (result, _) =
        profile(&Site::new(), "--passes 2", &format!("$ATT_LAUNCH replay {}", copy.path().display()), 0);
    assert_eq!(column(&result["chosen_launches"], "kernel"), json!(["unknown kernel"]));
    assert_eq!(column(&result["dispatches"], "launch"), json!([5]));
}

#[test]
fn a_real_recording_without_waves_keeps_its_times_and_its_counters() {
    let (shared, site) = (shared_or_skip!(), Site::new());
    let recording = shared.0.join("recordings/pmc-vcopy-gfx90a");
    let (result, _) = profile(&site, "", &format!("$ATT_LAUNCH replay {}", recording.display()), 0);
    assert_eq!(passes(&result)[..3], ["timing done", "thread_trace failed", "counters done"]);
    assert_eq!(column(&result["chosen_launches"], "launch"), json!([2]));
    // It copies 8 MiB.
    let read = result["kernels"][0]["metrics"]["bytes_read"].as_f64().unwrap();
    assert!((read / f64::from(8 << 20) - 1.0).abs() < 0.01, "{read}");
    site.launcher("validate out").succeeds();
}
