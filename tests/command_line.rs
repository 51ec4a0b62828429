//! What all commands have in common.

mod support;

use support::{Run, att_launch};

#[test]
fn bad_usage_exits_with_2_and_is_json_on_request() {
    assert!(att_launch(["--no-such-flag"]).exits(2).stderr.contains("--no-such-flag"));
    let refusal = att_launch(["--json", "--no-such-flag"]).exits(2).json();
    assert_eq!(refusal["error"]["code"], "usage");
    assert_eq!(refusal["schema_version"], 1);
}
