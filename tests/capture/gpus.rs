//! Which GPUs `--gpu` gives the application.

use std::fs;

use serde_json::{Value, json};

use crate::capture::site::{Site, column, remark, says};
use crate::support::Run;
use att_testkit::driver_tree as tree;

const SHOW_GPUS: &str =
    "sh -c 'echo $ROCR_VISIBLE_DEVICES/${HIP_VISIBLE_DEVICES-unset}/${CUDA_VISIBLE_DEVICES-unset}'";
const ROCR: &str = "ROCR_VISIBLE_DEVICES";
const HIP: &str = "HIP_VISIBLE_DEVICES";
const CUDA: &str = "CUDA_VISIBLE_DEVICES";

fn with_gpus(count: u32) -> Site {
    let site = Site::new();
    (1..=count).for_each(|node| tree::add_gpu(&site.path("system"), node, 90402));
    site
}

/// The three lists, as the application gets them.
fn lists(site: &Site, gpu: &str, inherited: &[(&str, &str)]) -> String {
    let mut command = site.launcher(&format!("--gpu {gpu} -- {SHOW_GPUS}"));
    command.envs(inherited.iter().copied()).exits(1).stdout.trim().to_owned()
}

fn refusal(site: &Site, gpu: &str, inherited: &[(&str, &str)]) -> Value {
    let mut command = site.launcher(&format!("--json --gpu {gpu} -- touch ran"));
    let error = command.envs(inherited.iter().copied()).exits(1).json()["error"].take();
    assert!(!site.path("ran").exists());
    error
}

#[test]
fn a_gpu_by_number_needs_no_sysfs_and_leaves_the_list_that_ray_needs() {
    let site = Site::new();
    assert_eq!(lists(&site, "2", &[]), "2/0/unset");
    assert_eq!(lists(&site, "3,1", &[]), "3,1/0,1/unset");
    assert_eq!(refusal(&site, "idle", &[])["code"], "no_gpu");
    says(&site.launcher("--gpu idel -- true").exits(2).stderr, &["idel"]);
}

#[test]
fn a_number_counts_within_the_inherited_lists() {
    for site in [with_gpus(4), with_gpus(0)] {
        for name in [ROCR, HIP, CUDA] {
            assert_eq!(lists(&site, "0", &[(name, "2,3")]), "2/0/unset", "{name}");
            let error = refusal(&site, "2", &[(name, "2,3")]);
            says(&error.to_string(), &["no_such_gpu", &format!("{name}=2,3 has 2 GPUs")]);
        }
        assert_eq!(lists(&site, "1,0", &[(ROCR, "1,2,3"), (HIP, "2,0"), (CUDA, "1")]), "1,3/0,1/unset");
        assert_eq!(refusal(&site, "0", &[(ROCR, "")])["code"], "no_such_gpu");
        assert_eq!(refusal(&site, "GPU-000000000000ab01", &[(ROCR, "2,3")])["code"], "no_such_gpu");
        assert_eq!(refusal(&site, "1,1", &[])["code"], "gpu_repeated");
    }
}

#[test]
fn the_manifests_command_picks_the_same_gpu_under_the_same_lists() {
    let site = with_gpus(4);
    tree::set_load(&site.path("system"), 3, 97);
    let manifest = site.launcher("collect --dry-run --gpu idle -- true").env(ROCR, "2,3").succeeds().json();
    assert_eq!(manifest["gpu"], "3");
    says(manifest["command_display"].as_str().unwrap(), &["--gpu 1 "]);
}

#[test]
fn a_gpu_that_is_not_there_is_refused_with_those_that_are() {
    let site = with_gpus(4);
    for gpu in ["9", "0,4", "GPU-1234"] {
        let error = refusal(&site, gpu, &[]).to_string();
        says(&error, &["no_such_gpu", "has 4 GPUs", "GPU 3: gfx942, GPU-000000000000ab04"]);
    }
    fs::remove_dir_all(site.path("system/dev/dri")).unwrap();
    assert_eq!(refusal(&site, "0", &[])["code"], "device_missing");
}

#[test]
fn an_id_that_partitions_share_is_refused_and_their_numbers_offered() {
    let site = with_gpus(3);
    let second = site.path("system/sys/class/kfd/kfd/topology/nodes/2/properties");
    let properties = fs::read_to_string(&second).unwrap();
    fs::write(second, properties.replace(&0xAB02.to_string(), &0xAB01.to_string())).unwrap();
    let error = refusal(&site, "GPU-000000000000ab01", &[]).to_string();
    says(&error, &["gpu_ambiguous", "fits 2 GPUs", "GPU 0: gfx942", "GPU 1: gfx942", "number"]);
    assert_eq!(lists(&site, "1", &[]), "1/0/unset");
    assert_eq!(lists(&site, "GPU-000000000000AB03", &[]), "GPU-000000000000AB03/0/unset");
    assert_eq!(refusal(&site, "idle", &[(ROCR, "GPU-000000000000ab01")])["code"], "no_gpu");
}

#[test]
fn an_idle_gpu_is_picked_inside_the_allocation_and_a_busy_one_earns_a_warning() {
    let site = Site::new();
    let system = site.path("system");
    (1..=4).for_each(|node| tree::add_gpu(&system, node, 90402));
    tree::set_load(&system, 1, 97);
    tree::add_holder(&system, 2, 4711, "trainer", 1 << 30);
    let idle = || site.launcher(&format!("--gpu idle -- {SHOW_GPUS}"));
    assert_eq!(idle().exits(1).stdout, "2/0/unset\n");
    assert_eq!(idle().env("ROCR_VISIBLE_DEVICES", "0,3").exits(1).stdout, "3/0/unset\n");
    says(&idle().env("HIP_VISIBLE_DEVICES", "0,1").exits(1).stderr, &["every GPU is in use"]);

    let (manifest, finished) = site.capture("--gpu 1", "", 0);
    assert_eq!(finished.stderr.matches("pid 4711").count(), 1);
    remark(&manifest, "gpu_busy");
    assert_eq!(column(&manifest["dispatches"], "gpu_index"), json!([1]));
}
