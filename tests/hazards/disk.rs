//! Hazards of the file system. Those that need a mount get a namespace and a tmpfs of their own.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use super::{BOTH_WAYS, Hazard, Way, assert_unharmed, bundles};
use crate::machine::scene::skip;
use crate::support::{Finished, Run, att_launch, isolate};

/// Runs `command` with a new tmpfs on `$DISK`, and copies what it leaves there to `$DISK.kept`.
fn on_own_disk(command: &Command, disk: &Path, mount_options: &str) -> Option<Finished> {
    fs::create_dir_all(disk).unwrap();
    let unshared = |script: &str| {
        let mut outer = Command::new("unshare");
        isolate(&mut outer).args(["-rm", "sh", "-c", script, "sh"]).env("DISK", disk);
        outer
    };
    let mount = format!("mount -t tmpfs -o {mount_options} none \"$DISK\"");
    if !unshared(&mount).output().is_ok_and(|probe| probe.status.success()) {
        return skip("this user cannot mount a tmpfs in a namespace (unshare -rm)");
    }
    let mut outer =
        unshared(&format!("{mount} && \"$@\"; status=$?; cp -r \"$DISK\" \"$DISK.kept\"; exit $status"));
    outer.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Some(outer.arg(command.get_program()).args(command.get_args()).finish())
}

/// The application runs as ever. The launcher fails, since it has no bundle to show, and both say why.
fn assert_told(way: Way, run: &Finished, cause: &str) {
    assert!(run.stdout == "unharmed\n" && run.stderr.contains(cause), "{way:?}: {run:#?}");
    assert_eq!(run.status.code(), Some((way == Way::Launcher).into()), "{run:#?}");
}

/// The disk goes bad after the first trace, which must still decode from a copy.
fn disk_goes_bad(sabotage: &str, cause: &str) {
    let hazard = Hazard::new("meddle").argument(sabotage);
    for way in BOTH_WAYS {
        let disk = hazard.root(way);
        let Some(run) = on_own_disk(&hazard.traced(way, &disk.join("root")), &disk, "size=8m") else {
            return;
        };
        assert_told(way, &run, cause);
        let kept = disk.with_extension("kept").join("root");
        assert_eq!(bundles(&kept).len(), 0, "a bundle looks whole");
        att_launch(["decode"]).arg(&kept).succeeds();
        assert_eq!(bundles(&kept).len(), 1);
    }
}

#[test]
fn a_full_disk() {
    disk_goes_bad("cat /dev/zero >\"$DISK/filler\" 2>/dev/null; true", "No space left");
}

#[test]
fn an_output_folder_that_turns_read_only() {
    disk_goes_bad("mount --bind -o ro \"$DISK\" \"$DISK\"", "Read-only");
}

#[test]
fn an_output_folder_that_is_read_only_from_the_start() {
    let hazard = Hazard::new("meddle").argument("true");
    let disk = hazard.scene.path("disk");
    let run = |way| on_own_disk(&hazard.traced(way, &disk.join("root")), &disk, "ro");
    let Some((injected, launched)) = run(Way::Injected).zip(run(Way::Launcher)) else { return };
    assert_told(Way::Injected, &injected, "Read-only");
    // The launcher refuses before a long run is wasted.
    assert!(launched.stdout.is_empty() && launched.stderr.contains("Read-only"), "{launched:#?}");
}

#[test]
fn an_output_folder_that_is_removed() {
    let hazard = Hazard::new("meddle").argument("rm -r \"$DOOMED\"");
    for way in BOTH_WAYS {
        let root = hazard.root(way);
        assert_told(way, &hazard.traced(way, &root).env("DOOMED", &root).finish(), "removed");
    }
}

#[test]
fn a_noexec_cache_folder() {
    let hazard = Hazard::new("meddle").argument("true").options(&[]);
    let (cache, root) = (hazard.scene.path("cache"), hazard.root(Way::Launcher));
    let mut command = hazard.traced(Way::Launcher, &root);
    command.env("XDG_CACHE_HOME", &cache).env("HOME", &cache).env("XDG_RUNTIME_DIR", &cache);
    command.env("TMPDIR", hazard.scene.path(""));
    let Some(run) = on_own_disk(&command, &cache, "noexec") else { return };
    assert!(run.status.success() && run.stdout == "unharmed\n", "{run:#?}");
    hazard.assert_nothing_lost(&root, 1);
}

#[test]
fn paths_with_blanks_colons_and_bytes_that_are_not_utf8() {
    let odd = OsStr::from_bytes(b"a b:c'$d\xFF\xFE");
    let mut hazard = Hazard::new("meddle").argument("true").options(&[]);
    let folder = hazard.scene.path(odd);
    fs::create_dir(&folder).unwrap();
    fs::rename(std::mem::replace(&mut hazard.scene.capture, folder.join(odd)), folder.join(odd)).unwrap();
    let alone = hazard.alone().succeeds();
    for way in BOTH_WAYS {
        let root = folder.join(format!("{way:?} \u{e9}"));
        let mut command = hazard.traced(way, &root);
        command.current_dir(&folder).env("XDG_CACHE_HOME", &folder).env("HOME", hazard.scene.path(""));
        assert_unharmed(way, &command.finish(), &alone);
        hazard.assert_nothing_lost(&root, 1);
    }
}
