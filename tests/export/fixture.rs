//! A small RDNA bundle with known answers, whose every name is hostile.

use std::fs;

use att_testkit::{TempDir, scratch};
use serde_json::{Value, json};

pub const KERNEL: &str = "=cmd|'/c x'!A0 \"k\"');DROP TABLE t;--\n</script>\u{1b}[2J";
pub const FILE: &str = "@a,\"b\"\n</script>.hip";
pub const LINE: &str = "=HYPERLINK(\"x\"); // '</script>";
pub const COUNTER: &str = "+SQ_'BUSY\"";
pub const LOAD: &str = "global_load_b32 v1, v0, s[0:1]";
pub const WAIT: &str = "s_waitcnt vmcnt(0)";

/// Two waves that begin at 100 and 110 and run a loop three times. From a wave's begin, pass `n` starts
/// at 10 + 100 n with a load of 40 cycles, which the next two instructions overlap in part.
pub fn bundle() -> TempDir {
    let root = scratch();
    let folder = root.path().join("ui_output_agent_7_dispatch_3");
    fs::create_dir(&folder).unwrap();
    let write = |name: &str, value: Value| fs::write(folder.join(name), value.to_string()).unwrap();
    let texts = [
        "; k",
        "s_mov_b32 s2, 3",
        LOAD,
        "v_add_f32_e32 v2, v2, v3",
        WAIT,
        "s_cbranch_scc1 65531",
        "s_endpgm",
    ];
    let row = |(id, text): (usize, &&str)| {
        let source = if id == 0 { String::new() } else { format!("{FILE}:2 -> k.hip:9") };
        json!([text, 0, id, source, 1, 0x100 + 4 * id.saturating_sub(1), 0, 0, 0, 0])
    };
    write(
        "code.json",
        json!({"code": texts.iter().enumerate().map(row).collect::<Vec<_>>(), "version": "3.1.0"}),
    );
    write("se0_sm0_sl0_wv0.json", wave(0, 100));
    write("se0_sm0_sl1_wv0.json", wave(1, 110));
    let slots = json!({"0": {"0": ["se0_sm0_sl0_wv0.json", 100, 420]}, "1": {"0": ["se0_sm0_sl1_wv0.json", 110, 430]}});
    let index = json!({"0": {"0": slots}});
    write(
        "filenames.json",
        json!({"version": "3.1.0", "gfxip": 11, "gfxv": "navi", "counter_names": [COUNTER], "wave_filenames": index}),
    );
    let occupancy = [[100, 1, 0, 0, 1, 0], [110, 1, 0, 1, 1, 0], [420, 1, 0, 0, 0, 0], [430, 1, 0, 1, 0, 0]];
    write("occupancy.json", json!({"0": occupancy, "dispatches": {"0": "k"}, "version": "3.1.0"}));
    let samples = [[150, 5, 0, 0, 0, 1, 0], [250, 7, 0, 0, 0, 1, 0], [255, 9, 0, 0, 0, 2, 0]];
    write("se0_perfcounter.json", json!({"data": samples}));
    write("snapshots.json", json!({FILE: "source_0_a.hip"}));
    fs::write(folder.join("source_0_a.hip"), format!("\u{feff}// first\r\n  {LINE}\r\n")).unwrap();
    let dispatch = json!({
        "agent": 7, "dispatch_id": 3, "kernel": KERNEL, "gfx_target": "gfx1100", "origin": "synthetic",
        "counter_names": [COUNTER], "host": "node", "pid": 41,
    });
    let sidecar = json!({"schema_version": 1, "dispatch": dispatch});
    fs::write(root.path().join("att_info_agent_7_dispatch_3.json"), sidecar.to_string()).unwrap();
    root
}

fn wave(slot: u32, begin: i64) -> Value {
    let mut instructions = vec![[begin + 2, 2, 0, 1, 1]];
    for (start, branch) in [(begin + 10, 7), (begin + 110, 7), (begin + 210, 8)] {
        let pass = [
            [start, 3, 2, 40, 2],
            [start + 5, 6, 0, 50, 3],
            [start + 6, 9, 80, 80, 4],
            [start + 90, branch, 0, 1, 5],
        ];
        instructions.extend(pass);
    }
    instructions.push([begin + 310, 11, 0, 1, 6]);
    let timeline = [[1, 2], [2, 14], [3, 0], [3, 294], [2, 10]];
    json!({"wave": {
        "cu": 1, "simd": 0, "slot": slot, "id": 0, "begin": begin, "end": begin + 320,
        "instructions": instructions, "timeline": timeline, "waitcnt": null,
    }})
}
