use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::time::Duration;

use att_capture::Options;
use att_capture::options::{
    DEFINITIONS, NameForm, Ranges, Rank, Shape, format_size, parse_duration, parse_size,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::options;

fn through_variables(options: &Options) -> Options {
    Options::from_variables(options.to_env().into_iter().map(|(name, value)| (name.into(), value))).unwrap()
}

#[test]
fn every_option_survives_the_way_through_its_variable() {
    assert_eq!(Options::default().to_env(), []);
    for definition in DEFINITIONS {
        let value = match definition.shape {
            Shape::Switch => "Yes",
            Shape::Choice(words) => words.get(1).unwrap_or(&words[0]),
            _ if definition.key == "counters" => "sq_waves:3 SQ_INSTS_VALU",
            _ if definition.key == "collection_period" => "0.5:2:3 10:1e3:0",
            _ if definition.key == "output_format" => "JSON, csv",
            _ if definition.key == "launch_of" => "gemm@7;copy.kd@2-3/grid=8x1x1",
            _ => "7",
        };
        let mut changed = options(&[(definition.key, value)]);
        assert_eq!(changed.to_env().len(), 1, "{}", definition.key);
        assert_eq!(through_variables(&changed), changed);
        changed.set(&definition.variable(), "").unwrap();
        assert_eq!(changed, Options::default());
    }
}

#[test]
fn no_two_options_share_a_spelling() {
    let mut seen = HashSet::new();
    for definition in DEFINITIONS {
        let aliases = definition.aliases.iter().map(ToString::to_string);
        for spelling in aliases.chain([definition.flag()]).chain(definition.short.map(String::from)) {
            assert!(seen.insert(spelling.clone()), "{spelling}");
        }
    }
}

#[test]
fn a_key_reads_in_every_spelling() {
    for key in ["target_cu", "--target-cu", "att_target_cu", "ATT-TARGET-CU", "ROCP_ATT_TARGET_CU"] {
        assert_eq!(options(&[(key, "0xA")]).target_cu, 10, "{key}");
    }
}

#[test]
fn a_path_need_not_be_utf8() {
    let mut odd = Options::default();
    odd.set("output", OsString::from_vec(b"/tmp/\xff: a".to_vec())).unwrap();
    assert_eq!(through_variables(&odd), odd);
}

#[test]
fn unknown_and_unsupported_options_are_named() {
    let refusal = |key| Options::default().set(key, "1").unwrap_err();
    assert_eq!(refusal("ROCP_ATT_TARGETCU").hint.unwrap(), "did you mean ROCP_ATT_TARGET_CU?");
    assert_eq!(refusal("kernel_include_regexp").hint.unwrap(), "did you mean kernel_regex?");
    for key in ["pid", "attach_duration_msec", "--attach"] {
        assert_eq!(refusal(key).code, "unsupported_option");
        assert!(refusal(key).message.contains(key));
    }
}

#[test]
fn ranges_read_as_rocprofv3_reads_them_and_more() {
    for (text, canonical) in [
        ("[1,3,[5-8]]", "1,3,5-8"),
        ("8 5 - 7, 1", "1,5-8"),
        ("0x10-", "16-"),
        ("3,ALL", "all"),
        ("2,2", "2"),
    ] {
        assert_eq!(text.parse::<Ranges>().unwrap().to_string(), canonical);
    }
    for text in ["[]", "8-5", "-3", "1-2-3", "1..4", "1:10:2", "six", "99999999999999999999"] {
        assert!(text.parse::<Ranges>().is_err(), "{text}");
    }
    assert!(Options::default().set("dispatch", "0").unwrap_err().message.contains("starts at 1"));
}

#[test]
fn sizes_and_times_take_units() {
    for text in ["256M", "256 MiB", "256mb", "0.25G", "0x10000000", "268435456", "262144K"] {
        assert_eq!(parse_size(text), Ok(256 << 20), "{text}");
    }
    for text in ["M", "-1M", "1e9", "12 parsecs", "1,5G"] {
        assert!(parse_size(text).is_err(), "{text}");
    }
    for text in ["90", "1.5m", "90000 ms", "90s"] {
        assert_eq!(parse_duration(text), Ok(Duration::from_secs(90)), "{text}");
    }
    for text in ["-1", "inf", "nan", "99999999999999999999", "1d"] {
        assert!(parse_duration(text).is_err(), "{text}");
    }
}

#[test]
fn counters_read_as_rocprofv3_reads_them() {
    let read = options(&[("att_perfcounters", "sq_waves, SQ_INSTS_VALU:3;SQ_WAVES:0xF # SQ_NOT_THIS")]);
    let names: Vec<_> = read.sampled_counters().iter().map(ToString::to_string).collect();
    assert_eq!(names, ["SQ_WAVES", "SQ_INSTS_VALU:3"]);

    let activity = options(&[("activity", "4")]);
    assert_eq!((activity.sampled_counters().len(), activity.sampling_period()), (8, 4));
    assert_eq!(activity.sampled_counters()[1].name, "SQ_VALU_MFMA_BUSY_CYCLES");
    assert_eq!(options(&[("activity", "-1")]), Options::default());
}

#[test]
fn truncation_wins_over_mangling() {
    assert_eq!(options(&[("mangled_kernels", "1")]).name_form(), NameForm::Mangled);
    assert_eq!(
        options(&[("mangled_kernels", "1"), ("truncate_kernels", "on")]).name_form(),
        NameForm::Truncated
    );
}

#[test]
fn the_innermost_job_launcher_gives_the_rank() {
    let rank = |options: &Options, variables: &[&[(&str, &str)]]| {
        let all = variables.concat();
        options.rank_in(&|name| all.iter().find(|(own, _)| *own == name).map(|(_, value)| value.to_string()))
    };
    let slurm = [("SLURM_PROCID", "1"), ("SLURM_NTASKS", "2")];
    let mpi = [("OMPI_COMM_WORLD_RANK", "5"), ("OMPI_COMM_WORLD_SIZE", "8")];
    let torchrun = [("RANK", "9"), ("WORLD_SIZE", "16"), ("TORCHELASTIC_RUN_ID", "none")];
    let plain = Options::default();
    assert_eq!(rank(&plain, &[&slurm]), Some(Rank { rank: 1, size: 2 }));
    assert_eq!(rank(&plain, &[&slurm, &mpi]), Some(Rank { rank: 5, size: 8 }));
    assert_eq!(rank(&plain, &[&slurm, &torchrun]), Some(Rank { rank: 9, size: 16 }));
    assert_eq!(rank(&plain, &[&slurm, &[("ENVIRONMENT", "BATCH")]]), None);
    let named = options(&[("mpi_world_rank_variable", "ME"), ("size_variable", "ALL")]);
    assert_eq!(rank(&named, &[&mpi, &[("ME", "2"), ("ALL", "3")]]), Some(Rank { rank: 2, size: 3 }));

    let chosen = options(&[("ranks", "0-3")]);
    assert!(chosen.selects_rank(None) && !chosen.selects_rank(rank(&plain, &[&mpi])));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn ranges_hold_exactly_what_was_listed(spans in prop::collection::vec((0..40_u64, 0..6_u64), 1..6)) {
        let text: Vec<_> = spans.iter().map(|(first, more)| format!("{first}-{}", first + more)).collect();
        let ranges: Ranges = text.join(",").parse().unwrap();
        for number in 0..50 {
            let listed = spans.iter().any(|&(first, more)| (first..=first + more).contains(&number));
            prop_assert_eq!(ranges.contains(number), listed);
        }
        prop_assert_eq!(ranges.to_string().parse(), Ok(ranges));
    }

    #[test]
    fn a_size_reads_back(count in any::<u32>(), shift in 0..32_u32) {
        let bytes = u64::from(count) << shift;
        prop_assert_eq!(parse_size(&format_size(bytes)), Ok(bytes));
    }
}
