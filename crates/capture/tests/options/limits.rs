use att_capture::Options;
use att_capture::options::engine_capacity;
use att_model::Gpu;

use crate::options;

fn gpu(chip: &str, shader_engines: u32, memory_bytes: Option<u64>) -> Gpu {
    Gpu {
        gfx_target: Some(chip.into()),
        shader_engines: Some(shader_engines),
        memory_bytes,
        ..Gpu::default()
    }
}

fn gfx950() -> Gpu {
    gpu("gfx950", 32, None)
}

fn gfx1100() -> Gpu {
    gpu("gfx1100", 6, Some(24 << 30))
}

#[test]
fn capacity_is_what_the_sdk_was_seen_to_give() {
    assert_eq!([1, 2, 6].map(|engines| engine_capacity(1 << 20, engines)), [790_528, 397_312, 135_168]);
    assert_eq!(engine_capacity(16 << 20, 1), 16_519_168);
}

#[test]
fn each_capacity_limit_falls_where_the_sdk_dies() {
    for (gpu, mask, works, fails, limit) in [
        (gfx950(), "0xFFFFFFFF", "0x420000", "0x41ffff", "128 KiB"),
        (gfx1100(), "0x1", "0x2003efff", "0x2003f000", "512 MiB"),
        (gfx950(), "0x1", "0x3ffffffff", "16G", "16 GiB"),
    ] {
        let check =
            |size| options(&[("shader_engine_mask", mask), ("buffer_size", size)]).check_against(&gpu);
        check(works).unwrap();
        let refusal = check(fails).unwrap_err();
        assert!(refusal.code == "gpu_limit" && refusal.message.contains(limit), "{refusal}");
        let suggested = refusal.hint.as_ref().unwrap().split(' ').nth(2).unwrap();
        check(suggested).unwrap();
    }
}

#[test]
fn a_wide_mask_is_cut_to_the_engines_present() {
    let plan = options(&[("shader_engine_mask", "0xFFFFFFFF"), ("buffer_size", "1M")])
        .check_against(&gfx1100())
        .unwrap();
    assert_eq!((plan.engine_mask, plan.capacity), (0x3F, 135_168));
}

#[test]
fn what_a_gpu_would_drop_in_silence_is_refused() {
    let small = gpu("gfx950", 32, Some(1 << 30));
    let old = gpu("gfx803", 32, None);
    for (gpu, key, value, cause) in [
        (gfx1100(), "shader_engine_mask", "0x40", "none of the 6 shader engines of gfx1100"),
        (gfx1100(), "activity", "8", "only gfx9"),
        (gfx1100(), "simd_select", "4", "no SIMD 4"),
        (gfx950(), "simd_select", "0", "is a mask"),
        (small, "buffer_size", "1G", "1024 MiB"),
        (old, "target_cu", "1", "gfx803"),
    ] {
        let refusal = options(&[(key, value)]).check_against(&gpu).unwrap_err();
        assert!(refusal.message.contains(cause), "{refusal}");
    }
}

#[test]
fn values_that_the_sdk_would_cut_or_wrap_are_refused_with_their_limit() {
    for (key, value, limit) in [
        ("target_cu", "16", "0 to 15"),
        ("target_cu", "257", "0 to 15"),
        ("simd_select", "256", "0xF"),
        ("shader_engine_mask", "0", "0x1 to"),
        ("shader_engine_mask", "0x100000000", "0xFFFFFFFF"),
        ("counter_period", "33", "1 to 32"),
        ("counters", "SQ_A SQ_B SQ_C SQ_D SQ_E SQ_F SQ_G SQ_H SQ_I", "at most 8"),
        ("counters", "SQ_WAVES:0", "1 to F"),
        ("kernel_regex", "gemm(", "unclosed group"),
    ] {
        let refusal = Options::default().set(key, value).unwrap_err();
        assert!(refusal.code == "invalid_option" && refusal.message.contains(limit), "{refusal}");
    }
    assert!(Options { target_cu: 257, ..Options::default() }.validate().is_err());
    assert!(options(&[("buffer_size", "256")]).validate().unwrap_err().message.contains("1 MiB"));
    assert!(options(&[("buffer_size", "1T")]).validate().unwrap_err().message.contains("16 GiB"));
}

#[test]
fn options_that_cannot_work_together_are_refused() {
    let conflicts: [&[(&str, &str)]; 7] = [
        &[("counters", "SQ_WAVES")],
        &[("counter_period", "4")],
        &[("counters_target_only", "1")],
        &[("activity", "8"), ("counter_period", "4")],
        &[("selected_regions", "1"), ("consecutive_kernels", "2")],
        &[("serialize_all", "1"), ("consecutive_kernels", "1")],
        &[("rank_variable", "ME")],
    ];
    for settings in conflicts {
        assert_eq!(options(settings).validate().unwrap_err().code, "conflicting_options", "{settings:?}");
    }
    options(&[("activity", "8"), ("counters_target_only", "1"), ("serialize_all", "1")]).validate().unwrap();
}

#[test]
fn what_rocprofv3_drops_is_dropped_in_its_place_and_else_refused() {
    let fitted = |settings: &[(&str, &str)], gpu: Gpu| {
        assert!(options(settings).check_against(&gpu).is_err());
        let (fitted, warnings) = options(&[settings, &[("layout", "rocprofv3")]].concat()).fitted_to(&gpu);
        fitted.check_against(&gpu).unwrap();
        assert_eq!(warnings.iter().map(|warning| &warning.code).collect::<Vec<_>>(), ["option_dropped"]);
        fitted
    };
    assert_eq!(fitted(&[("activity", "8"), ("counters_target_only", "1")], gfx1100()).sampled_counters(), []);
    assert_eq!(fitted(&[("simd_select", "7")], gfx1100()).simd_select, 3);
    assert_eq!(fitted(&[("simd_select", "0")], gfx950()).simd_select, 0xF);

    let other_block = [("counters", "GRBM_COUNT"), ("counter_period", "8"), ("layout", "rocprofv3")];
    options(&other_block).validate().unwrap();
    assert!(options(&other_block[..2]).validate().unwrap_err().message.contains("SQ_*"));
}
