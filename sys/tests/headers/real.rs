//! Our headers against AMD's: every size, offset, constant and signature that we use.
//!
//! `ROCM_PATH` names a folder whose `include` has the real headers.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;

use att_sys::sdk::{
    ATT_COUNTER_IS_CONSTANT, ATT_COUNTER_IS_DERIVED, ATT_SAMPLE_HAS_MEMORY_COUNTERS,
    ATT_SAMPLE_INSTRUCTION_TYPE, ATT_SAMPLE_ISSUED, ATT_SAMPLE_STALL_REASON, ATT_VISIBLE_TO_HIP,
    ATT_VISIBLE_TO_HSA,
};

use crate::{bindings_path, header_path, read};

/// What the SDK gained after 1.0.0: the header or constant that tells, and parts of the names.
const LATER: [(&str, &[&str]); 5] = [
    ("rocprofiler_tool_attach_t", &["attach", "detach"]),
    ("PARAMETER_NO_DETAIL", &["PARAMETER_NO_DETAIL", "PARAMETER_PERFCOUNTER_EXCLUDE_MASK"]),
    ("PARAMETER_BUFFERING_MODE", &["PARAMETER_BUFFERING_MODE"]),
    ("SHADER_DATA_FLAGS_END", &["SHADER_DATA_FLAGS"]),
    ("rocprofiler_spm_parameters_t", &["_spm_", "_SPM_"]),
];

/// A real bit field, and the word and bits in which we read it.
type BitField = (&'static str, &'static str, &'static str, u64);

const STOCHASTIC: &str = "rocprofiler_pc_sampling_record_stochastic_v0_t";

const SDK_BITS: [BitField; 10] = [
    ("rocprofiler_agent_v0_t", "runtime_visibility.hsa", "runtime_visibility", ATT_VISIBLE_TO_HSA as u64),
    ("rocprofiler_agent_v0_t", "runtime_visibility.hip", "runtime_visibility", ATT_VISIBLE_TO_HIP as u64),
    ("rocprofiler_counter_info_v0_t", "is_constant", "att_flags", ATT_COUNTER_IS_CONSTANT as u64),
    ("rocprofiler_counter_info_v0_t", "is_derived", "att_flags", ATT_COUNTER_IS_DERIVED as u64),
    ("rocprofiler_thread_trace_parameter_t", "simd_mask", "att_simd_mask", 0xF),
    ("rocprofiler_pc_sampling_record_host_trap_v0_t", "wave_in_group", "att_wave_in_group", 0xFF),
    (STOCHASTIC, "flags.has_memory_counter", "flags", ATT_SAMPLE_HAS_MEMORY_COUNTERS as u64),
    (STOCHASTIC, "wave_issued", "att_issue", ATT_SAMPLE_ISSUED as u64),
    (STOCHASTIC, "inst_type", "att_issue", ATT_SAMPLE_INSTRUCTION_TYPE as u64),
    (STOCHASTIC, "snapshot.reason_not_issued", "snapshot", ATT_SAMPLE_STALL_REASON as u64),
];

const DECODER_BITS: [BitField; 8] = [
    ("rocprofiler_thread_trace_decoder_inst_t", "category", "att_bits", 0xFF),
    ("rocprofiler_thread_trace_decoder_inst_t", "stall", "att_bits", 0xFFFF_FF00),
    ("rocprofiler_thread_trace_decoder_occupancy_t", "start", "att_bits", 1),
    ("rocprofiler_thread_trace_decoder_occupancy_t", "me_id", "att_bits", 7 << 1),
    ("rocprofiler_thread_trace_decoder_occupancy_t", "pipe_id", "att_bits", 0xF << 4),
    ("rocprofiler_thread_trace_decoder_occupancy_t", "is_ext", "att_bits", 1 << 8),
    ("rocprofiler_thread_trace_decoder_occupancy_t", "workgroup_id", "att_bits", 0x7F << 9),
    ("rocprofiler_thread_trace_decoder_occupancy_t", "cluster_id", "att_bits", 0x1F << 16),
];

/// Real headers, and the names of ours that they cannot be asked about.
struct Real {
    library: &'static str,
    includes: String,
    absent: Vec<&'static str>,
}

fn include_folder() -> Option<PathBuf> {
    let folder = std::env::var_os("ROCM_PATH").map(|rocm| PathBuf::from(rocm).join("include"));
    if folder.is_none() {
        eprintln!("skipped: ROCM_PATH names no real headers");
    }
    folder
}

/// The C expressions whose values we rely on, from the names in the committed bindings.
fn questions(library: &str) -> Vec<String> {
    let bindings = read(&bindings_path(library));
    let after = |mark: &'static str, end: char| {
        bindings.split(mark).skip(1).filter_map(move |rest| rest.split(end).next())
    };
    let mut questions: Vec<_> = after("pub const ", ':').map(str::to_owned).collect();
    questions.extend(after("[\"Size of ", '"').map(|name| format!("sizeof({name})")));
    for (name, field) in after("[\"Offset of field: ", '"').filter_map(|place| place.split_once("::")) {
        let field = field.trim_end_matches('_');
        questions.extend([format!("offsetof({name}, {field})"), format!("sizeof((({name}*)0)->{field})")]);
    }
    questions
}

/// Has bindgen evaluate the expressions under those headers.
fn answers(includes: &str, questions: &[String]) -> BTreeMap<String, String> {
    let mut source = format!("#include <stddef.h>\n{includes}");
    for (number, question) in questions.iter().enumerate() {
        writeln!(source, "static const long long ANSWER_{number} = {question};").unwrap();
    }
    let output = bindgen::builder()
        .header_contents("questions.h", &source)
        .clang_args(compiler_flags())
        .allowlist_var("ANSWER_.*")
        .formatter(bindgen::Formatter::None)
        .generate()
        .unwrap_or_else(|cause| panic!("{cause}"))
        .to_string();
    let answer = |text: &str| {
        let (number, rest) = text.split_once(' ')?;
        let value = rest.split_once('=')?.1.split(';').next()?;
        Some((questions[number.parse::<usize>().ok()?].clone(), value.trim().to_owned()))
    };
    let answers: BTreeMap<_, _> = output.split("const ANSWER_").skip(1).filter_map(answer).collect();
    assert_eq!(answers.len(), questions.len(), "bindgen left some unanswered");
    answers
}

fn compiler_flags() -> [String; 2] {
    ["-D__HIP_PLATFORM_AMD__".into(), format!("-I{}", include_folder().unwrap_or_default().display())]
}

impl Real {
    fn has(&self, text: &str) -> bool {
        !text.contains("att_")
            && !text.contains("ATT_")
            && !self.absent.iter().any(|name| text.contains(name))
    }

    fn our_includes(&self) -> String {
        format!("#include \"{}\"\n", header_path(self.library).display())
    }

    fn compare_layouts(&self) {
        let mut questions = questions(self.library);
        questions.retain(|question| self.has(question));
        let (ours, real) = (answers(&self.our_includes(), &questions), answers(&self.includes, &questions));
        let differing: Vec<_> = questions
            .iter()
            .filter(|it| ours[*it] != real[*it])
            .map(|it| (it, &ours[it], &real[it]))
            .collect();
        assert!(differing.is_empty(), "expression, ours, real: {differing:#?}");
        eprintln!("{}: {} sizes, offsets and constants agree", self.library, questions.len());
    }

    /// Repeats our prototypes and callback types after the real ones, which C allows only if they
    /// agree, and sets each real bit field to see where its bits land.
    fn compare_signatures_and_bits(&self, bit_fields: &[BitField]) {
        let header = read(&header_path(self.library));
        let code: String =
            header.split("/*").map(|part| part.split_once("*/").map_or(part, |it| it.1)).collect();
        let declarations: Vec<_> =
            code.split(';').filter(|it| it.contains('(') && !it.contains('#') && self.has(it)).collect();
        let mut source =
            format!("#include <string.h>\n{}{};\nint main(void) {{\n", self.includes, declarations.join(";"));
        for (name, field, word, mask) in bit_fields {
            let place = [format!("offsetof({name}, {word})")];
            let offset = &answers(&self.our_includes(), &place)[&place[0]];
            writeln!(
                source,
                "{{ {name} it; uint32_t word; memset(&it, 0, sizeof it); it.{field}--; \
                 memcpy(&word, (char*)&it + {offset}, 4); if (word != {mask}u) return 1; }}"
            )
            .unwrap();
        }
        let program = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(self.library);
        std::fs::write(program.with_extension("c"), source + "}\n").unwrap();
        let mut compiler = Command::new("cc");
        compiler.args(compiler_flags()).arg("-w").arg(program.with_extension("c")).arg("-o").arg(&program);
        assert!(compiler.status().expect("a C compiler").success(), "a signature differs");
        assert!(Command::new(program).status().unwrap().success(), "a bit field differs");
        eprintln!(
            "{}: {} signatures and {} bit fields agree",
            self.library,
            declarations.len(),
            bit_fields.len()
        );
    }
}

fn includes(headers: &[&str]) -> String {
    headers.iter().map(|header| format!("#include <{header}>\n")).collect()
}

#[test]
fn the_sdk_header_agrees_with_the_real_thread_trace_h() {
    let Some(folder) = include_folder() else { return };
    let mut headers = vec![
        "rocprofiler-sdk/experimental/thread_trace.h",
        "rocprofiler-sdk/rocprofiler.h",
        "rocprofiler-sdk/registration.h",
    ];
    let attach = "rocprofiler-sdk/experimental/registration.h";
    let spm = "rocprofiler-sdk/experimental/spm.h";
    let optional = [attach, spm, "rocprofiler-sdk/experimental/counters.h"];
    headers.extend(optional.into_iter().filter(|header| folder.join(header).exists()));
    let telling = [attach, spm, "rocprofiler-sdk/experimental/thread-trace/core.h"];
    let text: String =
        telling.iter().filter_map(|name| std::fs::read_to_string(folder.join(name)).ok()).collect();
    let later =
        LATER.iter().filter(|(sign, _)| !text.contains(sign)).flat_map(|(_, names)| names.iter().copied());
    // Ours stops inside the uuid, and stands for every form of the callback.
    // The stochastic sample grew at its end, and is read by its `size`.
    let by_design = [
        "sizeof(rocprofiler_agent_v0_t)",
        "sizeof(rocprofiler_pc_sampling_record_stochastic_v0_t)",
        "(*rocprofiler_thread_trace_shader_data_callback_t)",
    ];
    let real =
        Real { library: "sdk", includes: includes(&headers), absent: later.chain(by_design).collect() };
    real.compare_layouts();
    real.compare_signatures_and_bits(&SDK_BITS);
}

#[test]
fn the_decoder_header_agrees_with_the_real_one_of_0_2() {
    let header = "rocprof_trace_decoder/rocprof_trace_decoder.h";
    if !include_folder().is_some_and(|folder| folder.join(header).exists()) {
        return eprintln!("skipped: there is no {header}");
    }
    let real = Real { library: "decoder", includes: includes(&[header]), absent: Vec::new() };
    real.compare_layouts();
    real.compare_signatures_and_bits(&DECODER_BITS);
}
