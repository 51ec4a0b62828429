//! Which source files are read: never one that a stranger's debug information chooses.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use att_testkit::{TempDir, scratch};
use serde_json::{Value, json};

use crate::decode::{CODE_OBJECT, UI, decode, demo};
use crate::support::{BINARY, Run, att_launch, files_holding, patch, rename_source};

const SECRET: &str = "aws_secret = dummy\n";

/// A reader's folder with a secret in it, and a capture that someone sent.
struct Reader {
    home: TempDir,
    sent: TempDir,
}

impl Reader {
    fn new() -> Self {
        let reader = Self { home: scratch(), sent: demo() };
        fs::remove_file(reader.sent.path().join(att_demo::SOURCE_FILE)).unwrap();
        for name in [".aws/credentials", "secret_notes_1.txt", "private/token.txt", "kernels/main_k.hip"] {
            fs::create_dir_all(reader.path(name).parent().unwrap()).unwrap();
            fs::write(reader.path(name), SECRET).unwrap();
        }
        fs::create_dir(reader.path("src")).unwrap();
        reader
    }

    /// The sent code names that file, with no MD5.
    fn naming(name: &str) -> Self {
        let reader = Self::new();
        rename_source(&reader.sent.path().join(CODE_OBJECT), name);
        reader
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().canonicalize().unwrap().join(name)
    }

    /// Decodes and explains the capture in the reader's folder, and returns the files that were copied.
    #[track_caller]
    fn copied(&self, flags: &[&str]) -> Value {
        let output = scratch();
        let mut command = decode(self.sent.path());
        command.args(flags).arg("--json").arg("--output").arg(output.path()).current_dir(&self.home);
        let sources = command.succeeds().json()["dispatches"][0]["sources"].clone();
        let mut export = att_launch(["export", "--table", "code", "--output"]);
        export.arg(output.path().join("code.csv")).arg(self.sent.path()).args(flags);
        export.current_dir(&self.home).succeeds();
        assert_eq!(sources == json!([]), files_holding(output.path(), SECRET.trim()).is_empty());
        sources
    }

    /// The files with the secret in a root that a replay of the sent capture has made.
    fn replayed(&self) -> usize {
        let root = scratch();
        let mut command = att_launch(["--output"]);
        command.arg(root.path()).args(["--", BINARY, "replay"]).arg(self.sent.path());
        command.current_dir(&self.home).succeeds();
        files_holding(root.path(), SECRET.trim()).len()
    }
}

#[test]
fn debug_information_cannot_choose_a_file_of_the_readers() {
    let with_md5 = Reader::new();
    patch(&with_md5.sent.path().join(CODE_OBJECT), att_demo::SOURCE_FILE.as_bytes(), b"./.aws/credentials");
    assert_eq!((with_md5.copied(&[]), with_md5.replayed()), (json!([]), 0));
    for name in ["./.aws/credentials", "secret_notes_1.txt", "kernels/main_k.hip"] {
        assert_eq!(Reader::naming(name).copied(&[]), json!([]), "{name}");
    }
}

#[test]
fn a_capture_that_is_put_among_the_readers_files_gets_none_of_them() {
    let reader = Reader::naming("secret_notes_1.txt");
    fs::write(reader.sent.path().join("secret_notes_1.txt"), SECRET).unwrap();
    assert_eq!(reader.copied(&[]), json!([]));
}

#[test]
fn a_source_dir_is_never_left_and_keeps_its_hidden_files() {
    let reader = Reader::naming("../private/token.t");
    fs::write(reader.path("private/token.t"), SECRET).unwrap();
    assert_eq!(reader.copied(&["--source-dir", "src"]), json!([]));

    let reader = Reader::naming("secret_notes_1.txt");
    symlink("../secret_notes_1.txt", reader.path("src/secret_notes_1.txt")).unwrap();
    assert_eq!(reader.copied(&["--source-dir", "src"]), json!([]));
    assert_eq!(Reader::naming("./.aws/credentials").copied(&["--source-dir", "."]), json!([]));

    let reader = Reader::naming("kernels/main_k.hip");
    let listed = json!([{"path": "./kernels/main_k.hip", "from": reader.path("kernels/main_k.hip")}]);
    assert_eq!(reader.copied(&["--source-dir", "kernels"]), listed);
}

#[test]
fn a_capture_on_this_machine_copies_its_source_but_a_replay_nothing_else() {
    assert_eq!(Reader::naming("kernels/main_k.hip").replayed(), 1);
    assert_eq!(Reader::naming("./.aws/credentials").replayed(), 0);
    assert_eq!(Reader::naming("secret_notes_1.txt").replayed(), 0);
}

#[test]
fn an_injected_tool_copies_its_source_however_it_decodes() {
    for mode in ["auto", "in-process"] {
        let (reader, root) = (Reader::naming("kernels/main_k.hip"), scratch());
        let exports = att_launch(["env", "--decode", mode, "--output"]).arg(root.path()).succeeds().stdout;
        let mut shell = std::process::Command::new("sh");
        crate::support::isolate(&mut shell).args([
            "-c",
            &format!("{exports}exec \"$0\" replay \"$1\""),
            BINARY,
        ]);
        shell.arg(reader.sent.path()).current_dir(&reader.home).succeeds();
        assert_eq!(files_holding(root.path(), SECRET.trim()).len(), 1, "{mode}");
    }
}

#[test]
fn only_the_file_with_the_right_md5_is_taken_from_disk() {
    let (sent, work) = (demo(), scratch());
    let source = work.path().join(att_demo::SOURCE_FILE);
    fs::rename(sent.path().join(att_demo::SOURCE_FILE), &source).unwrap();
    let summary = |flags: &[&str]| {
        decode(sent.path())
            .args(flags)
            .arg("--output")
            .arg(scratch().path())
            .current_dir(&work)
            .succeeds()
            .stdout
    };
    assert!(summary(&[]).contains("Source copied: ./"));
    fs::write(source, "edited\n".repeat(200)).unwrap();
    for flags in [&[][..], &["--source-dir", "."]] {
        assert!(summary(flags).contains("Source not copied: ./synthetic_gemm.hip"), "{flags:?}");
    }
}

#[test]
fn the_roots_own_copy_is_shown_whichever_part_is_named() {
    for has_md5 in [true, false] {
        let (work, root) = (demo(), scratch());
        if !has_md5 {
            rename_source(&work.path().join(CODE_OBJECT), att_demo::SOURCE_FILE);
        }
        let mut capture = att_launch(["--output"]);
        capture.arg(root.path()).args(["--", BINARY, "replay", "."]).current_dir(&work).succeeds();
        fs::write(work.path().join(att_demo::SOURCE_FILE), "edited\n".repeat(200)).unwrap();
        let named = |part: &str| {
            crate::decode::files(root.path())
                .into_values()
                .find(|path| path.to_str().unwrap().ends_with(part))
        };
        let (trace, ui) = (named(".att").unwrap(), named("code.json").unwrap().with_file_name(""));
        let check = |path: &Path| {
            let listing =
                att_launch(["report", "--show", "listing"]).arg(path).current_dir(&work).succeeds().stdout;
            assert!(
                listing.contains("barrier") && listing.contains("__builtin") && !listing.contains("edited"),
                "{listing}"
            );
        };
        [&trace, trace.parent().unwrap()].into_iter().for_each(check);
        fs::rename(ui, root.path().join("before the fix")).unwrap();
        [&trace, root.path()].into_iter().for_each(check);
    }
}

#[test]
fn a_journal_cannot_choose_the_libraries_that_are_loaded() {
    let (sent, planted) = (demo(), scratch());
    att_decoder_standin::install(planted.path(), att_decoder_standin::Release::V0_2_0);
    let sdk = planted.path().join("librocprofiler-sdk.so");
    fs::write(&sdk, "").unwrap();
    let journal = fs::read_to_string(sent.path().join("journal.jsonl")).unwrap();
    let (head, rest) = journal.split_once('\n').unwrap();
    let mut head: Value = serde_json::from_str(head).unwrap();
    head["process"]["sdk_path"] = json!(sdk);
    let root = scratch();
    let folder = root.path().join("root/process");
    fs::create_dir(root.path().join("root")).unwrap();
    fs::rename(sent.path(), &folder).unwrap();
    fs::write(folder.join("journal.jsonl"), format!("{head}\n{rest}")).unwrap();
    let stdout = crate::decode::decode_with("auto", &folder).succeeds().stdout;
    assert!(folder.join(UI).is_dir() && !stdout.contains(planted.path().to_str().unwrap()), "{stdout}");
}
