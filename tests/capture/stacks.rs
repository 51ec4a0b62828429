//! What a capture does about the ROCm stacks that people have, on installations that the tests make.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use att_testkit::project_root;
use serde_json::Value;

use crate::capture::site::{Site, remark, says};
use crate::support::Run;
use att_testkit::driver_tree as tree;

const INTERPOSITION: &str = "ROCPROFILER_QUEUE_INTERPOSITION";
const REGISTER_LIBRARY: &str = "ROCPROFILER_REGISTER_LIBRARY";
const REGISTER: &str = "librocprofiler-register.so.0";
const SONAME: &str = "librocprofiler-sdk.so.1";
const ROCTX: &str = "librocprofiler-sdk-roctx.so.1";
const PACKAGES: &str = "lib/python3.12/site-packages";

/// A site whose machine has a GPU that can be opened.
fn machine() -> Site {
    let site = Site::new();
    tree::add_gpu(&site.path("system"), 1, 90402);
    site
}

/// Makes empty files with these names.
fn install(site: &Site, folder: &str, names: &[&str]) {
    names.iter().for_each(|name| tree::put(&site.path(folder), name, ""));
}

fn script(site: &Site, path: &str, text: &str) {
    tree::put(&site.path(""), path, text);
    fs::set_permissions(site.path(path), fs::Permissions::from_mode(0o755)).unwrap();
}

/// A Python environment whose `python` prints its variables, with these libraries in a wheel.
fn python(site: &Site, prefix: &str, wheel: &str, libraries: &[&str]) {
    script(site, &format!("{prefix}/bin/python"), "#!/bin/sh\nenv");
    install(site, prefix, &["pyvenv.cfg"]);
    install(site, &format!("{prefix}/{wheel}/lib"), libraries);
}

/// Compiles C text, with these flags, to that path.
fn compile(site: &Site, path: &str, text: &str, flags: &[&str]) {
    site.write("source.c", text);
    fs::create_dir_all(site.path(path).parent().unwrap()).unwrap();
    Command::new("cc")
        .args(["source.c", "-fPIC", "-o", path])
        .args(flags)
        .current_dir(site.path(""))
        .succeeds();
}

/// The launcher, with `rocm` in the site as the machine's ROCm and no Python environment active.
fn launcher(site: &Site, words: &str) -> Command {
    let mut command = site.launcher(words);
    for name in ["VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_EXE", "MAMBA_ROOT_PREFIX", "PYTHONPATH", "LD_PRELOAD"]
    {
        command.env_remove(name);
    }
    command.env("ROCM_PATH", site.path("rocm"));
    command
}

/// A variable of an application that prints them all.
fn variable(command: &mut Command, name: &str) -> Option<String> {
    let finished = command.finish();
    assert!(finished.stdout.contains("ROCP_TOOL_LIBRARIES="), "{finished:#?}");
    finished.stdout.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
}

fn error(command: &mut Command, status: i32) -> Value {
    command.exits(status).json()["error"].take()
}

#[test]
fn modes_without_a_dispatch_trace_keep_an_older_sdk_off_its_inline_queues() {
    let modes = ["kernels", "--consecutive-kernels 2", "collect --selected-regions"];
    for (version, expected) in [("1.3.2", Some("0")), ("1.4.1", Some("0")), ("1.4.2", None)] {
        let site = machine();
        install(&site, "rocm/lib", &[&format!("librocprofiler-sdk.so.{version}")]);
        for mode in modes {
            let run = || launcher(&site, &format!("{mode} -- env"));
            assert_eq!(variable(&mut run(), INTERPOSITION).as_deref(), expected, "{mode} on {version}");
            assert_eq!(variable(run().env(INTERPOSITION, "1"), INTERPOSITION).unwrap(), "1");
        }
        assert_eq!(variable(&mut launcher(&site, "--dispatch 2 -- env"), INTERPOSITION), None);
        let injected = launcher(&site, "env --json --selected-regions").succeeds().json();
        assert_eq!(injected["variables"][INTERPOSITION].as_str(), expected);
    }
}

#[test]
fn an_sdk_whose_name_has_no_version_is_asked() {
    let source = fs::read_to_string(project_root().join("tests/machine/libraries.c")).unwrap();
    for (minor, expected) in [("-DSDK=3", Some("0")), ("-DSDK=5", None)] {
        let site = machine();
        compile(&site, &format!("rocm/lib/{SONAME}"), &source, &["-shared", minor]);
        assert_eq!(variable(&mut launcher(&site, "kernels -- env"), INTERPOSITION).as_deref(), expected);
    }
}

#[test]
fn a_new_sdk_on_an_overflowing_rocr_earns_a_warning_before_the_run() {
    let site = machine();
    install(&site, "rocm/lib", &["librocprofiler-sdk.so.1.3.2", "libhsa-runtime64.so.1.18.70203"]);
    let plan = |flags| launcher(&site, &format!("collect --dry-run {flags} -- true")).succeeds().json();
    says(&remark(&plan("--selected-regions"), "queue_overflow").to_string(), &["ROCm 7.2 ", "can hang"]);
    assert_eq!(plan("")["warnings"], serde_json::json!([]));
}

#[test]
fn a_segfault_names_the_overflow_unless_the_release_rules_it_out() {
    let torch = "torch/lib/libhsa-runtime64.so";
    let cases: [(&[&str], _); 6] = [
        (&["rocm/lib/libhsa-runtime64.so.1.18.70203"], Some("the ROCr of ROCm 7.2 overflows")),
        (&["rocm/lib/libhsa-runtime64.so.1.18.70101"], None),
        (&[torch, "torch-2.12.0+rocm7.2.dist-info"], Some("the ROCr of ROCm 7.2 overflows")),
        (&["_rocm_sdk_core/lib/libhsa-runtime64.so.1", "rocm_sdk_core-7.12.0.dist-info"], Some("ROCm 7.12 ")),
        (&["_rocm_sdk_core/lib/libhsa-runtime64.so.1", "rocm_sdk_core-7.13.0.dist-info"], None),
        (&[torch], Some("its ROCm release is unknown")),
    ];
    for (files, expected) in cases {
        let site = machine();
        install(&site, "", files);
        for words in
            ["--json -- REPLAY --crash segv", "kernels --json -- sh -c 'REPLAY --crash segv; exit $?'"]
        {
            let hint =
                error(launcher(&site, words).env("PYTHONPATH", site.path("")), 139)["hint"].to_string();
            match expected {
                Some(cause) => says(&hint, &[cause, "without graphs", "ROCm 7.13"]),
                None => assert!(!hint.contains("overflow"), "{hint}"),
            }
        }
        let aborted = error(&mut launcher(&site, "--json -- REPLAY --crash abort"), 134);
        assert!(!aborted.to_string().contains("overflow"), "{aborted}");
    }
}

#[test]
fn a_wheel_is_found_in_the_python_that_the_command_runs() {
    let site = machine();
    install(&site, "rocm/lib", &[REGISTER, "librocprofiler-sdk.so"]);
    let wheel = format!("{PACKAGES}/_rocm_sdk_core");
    for prefix in ["venv", "project/.venv", "forge/envs/gpu"] {
        python(&site, prefix, &wheel, &[REGISTER, SONAME]);
    }
    python(&site, "fedora", &wheel.replace("lib/", "lib64/"), &[REGISTER, SONAME]);
    script(&site, "train.py", &format!("#!{}", site.path("venv/bin/python").display()));
    script(
        &site,
        "project/src/tool.py",
        &format!("#!/usr/bin/env -S {} run --script", site.path("uv").display()),
    );
    for runner in ["uv", "forge/bin/conda"] {
        script(&site, runner, "#!/bin/sh\nenv");
    }
    install(&site, "project", &["pyproject.toml"]);
    for words in [
        "-- venv/bin/python train.py",
        "kernels -- fedora/bin/python",
        "--cwd venv -- bin/python",
        "-- ./train.py",
        "-- timeout 60 venv/bin/python",
        "-- sh -c 'venv/bin/python train.py'",
        "--cwd project/src -- ../../uv run train.py",
        "--cwd project/src -- ./tool.py",
        "-- ./uv run --project project train.py",
        "-- forge/bin/conda run -n gpu python train.py -p 3",
        "-- forge/bin/conda run --prefix=venv python train.py -n 3",
    ] {
        assert_eq!(
            variable(&mut launcher(&site, words), REGISTER_LIBRARY).as_deref(),
            Some(SONAME),
            "{words}"
        );
    }
    let injected = launcher(&site, "env --json -- venv/bin/python").succeeds().json();
    assert_eq!(injected["variables"][REGISTER_LIBRARY], SONAME);
    let mut active = launcher(&site, "-- env");
    assert_eq!(variable(active.env("VIRTUAL_ENV", site.path("fedora")), REGISTER_LIBRARY).unwrap(), SONAME);
    let mut own = launcher(&site, "-- venv/bin/python");
    assert_eq!(variable(own.env(REGISTER_LIBRARY, "mine.so"), REGISTER_LIBRARY).unwrap(), "mine.so");
}

#[test]
fn the_active_environments_need_is_not_put_on_another_python() {
    let site = machine();
    install(&site, "rocm/lib", &[REGISTER, "librocprofiler-sdk.so", SONAME]);
    python(&site, "old", &format!("{PACKAGES}/torch"), &[REGISTER]);
    python(&site, "new", &format!("{PACKAGES}/torch"), &[REGISTER, "librocprofiler-sdk.so"]);
    let named =
        |words| variable(launcher(&site, words).env("VIRTUAL_ENV", site.path("old")), REGISTER_LIBRARY);
    assert_eq!(named("-- old/bin/python").unwrap(), site.path("rocm/lib").join(SONAME).to_str().unwrap());
    assert_eq!(named("-- new/bin/python"), None);
}

#[test]
fn a_device_that_cannot_be_opened_is_why_the_tool_was_not_loaded() {
    let site = machine();
    install(&site, "rocm/lib", &[SONAME]);
    let cause = || error(&mut launcher(&site, "--json -- true"), 1).to_string();
    fs::remove_file(site.path("system/dev/dri/renderD128")).unwrap();
    says(&cause(), &["device_missing", "/dev/dri/renderD128 does not exist"]);
    fs::remove_file(site.path("system/dev/kfd")).unwrap();
    says(&cause(), &["device_missing", "never loaded: /dev/kfd does not exist", "--device /dev/kfd"]);
    // A folder cannot be opened for writing, even by root.
    fs::create_dir(site.path("system/dev/kfd")).unwrap();
    says(&cause(), &["device_permission_denied", "may not open /dev/kfd", "join the group"]);
    for words in ["-- false", "kernels -- false"] {
        says(&launcher(&site, words).exits(1).stderr, &["may not open /dev/kfd", "exited with status 1"]);
    }
    fs::remove_dir_all(site.path("system")).unwrap();
    says(&cause(), &["tool_not_loaded", "/dev/kfd does not exist and amdgpu is not loaded"]);
    tree::put(&site.path("system"), "dev/dxg", "");
    assert!(cause().contains("sudo") && !cause().contains("/dev/kfd"), "WSL has no such device: {}", cause());
}

#[test]
fn a_hip_that_was_built_without_the_register_library_is_named() {
    let site = machine();
    install(&site, "rocm/lib", &[SONAME]);
    let hip = "int hipGetDeviceCount(void) { return 0; }";
    compile(&site, "forge/lib/libamdhip64.so", hip, &["-shared"]);
    let program = "int hipGetDeviceCount(void); int main(void) { return hipGetDeviceCount(); }";
    compile(&site, "app", program, &["-Lforge/lib", "-lamdhip64", "-Wl,-rpath,$ORIGIN/forge/lib"]);
    let cause = || error(&mut launcher(&site, "--json -- ./app"), 1).to_string();
    says(&cause(), &["the application's runtime", "forge/lib/libamdhip64.so", "loads no tools"]);

    compile(&site, "forge/lib/librocprofiler-register.so", "int unused;", &["-shared"]);
    let linked = ["-shared", "-Wl,--no-as-needed,-rpath,$ORIGIN", "-Lforge/lib", "-lrocprofiler-register"];
    compile(&site, "forge/lib/libamdhip64.so", hip, &linked);
    says(&cause(), &["no process started HIP or HSA"]);
}

#[test]
fn rocrs_own_switch_is_named() {
    let site = machine();
    let cause = |value| error(launcher(&site, "--json -- true").env("HSA_TOOLS_DISABLE_REGISTER", value), 1);
    assert_eq!(cause("1")["hint"], "unset HSA_TOOLS_DISABLE_REGISTER");
    assert!(!cause("0").to_string().contains("HSA_TOOLS"));
}

#[test]
fn under_wsl_rocr_is_asked_to_register() {
    const SWITCH: &str = "HSA_TOOLS_DISABLE_REGISTER";
    assert_eq!(variable(launcher(&machine(), "-- env").env_remove(SWITCH), SWITCH), None);
    let site = Site::new();
    tree::put(&site.path("system"), "dev/dxg", "");
    assert_eq!(variable(launcher(&site, "-- env").env_remove(SWITCH), SWITCH).unwrap(), "0");
    assert_eq!(variable(launcher(&site, "-- env").env(SWITCH, "1"), SWITCH).unwrap(), "1");
}

#[test]
fn a_register_library_without_an_sdk_is_told_before_the_application_aborts() {
    let site = machine();
    if site.launcher("probe").succeeds().json()["sdks"]["tried"].to_string().contains("librocprofiler-sdk.so")
    {
        return att_testkit::say_skipped("this machine has an SDK, which would be named");
    }
    install(&site, "rocm/lib", &[REGISTER]);
    let finished = launcher(&site, "--output out -- sh -c 'echo started >&2; kill -ABRT $$'").exits(134);
    let (before, after) = finished.stderr.split_once("started").unwrap();
    says(before, &["librocprofiler-register.so.0 aborts", "install the package rocprofiler-sdk"]);
    says(after, &["never loaded: no rocprofiler-sdk was found"]);
    assert!(!after.contains("sudo"), "{after}");
    remark(&site.manifest("out"), "sdk_not_found");
    says(&launcher(&site, "env").succeeds().stderr, &["install the package rocprofiler-sdk"]);
}

#[test]
fn a_range_preloads_the_roctx_of_the_applications_own_rocm() {
    let site = machine();
    let (wheel, library) = (format!("{PACKAGES}/_rocm_sdk_core"), "int unused;");
    python(&site, "venv", &wheel, &[REGISTER, SONAME]);
    python(&site, "stock", &format!("{PACKAGES}/torch"), &["libroctx64.so"]);
    let (of_wheel, of_system) = (format!("venv/{wheel}/lib/{ROCTX}"), format!("rocm/lib/{ROCTX}"));
    for path in [&of_wheel, &of_system, "users.so"] {
        compile(&site, path, library, &["-shared"]);
    }
    let whole = |path: &str| site.path(path).display().to_string();
    let preloaded = |words| variable(&mut launcher(&site, words), "LD_PRELOAD");
    assert_eq!(preloaded("--roctx-range step -- env"), Some(whole(&of_system)));
    assert_eq!(preloaded("kernels --roctx-range step -- venv/bin/python"), Some(whole(&of_wheel)));
    assert_eq!(preloaded("-- venv/bin/python"), None);
    assert_eq!(preloaded("--roctx-range step -- stock/bin/python"), None);
    let plan = launcher(&site, "collect --dry-run --roctx-range step -- stock/bin/python").succeeds().json();
    says(&remark(&plan, "roctx_not_found").to_string(), &["torch/lib has no librocprofiler-sdk-roctx.so"]);

    let after = |own: &str| {
        variable(
            launcher(&site, "--roctx-range step -- venv/bin/python").env("LD_PRELOAD", own),
            "LD_PRELOAD",
        )
    };
    assert_eq!(after(&whole("users.so")).unwrap(), format!("{}:{}", whole("users.so"), whole(&of_wheel)));
    assert_eq!(after(&whole(&of_system)).unwrap(), whole(&of_system));

    symlink("venv", site.path("my venv")).unwrap();
    let blank = launcher(&site, "env --roctx-range step -- 'my venv/bin/python'").succeeds();
    assert!(!blank.stdout.contains("LD_PRELOAD") && blank.stderr.contains("LD_PRELOAD cannot name"));
}

#[test]
fn an_empty_trace_on_rdna_shows_the_power_level() {
    let site = Site::new();
    let system = site.path("system");
    let mentions = |version, level, scenario, status| {
        tree::add_gpu(&system, 1, version);
        tree::put(&system, "sys/class/drm/renderD128/device/power_dpm_force_performance_level", level);
        site.capture("", scenario, status).1.stderr.contains(&format!("performance_level={level}"))
    };
    assert!(mentions(110000, "auto", "--fault empty", 1));
    assert!(mentions(120001, "auto", "--fault zeros", 1));
    assert!(!mentions(110000, "auto", "", 0));
    assert!(!mentions(110000, "profile_standard", "--fault empty", 1));
    assert!(!mentions(90402, "auto", "--fault empty", 1));
}
