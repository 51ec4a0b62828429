//! GPUs and their users, read from sysfs trees that the tests make.

use att_testkit::driver_tree as tree;

use att_rocm::{Access, Driver, System, busy_warning, idle_gpu, visible_gpus};
use tree::{add_gpu, add_holder, put, set_load};

fn machine(versions: &[u32]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    versions.iter().zip(1..).for_each(|(version, node)| add_gpu(root.path(), node, *version));
    root
}

#[test]
fn gpus_come_in_the_order_of_their_node_numbers() {
    let root = machine(&[90402, 90010, 120001, 80003, 90008, 90500, 90500, 90500, 90500, 110501]);
    let gpus = System::at(root.path()).gpus();
    let chips: Vec<_> = gpus.iter().map(|gpu| gpu.spec.gfx_target.as_deref().unwrap()).collect();
    assert_eq!((&chips[..4], chips[9]), (&["gfx942", "gfx90a", "gfx1201", "gfx803"][..], "gfx1151"));
    assert_eq!((gpus[0].spec.shader_engines, gpus[0].spec.compute_units), (Some(32), Some(304)));
    assert_eq!((gpus[9].index(), gpus[9].pci.as_deref()), (9, Some("0000:0a:00.0")));
    let supports = |index: usize| {
        let supports = gpus[index].supports;
        (supports.thread_trace, supports.counters, supports.builtin_decoder)
    };
    let expected = [(true, true, true), (true, false, true), (false, false, false), (true, true, false)];
    assert_eq!([1, 2, 3, 4].map(supports), expected);
}

#[test]
fn a_gpu_that_cannot_be_opened_has_no_runtime_number() {
    let root = machine(&[90402, 90402]);
    std::fs::remove_file(root.path().join("dev/dri/renderD128")).unwrap();
    let gpus = System::at(root.path()).gpus();
    assert_eq!((gpus[0].device.access, gpus[0].runtime_index), (Access::Missing, None));
    assert_eq!(gpus[0].device.problem().unwrap().code, "device_missing");
    assert_eq!(
        idle_gpu(&visible_gpus(&gpus, None)).map(|gpu| (gpu.index(), gpu.runtime_index)),
        Ok((1, Some(0)))
    );
}

#[test]
fn load_memory_and_queues_each_make_a_gpu_busy() {
    let root = machine(&[90402; 4]);
    set_load(root.path(), 1, 97);
    add_holder(root.path(), 2, 41, "train\x1b", 3 << 30);
    put(root.path(), "sys/class/kfd/kfd/proc/42/queues/0/gpuid", "5003");
    add_holder(root.path(), 4, 41, "train\x1b", 0);
    let gpus = System::at(root.path()).gpus();
    assert_eq!(gpus.iter().map(|gpu| gpu.is_idle()).collect::<Vec<_>>(), [false, false, false, true]);
    assert!(busy_warning(&gpus[1]).unwrap().message.contains("pid 41 (train\\u{1b}, 3072 MiB)"));
    assert_eq!(busy_warning(&gpus[3]), None);
    assert_eq!(idle_gpu(&visible_gpus(&gpus, None)).unwrap().index(), 3);

    let refusal = idle_gpu(&visible_gpus(&gpus, Some("0, gpu-000000000000AB03"))).unwrap_err();
    assert_eq!(refusal.code, "no_idle_gpu");
    assert!(refusal.message.contains("GPU 0: 97% busy") && refusal.message.contains("pid 42"), "{refusal}");
}

#[test]
fn in_a_container_a_holder_does_not_get_the_name_of_another_process() {
    for (namespace, name) in [("pid:[4026531836]", Some("train")), ("pid:[4026532999]", None)] {
        let root = machine(&[90402]);
        add_holder(root.path(), 1, 41, "train", 1 << 30);
        std::fs::create_dir_all(root.path().join("proc/self/ns")).unwrap();
        std::os::unix::fs::symlink(namespace, root.path().join("proc/self/ns/pid")).unwrap();
        assert_eq!(System::at(root.path()).gpus()[0].holders[0].name.as_deref(), name);
    }
}

#[test]
fn a_damaged_or_absent_tree_gives_unknowns() {
    let root = machine(&[]);
    let system = System::at(root.path());
    assert!(!system.driver().loaded);
    assert_eq!(idle_gpu(&visible_gpus(&system.gpus(), None)).unwrap_err().code, "no_gpu");
    put(
        root.path(),
        "sys/class/kfd/kfd/topology/nodes/1/properties",
        "simd_count 4\nsimd_per_cu 0\narray_count x\n?",
    );
    let gpu = &system.gpus()[0];
    assert_eq!((&gpu.spec.gfx_target, gpu.spec.shader_engines, gpu.spec.compute_units), (&None, None, None));
}

#[test]
fn only_a_new_sdk_on_an_old_driver_earns_a_warning() {
    let root = machine(&[90402]);
    let warns = |kfd_version, sdk: &[u32]| {
        Driver { kfd_version, ..System::at(root.path()).driver() }.too_old_for(sdk).is_some()
    };
    assert!(warns(Some([1, 18]), &[1, 4, 1]));
    assert!(
        !warns(Some([1, 18]), &[1, 3, 5]) && !warns(Some([1, 20]), &[1, 5, 0]) && !warns(None, &[1, 5, 0])
    );
}
