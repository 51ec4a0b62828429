//! The traces that are measured, and the sums that show a fast result to be right.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use att_testkit::{Shared, TempDir, entries};

/// Hits, latency, stall and idle, summed over a stats CSV.
type Sums = [u64; 4];

pub const FIFO: &str = "gfx1030-navi2_fifo";
pub const SCALED_GFX950: &str = "scaled gfx950";
pub const LONG_WAVES: &str = "long waves";

/// All but the last are small, and are measured only on request.
const REAL: [&str; 7] = [
    "gfx942-aster_load",
    "gfx942-mi300_gemmv2",
    "gfx942-mi300_perf",
    "gfx950-triton_gemm_before",
    "gfx1150-strix",
    "gfx1201-navi4_float",
    FIFO,
];

/// Real traces whose waves are repeated up to 100 MB, with the sums of AMD's decoder 0.2.0.
const SCALED: [(&str, &str, Sums); 2] = [
    (SCALED_GFX950, "gfx950-triton_gemm_before", [11_809_440, 181_657_696, 131_418_252, 8_422_604]),
    ("scaled gfx1200", "gfx1200-navi4_sdata", [32_318_704, 347_767_805, 175_449_637, 154_064_966]),
];

pub struct Trace {
    pub name: String,
    pub folder: PathBuf,
    sums: Option<Sums>,
    _copy: Option<TempDir>,
}

fn shared() -> Shared {
    Shared::find()
        .expect("give the folders of your own captures, as the reference captures are not in ../shared")
}

pub fn is_wanted(name: &str, names: &[String]) -> bool {
    names.is_empty() || names.iter().any(|part| name.contains(part))
}

/// The named folders, and the standard traces whose names hold one of `names`. By default the large ones, or `all`.
pub fn choose<'a>(names: &'a [String], all: bool, scratch: &'a Path) -> impl Iterator<Item = Trace> + 'a {
    let real = REAL.into_iter().filter(move |&name| all || name == FIFO || !names.is_empty());
    let real = real.filter(|name| is_wanted(name, names)).map(|name| {
        let capture = shared().capture(name);
        let copy = capture.raw_copy();
        Trace {
            name: name.into(),
            folder: copy.path().into(),
            sums: Some(sums(&capture.folder.join("expected"))),
            _copy: Some(copy),
        }
    });
    let scaled = SCALED.into_iter().filter(|(name, ..)| is_wanted(name, names));
    let scaled = scaled.map(|(name, source, sums)| Trace {
        sums: Some(sums),
        ..scale(name, source, &["--mb", "100"], scratch)
    });
    let own = names.iter().filter(|name| Path::new(name).is_dir());
    real.chain(scaled).chain(own.map(|name| Trace {
        name: name.clone(),
        folder: name.into(),
        sums: None,
        _copy: None,
    }))
}

/// Eight waves at once of 1.5 million instructions times `factor`, as a persistent kernel has.
pub fn long_waves(factor: u32, scratch: &Path) -> Trace {
    scale(LONG_WAVES, SCALED[0].1, &["--mb", "1", "--stretch", &(200 * factor).to_string()], scratch)
}

fn scale(name: &str, source: &str, flags: &[&str], scratch: &Path) -> Trace {
    let folder = scratch.join(format!("{source}{}", flags.concat()));
    let mut command = Command::new("python3");
    command.arg(shared().0.join("tools/scale_trace.py")).arg(shared().capture(source).folder).arg(&folder);
    assert!(command.args(flags).stdout(Stdio::null()).status().expect("Python runs").success());
    Trace { name: name.into(), folder, sums: None, _copy: None }
}

fn sums(folder: &Path) -> Sums {
    let mut sums = Sums::default();
    for path in entries(folder).iter().filter(|path| path.extension().is_some_and(|end| end == "csv")) {
        for row in csv::Reader::from_path(path).expect("a table").records().map(|row| row.expect("a row")) {
            sums.iter_mut()
                .zip(row.iter().skip(3))
                .for_each(|(sum, field)| *sum += field.parse::<u64>().expect("a number"));
        }
    }
    sums
}

impl Trace {
    pub fn is_scaled(&self) -> bool {
        SCALED.iter().any(|(name, ..)| *name == self.name)
    }

    pub fn is_large(&self) -> bool {
        self.is_scaled() || self.name == FIFO
    }

    /// Whether its folder was named on the command line.
    pub fn is_own(&self) -> bool {
        self.sums.is_none()
    }

    pub fn ten_times_larger(&self, scratch: &Path) -> Option<Self> {
        let (name, source, _) = SCALED.iter().find(|(name, ..)| *name == self.name)?;
        Some(scale(&format!("{name}, 1 GB"), source, &["--mb", "1000"], scratch))
    }

    pub fn check_sums(&self, output: &Path) {
        self.sums.iter().for_each(|expected| assert_eq!(sums(output), *expected, "{}", self.name));
    }
}

pub fn ui_folder(output: &Path) -> PathBuf {
    entries(output).into_iter().find(|path| path.is_dir()).expect("a bundle")
}

pub fn size_of_tree(path: &Path) -> u64 {
    if path.is_dir() {
        entries(path).iter().map(|entry| size_of_tree(entry)).sum()
    } else {
        path.metadata().expect("a file").len()
    }
}
