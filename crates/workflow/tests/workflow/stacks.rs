use std::fs;
use std::os::unix::fs::PermissionsExt;

use att_capture::Options;
use att_rocm::System;
use att_workflow::stack::Stack;

/// A tree of files cannot answer the call for KFD's version, so the end-to-end tests cannot show this.
#[test]
fn a_new_sdk_on_an_old_driver_is_made_to_use_hsa() {
    let forces_hsa = |sdk: &str, kfd_version, options: &Options| {
        let venv = tempfile::tempdir().unwrap();
        let wheel = venv.path().join("lib/python3.12/site-packages/_rocm_sdk_core/lib");
        let python = venv.path().join("bin/python");
        for file in [&wheel.join(format!("librocprofiler-sdk.so.{sdk}")), &python] {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        fs::write(venv.path().join("pyvenv.cfg"), "").unwrap();
        fs::set_permissions(&python, fs::Permissions::from_mode(0o755)).unwrap();
        let mut stack = Stack::of(&[python.into()], venv.path(), &System::at(venv.path()), |_| None);
        stack.driver.kfd_version = kfd_version;
        stack.variables(options).contains(&("ROCPROFILER_SQTT_FORCE_HSA".into(), Some("1".into())))
    };
    let tracing = Options::default();
    assert!(forces_hsa("1.4.1", Some([1, 18]), &tracing));
    assert!(forces_hsa("1", Some([1, 18]), &tracing), "an SDK of unknown version may be new");
    assert!(!forces_hsa("1.3.5", Some([1, 18]), &tracing));
    assert!(!forces_hsa("1.4.1", Some([1, 20]), &tracing));
    assert!(!forces_hsa("1.4.1", None, &tracing));
    assert!(!forces_hsa("1.4.1", Some([1, 18]), &Options { list_only: true, ..Options::default() }));
}
