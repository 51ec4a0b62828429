//! The validator and the reader of a whole bundle. The input is its files, parted by zero bytes.

use std::fs;
use std::ops::ControlFlow;

use att_model::WaveSource;

const FILES: [&str; 5] =
    ["filenames.json", "code.json", "occupancy.json", "se0_sm0_sl0_wv0.json", "snapshots.json"];

pub fn run(input: &[u8]) {
    let root = crate::support::scratch();
    let folder = root.path().join("ui_output_agent_1_dispatch_1");
    fs::create_dir(&folder).unwrap();
    for (name, contents) in FILES.iter().zip(input.split(|&byte| byte == 0)) {
        fs::write(folder.join(name), contents).unwrap();
    }
    let _ = att_input::validate(root.path());
    if let Ok(bundle) = att_bundle::Bundle::open(&folder) {
        let _ = bundle.stream(&mut |code, wave| {
            assert!(
                wave.instructions.iter().filter_map(|each| each.code.get()).all(|row| row < code.rows.len())
            );
            ControlFlow::Continue(())
        });
    }
}
