//! Times and memory of commands, and of the decoders alone.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use att_decode::DecoderLibrary;
use att_decode::RawCapture;
use att_rocm::{CodeReader, Mapping, ProcessCode};

/// Empties the output folder, and waits for the disk, so that no run pays for another.
fn start(command: &mut Command, output: Option<&Path>) -> (Child, Instant) {
    if let Some(output) = output {
        if output.exists() {
            std::fs::remove_dir_all(output).expect("it was written here");
        }
        std::fs::create_dir(output).expect("it lies in the scratch folder");
    }
    rustix::fs::sync();
    let started = Instant::now();
    (command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().expect("it starts"), started)
}

fn finish(mut child: Child, command: &Command) {
    let mut messages = String::new();
    child.stderr.take().expect("it is piped").read_to_string(&mut messages).expect("text");
    assert!(child.wait().expect("it ends").success(), "{command:?} failed:\n{messages}");
}

/// The wall time of a command that writes in `output`.
pub fn seconds(command: &mut Command, output: Option<&Path>) -> f64 {
    let (child, started) = start(command, output);
    finish(child, command);
    started.elapsed().as_secs_f64()
}

/// The better of two runs in a row. A virtual machine can be twice as slow in memory that was not freed
/// just now, so a first run's time depends on what ran before it.
pub fn warm(mut run: impl FnMut() -> f64) -> f64 {
    run().min(run())
}

/// What a command took, time apart.
#[derive(Debug, Clone, Copy)]
pub struct Usage {
    /// The peak of its resident memory, mapped files included.
    pub resident_mib: f64,
    /// That of its anonymous memory, with its children's.
    pub anonymous_mib: f64,
    /// The busiest thread's share of its CPU time.
    pub busiest_share: f64,
}

/// The kernel keeps neither a peak of anonymous memory nor the time of a thread that has ended. So this samples
/// them, in a run of its own.
pub fn watch(command: &mut Command, output: Option<&Path>) -> Usage {
    let child = start(command, output).0;
    let process = Path::new("/proc").join(child.id().to_string());
    let (mut resident, mut anonymous, mut nanoseconds) = (0, 0, BTreeMap::new());
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| finish(child, command));
        while !waiting.is_finished() {
            resident = resident.max(kib(&process, "VmHWM:"));
            anonymous = anonymous.max(anonymous_kib(&process));
            for thread in threads(&process) {
                let time =
                    read(&thread, "schedstat").split(' ').next().and_then(|word| word.parse::<f64>().ok());
                nanoseconds.extend(time.map(|time| (thread, time)));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    });
    Usage {
        resident_mib: f64::from(resident) / 1024.0,
        anonymous_mib: f64::from(anonymous) / 1024.0,
        busiest_share: nanoseconds.values().copied().fold(0.0, f64::max) / nanoseconds.values().sum::<f64>(),
    }
}

/// Empty if the process or thread has ended.
fn read(folder: &Path, name: &str) -> String {
    std::fs::read_to_string(folder.join(name)).unwrap_or_default()
}

fn threads(process: &Path) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(process.join("task")).into_iter().flatten().flatten().map(|thread| thread.path())
}

fn kib(process: &Path, key: &str) -> u32 {
    let value = |line: &str| line.strip_prefix(key)?.trim().trim_end_matches(" kB").parse().ok();
    read(process, "status").lines().find_map(value).unwrap_or(0)
}

/// Of a process and its descendants.
fn anonymous_kib(process: &Path) -> u32 {
    let children: String = threads(process).map(|thread| read(&thread, "children")).collect();
    let children = children.split_whitespace().map(|child| anonymous_kib(&process.with_file_name(child)));
    kib(process, "RssAnon:") + children.sum::<u32>()
}

/// The parse calls alone, on one thread, with records discarded and each line disassembled once.
pub fn alone(folder: &Path, library: Option<&DecoderLibrary>) -> f64 {
    let capture = RawCapture::find(folder).expect("a capture");
    let mut total = Duration::ZERO;
    for (process, dispatch) in capture.dispatches() {
        let code = ProcessCode::new(process.code_objects.clone(), None);
        dispatch.info.gpu.gfx_target.iter().for_each(|chip| code.prepare(chip));
        for file in &dispatch.traces {
            let (trace, mut reader) =
                (Mapping::open(&file.path).expect("a trace"), CodeReader::new(&code, None, &|pc| pc));
            let started = Instant::now();
            let failure = match library {
                Some(library) => library.parse_and_discard(&trace, &mut reader),
                None => att_sqtt::decode(&trace, &mut reader, &mut |record| {
                    std::hint::black_box(record);
                    ControlFlow::Continue(())
                })
                .failure
                .map(|failure| failure.to_string()),
            };
            total += started.elapsed();
            assert_eq!(failure, None);
        }
    }
    total.as_secs_f64()
}
