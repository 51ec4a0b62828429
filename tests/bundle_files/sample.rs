//! A small sound capture, written out by hand so that tests can spoil it.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use att_bundle::Sidecar;
use att_bundle::{Bundle, Level, Validation};
use att_input::validate;
use att_model::{EngineHealth, Trace, Wave, WaveSource};
use att_testkit::{TempDir, scratch};
use serde_json::{Value, json};

pub const UI: &str = "ui_output_agent_7_dispatch_3";
pub const CSV: &str = "stats_ui_output_agent_7_dispatch_3.csv";
pub const TRACE: &str = "1_7_shader_engine_0_3.att";
pub const OBJECT: &str = "1_gfx942_code_object_id_2.out";
pub const WAVE: &str = "se0_sm1_sl0_wv0.json";

pub struct Sample(TempDir);

impl Sample {
    /// One wave runs a loop of an add and a barrier three times; a lower one leaves at once.
    pub fn new() -> Self {
        let sample = Self(scratch());
        fs::create_dir(sample.ui()).unwrap();
        let code = json!([
            ["; _Z1kv", 0, 0, "k()", 2, 256, 0, 0, 0, 0],
            ["v_add_f32 v0, v0, v1", 0, 1, "/src/k.hip:4", 2, 256, 3, 14, 2, 0],
            ["s_barrier", 0, 2, "/src/k.hip:5", 2, 260, 6, 42, 30, 0],
            ["s_endpgm", 0, 3, "", 2, 264, 2, 8, 0, 6],
        ]);
        let mut csv = String::from("CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n");
        for row in code.as_array().unwrap() {
            csv += &([4, 5, 0, 6, 7, 8, 9, 3].map(|column| row[column].to_string()).join(",") + "\n");
        }
        for (name, content) in [(CSV, csv.as_str()), (TRACE, "tokens"), (OBJECT, "\x7fELF")] {
            fs::write(sample.root().join(name), content).unwrap();
        }
        fs::write(sample.ui().join("source_0_k.hip"), "void k() {}").unwrap();

        let wave = |simd, [begin, end]: [i64; 2], instructions: Value| {
            let count = instructions.as_array().unwrap().len();
            json!({"num_insts": count, "wave": {
                "id": 0, "cu": 1, "simd": simd, "begin": begin, "end": end, "instructions": instructions,
                "timeline": [[2, end - begin]], "waitcnt": [[3, [[1, 0]]]],
            }})
        };
        #[rustfmt::skip]
        let looping = json!([
            [100, 6, 0, 4, 1], [104, 11, 0, 4, 2], [108, 9, 5, 5, 2],
            [113, 6, 0, 4, 1], [117, 11, 0, 4, 2], [121, 9, 10, 10, 2],
            [131, 6, 2, 6, 1], [137, 11, 0, 4, 2], [141, 9, 15, 15, 2],
            [156, 11, 0, 4, 3],
        ]);
        let files = json!({
            "code.json": {"code": code, "header": "", "sqtt_funcmap": [[2, 5, "U", "main loop", "", 0]]},
            "filenames.json": {
                "version": "3.1.0", "gfxip": 9, "counter_names": ["SQ_INSTS"],
                "wave_filenames": {"0": {
                    "0": {"0": {"0": ["se0_sm0_sl0_wv0.json", 190, 200]}}, "1": {"0": {"0": [WAVE, 100, 160]}},
                }},
                "shaderdata_filenames": {"0": [["shaderdata_0_0.json", 120, 120]]},
            },
            "occupancy.json": {"0": [[100, 1, 1, 0, 1, 1], [160, 1, 1, 0, 0, 1]], "dispatches": {"1": "_Z1kv"}},
            "se0_sm0_sl0_wv0.json": wave(0, [190, 200], json!([[196, 11, 0, 4, 3]])),
            WAVE: wave(1, [100, 160], looping),
            "wstates2.json": {"state": [1, 0, 1, 0], "time": [100, 160, 190, 200]},
            "se0_perfcounter.json": {"data": [[110, 1, 2, 3, 4, 1, 0]]},
            "shaderdata_0_0.json": {"records_count": 1, "records": [[120, 22, 1, 1, 0, 0]]},
            "realtime.json": {"SE0": [[90, 5000]], "metadata": {"frequency": 0}},
            "snapshots.json": {"/": {"src": {"k.hip": "source_0_k.hip"}}},
        });
        for (name, content) in files.as_object().unwrap() {
            sample.write(name, content.to_string());
        }
        sample
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn ui(&self) -> PathBuf {
        self.root().join(UI)
    }

    /// Replaces a file of the UI folder.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.ui().join(name), content).unwrap();
    }

    /// Removes a file of the UI folder, or of the root.
    pub fn remove(&self, name: &str) {
        fs::remove_file(self.ui().join(name)).or_else(|_| fs::remove_file(self.root().join(name))).unwrap();
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.ui().join(name)).unwrap()).unwrap()
    }

    /// Sets the value at a JSON pointer, or with `None` removes it.
    pub fn set(&self, name: &str, pointer: &str, value: Option<Value>) {
        let mut content = self.json(name);
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match (content.pointer_mut(parent).unwrap(), value) {
            (Value::Array(list), Some(value)) => list[key.parse::<usize>().unwrap()] = value,
            (Value::Array(list), None) => _ = list.remove(key.parse().unwrap()),
            (object, Some(value)) => object[key] = value,
            (object, None) => _ = object.as_object_mut().unwrap().remove(key).unwrap(),
        }
        self.write(name, content.to_string());
    }

    /// Gives it a sidecar, as `edit` leaves it.
    pub fn sidecar(&self, edit: impl FnOnce(&mut Sidecar)) {
        let engine = EngineHealth {
            file: Some(TRACE.into()),
            bytes: Some(6),
            waves: 2,
            instructions: 11,
            ..EngineHealth::default()
        };
        let mut sidecar = Sidecar { schema_version: 1, engines: vec![engine], ..Sidecar::default() };
        edit(&mut sidecar);
        fs::write(Sidecar::path_for(&self.ui()).unwrap(), serde_json::to_vec(&sidecar).unwrap()).unwrap();
    }

    pub fn validate(&self) -> Validation {
        validate(self.root()).unwrap()
    }
}

/// The codes of the findings of one level.
pub fn codes(validation: &Validation, level: Level) -> Vec<&str> {
    validation.found(level).map(|problem| problem.code.as_str()).collect()
}

/// A whole UI folder.
pub fn read(folder: &Path) -> (Vec<Wave>, Trace) {
    let mut waves = Vec::new();
    let trace = Bundle::open(folder).unwrap().stream(&mut |_, wave| {
        waves.push(std::mem::take(wave));
        ControlFlow::Continue(())
    });
    (waves, trace.unwrap())
}
