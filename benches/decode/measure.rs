//! Times and memory of commands, and of the decoders alone.

use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use att_decode::DecoderLibrary;
use att_decode::RawCapture;
use att_rocm::{CodeReader, Mapping, ProcessCode};

/// Removes the last run's output, and waits for the disk, so that no run pays for another.
fn start(command: &mut Command, output: Option<&Path>) -> (std::process::Child, Instant) {
    if let Some(output) = output.filter(|output| output.exists()) {
        std::fs::remove_dir_all(output).expect("it was written here");
    }
    rustix::fs::sync();
    let started = Instant::now();
    (command.stdout(Stdio::null()).spawn().expect("it starts"), started)
}

/// The wall time of a command that writes `output`.
pub fn seconds(command: &mut Command, output: Option<&Path>) -> f64 {
    let (mut child, started) = start(command, output);
    assert!(child.wait().expect("it ends").success(), "{command:?} failed");
    started.elapsed().as_secs_f64()
}

/// The better of two runs in a row. A virtual machine can be twice as slow in memory that was not freed
/// just now, so a first run's time depends on what ran before it.
pub fn warm(run: impl Fn() -> f64) -> f64 {
    run().min(run())
}

/// The kernel keeps no peak of anonymous memory alone, so this samples it, in a run of its own.
pub fn peak_anonymous_mib(command: &mut Command, output: Option<&Path>) -> f64 {
    let (mut child, mut peak_kib) = (start(command, output).0, 0);
    while child.try_wait().expect("it ends").is_none() {
        peak_kib = peak_kib.max(anonymous_kib(child.id()));
        std::thread::sleep(Duration::from_millis(1));
    }
    assert!(child.wait().expect("it has ended").success(), "{command:?} failed");
    f64::from(peak_kib) / 1024.0
}

/// Of a process and its descendants.
fn anonymous_kib(pid: u32) -> u32 {
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let folder = Path::new("/proc").join(pid.to_string());
    let status = read(folder.join("status"));
    let own = status
        .lines()
        .find_map(|line| line.strip_prefix("RssAnon:")?.trim().trim_end_matches(" kB").parse().ok());
    let threads = std::fs::read_dir(folder.join("task")).into_iter().flatten().flatten();
    let children: String = threads.map(|thread| read(thread.path().join("children"))).collect();
    own.unwrap_or(0) + children.split_whitespace().flat_map(str::parse).map(anonymous_kib).sum::<u32>()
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
