use att_capture::Options;
use att_workflow::input_file::{Job, MAX_BYTES, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const JSON: &str = r#"{"jobs": [{
    "advanced_thread_trace": true, "kernel_include_regex": "gemm", "kernel_exclude_regex": "",
    "kernel_iteration_range": "[1, [3-4]]", "att_target_cu": 0, "att_shader_engine_mask": "0xF",
    "att_simd_select": 3, "att_buffer_size": "0x6000000", "att_serialize_all": true,
    "att_perfcounters": "SQ_WAVES SQ_INSTS_VALU:3", "att_perfcounter_ctrl": 4,
    "output_format": ["rocpd"], "sys_trace": false, "kernel_trace": true
}]}"#;

const YAML: &str = "\
# one job
jobs:
  - advanced_thread_trace: yes
    kernel_include_regex: gemm
    kernel_exclude_regex:
    kernel_iteration_range: [1, [3-4]]
    att_target_cu: 0
    att_shader_engine_mask: 0xF
    att_simd_select: '0x3'
    att_buffer_size: 96M
    att_serialize_all: True
    att_perfcounters: [SQ_WAVES, 'SQ_INSTS_VALU:3']
    att_perfcounter_ctrl: 4
    kernel_trace: on
    output_format: ROCPD
";

const LEGACY: &str = "\
att: TARGET_CU=0 // the traced CU
SE_MASK=0xF
simd_select = 3
BUFFER_SIZE=96
PERFCOUNTERS_CTRL=0x3
PERFCOUNTER=SQ_WAVES
PERFCOUNTER=SQ_INSTS_VALU
PERFCOUNTER_MASK=0x1
KERNEL=gemm
KERNEL=a.b
";

fn only_job(bytes: &[u8]) -> Job {
    let [job] = <[Job; 1]>::try_from(parse(bytes).unwrap()).unwrap();
    job
}

/// The options that a file changes, as `key=value`.
fn changes(bytes: impl AsRef<[u8]>) -> String {
    let mut options = Options::default();
    only_job(bytes.as_ref()).apply(&mut options).unwrap();
    options.validate().unwrap();
    options
        .changes()
        .map(|(option, value)| format!("{}={}", option.key, value.display()))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn json_and_yaml_give_the_same_options() {
    let expected = "kernel_regex=gemm dispatch=1,3-4 thread_trace=true target_cu=0 shader_engine_mask=0xF \
                    simd_select=0x3 buffer_size=96M counters=SQ_WAVES,SQ_INSTS_VALU:3 counter_period=4 \
                    serialize_all=true kernel_trace=true output_format=rocpd";
    for text in [JSON, YAML] {
        assert_eq!(changes(text), expected);
        let job = only_job(text.as_bytes());
        assert!(job.unsupported.is_empty() && job.notes.is_empty(), "{job:?}");
    }
}

#[test]
fn a_legacy_file_keeps_its_meaning() {
    assert_eq!(
        changes(LEGACY),
        "kernel_regex=gemm|a\\.b mangled_kernels=true max_traces=1 target_cu=0 shader_engine_mask=0xF simd_select=0x3 \
         buffer_size=96M counters=SQ_WAVES,SQ_INSTS_VALU counter_period=4 counters_target_only=true"
    );
    assert_eq!(
        changes("att: TARGET_CU=1\nDISPATCH=0\nDISPATCH=4\nKERNEL=x"),
        "dispatch_id=1,5 max_traces=2 ranks=0"
    );
    assert_eq!(
        changes("att: TARGET_CU=1\nDISPATCH=7,2\nOCCUPANCY=1"),
        "dispatch_id=8 max_traces=1 ranks=2 occupancy_only=true"
    );
    assert_eq!(changes("att: TARGET_CU=1\nDISPATCH_RANGE=2,4"), "dispatch_id=3 consecutive_kernels=3");
}

#[test]
fn each_line_of_counters_is_a_job() {
    let jobs =
        parse(b"# a=b\r\npmc: SQ_WAVES\tGRBM_COUNT # both\r\nkernel:\r\nrange: 0:1\r\nPMC : TCC_HIT_sum")
            .unwrap();
    let counters = |job: &Job| {
        let mut options = Options::default();
        job.apply(&mut options).unwrap();
        options.pmc.concat().join(" ")
    };
    assert_eq!(jobs.iter().map(counters).collect::<Vec<_>>(), ["SQ_WAVES GRBM_COUNT", "TCC_HIT_sum"]);
    assert_eq!(jobs[0].notes.iter().map(|note| &note.message).collect::<Vec<_>>(), ["line 4 is passed over"]);
}

#[test]
fn files_read_alike_however_they_were_saved() {
    for text in [JSON, YAML, LEGACY] {
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let saved = [
            format!("\u{feff}{text}"),
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            format!("\n\n{text}\n\n"),
        ];
        for bytes in saved.map(String::into_bytes).into_iter().chain([utf16]) {
            assert_eq!(changes(bytes), changes(text));
        }
    }
}

#[test]
fn yaml_keeps_words_and_may_look_like_json() {
    assert_eq!(changes(YAML.replace("  ", "\u{a0} ").replace(": ", ":\u{a0}")), changes(YAML));
    assert_eq!(changes("jobs:\n- kernel_include_regex: no"), "kernel_regex=no");
    assert_eq!(changes(r#"{"jobs": [{"att_shader_engine_mask": 0xF,}]}"#), "shader_engine_mask=0xF");
    assert_eq!(changes("{jobs: [{att_target_cu: 2}]}"), "target_cu=2");
}

#[test]
fn what_is_not_supported_is_named_with_its_place() {
    let jobs =
        parse(b"jobs:\n- att_target_cu: 2\n- pid: 7\n  output_format: [csv, rocpd]\n  attach: 7").unwrap();
    assert!(jobs[0].unsupported.is_empty());
    assert_eq!(jobs[1].unsupported[0].message, "job 2: rocprofv3's option `pid` is not supported");
    assert!(jobs[1].unsupported[1].message.contains("attach"));
    assert!(jobs[1].notes.is_empty() && jobs[1].sets("output_format"));

    let legacy = only_job(b"pmc: SQ_WAVES\natt: TARGET_CU=1\nVMID_MASK=1");
    let named: Vec<_> = legacy.unsupported.iter().map(|refusal| &refusal.message).collect();
    assert_eq!(named, ["line 1: pmc: is not supported", "line 3: VMID_MASK is not supported"]);
}

#[test]
fn what_rocprofv3_passes_over_is_named_in_a_warning() {
    for (text, remark) in [
        (r#"{"jobs": [{}], "att_target_cu": 2}"#, "outside any job"),
        ("jobs:\n- att_taget_cu: 2", "did you mean target_cu?"),
        ("jobs:\n- att_no_intercept: true\n  att_parse: trace", "--att-no-intercept"),
        ("att: TARGET_CU=1\nSE_MSK=1", "`SE_MSK`"),
    ] {
        let job = only_job(text.as_bytes());
        assert!(matches!(&job.notes[..], [only] if only.to_string().contains(remark)), "{job:?}");
        assert!(!changes(text).contains("target_cu"));
    }
}

#[test]
fn a_broken_file_is_refused_with_the_cause() {
    for (text, cause) in [
        ("", "empty"),
        ("```yaml\njobs: []\n```", "Markdown fence"),
        ("// why\n{\"jobs\": [{}]}", "JSON"),
        ("\x7fELF\0\0", "not a text file"),
        (r#"{"jobs": [{"att_target_cu": 1"#, "line 1"),
        (r#"{"jobs": []}"#, "no job"),
        (r#"{"att_target_cu": 1}"#, "no `jobs`"),
        (r#"{"jobs": [{"att_target_cu": 1, "att_target_cu": 2}]}"#, "twice"),
        (r#"{"jobs": [{"att_target_cu": 1.5}]}"#, "0 to 15"),
        (r#"{"jobs": [{"att_target_cu": [1, 2]}]}"#, "one value"),
        ("jobs:\n- {}\n- att_target_cu: 99", "job 2: att_target_cu"),
        ("jobs:\n\t- a: [", "YAML"),
        ("pmc: SQ_WAVES\npmc:", "line 2: `pmc:` names no counter"),
        ("SE_MASK=1", "no line asks"),
        ("att: TARGET_CU=1\nSE_MASK=", "line 2: SE_MASK"),
        ("att: TARGET_CU=1\nDISPATCH_RANGE=4,2", "backwards"),
    ] {
        let refusal = parse(text.as_bytes()).unwrap_err();
        assert!(refusal.message.contains(cause), "{text}: {refusal}");
    }
}

#[test]
fn size_depth_and_aliases_are_bounded() {
    assert!(parse(&vec![b' '; MAX_BYTES + 1]).unwrap_err().message.contains("1 MiB"));
    assert!(
        parse(format!("jobs:\n{}", "- {}\n".repeat(257)).as_bytes()).unwrap_err().message.contains("256")
    );
    for start in ["", "jobs: "] {
        assert!(parse(format!("{start}{}", "[".repeat(100_000)).as_bytes()).is_err());
    }
    let doubling: String =
        (1..40).map(|level| format!("  k{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    assert!(
        parse(format!("jobs:\n  k0: &a0 [1]\n{doubling}").as_bytes()).unwrap_err().message.contains("YAML")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_file_is_refused_or_gives_options_that_apply(
        text in prop::sample::select(vec![JSON, YAML, LEGACY]),
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4),
    ) {
        let mut bytes = text.as_bytes().to_vec();
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
        }
        for job in parse(&bytes).unwrap_or_default() {
            prop_assert!(job.apply(&mut Options::default()).is_ok());
        }
    }
}

#[test]
fn text_keys_keep_their_text_and_counts_their_value() {
    for text in ["1.10", "1e3", "0x1F", "007", "True", "+5", ".inf", "1_000", "12345678901234567890123"] {
        let yaml = format!("# é\njobs:\n  - output_file: {text}\n    gpu_name: {text} # a comment\n");
        assert_eq!(changes(yaml), format!("name={text} gpu_name={text}"));
    }
    let json = r#"{"jobs": [{"output_file": 1.10, "kernel_include_regex": 1e3, "max_traces": 1e3}]}"#;
    assert_eq!(changes(json), "name=1.10 kernel_regex=1e3 max_traces=1000");
    assert_eq!(changes("jobs: [{output_file: &a 2.50, gpu_name: *a}]"), "name=2.50 gpu_name=2.50");
}
