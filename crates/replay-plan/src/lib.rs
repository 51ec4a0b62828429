//! What the launcher hands to the replay runtime: a GPU, its code and its recordings.
//!
//! It is one file: the bytes of the code objects and traces, the [`Plan`] as JSON, and the offset
//! of that JSON. It passes between two halves of one release and is never stored.

mod recorded;
mod scenario;

use std::io::{self, Write};

use att_model::{GfxVersion, KernelResources, Origin};
use serde::{Deserialize, Serialize};

pub use self::recorded::{
    MemoryWork, Occasion, Owner, RecordedEvent, RecordedLaunch, RecordedRun, RecordedSample,
};
pub use self::scenario::{CallbackForm, Fault, Scenario};

/// The variable that names the plan's file.
pub const PLAN_VARIABLE: &str = "ATT_REPLAY_PLAN";

/// The variable that tells a program where the runtime is.
pub const LIBRARY_VARIABLE: &str = "ATT_REPLAY_LIBRARY";

/// The most GPUs that a replay presents.
pub const MAX_GPUS: u32 = 64;

/// Everything that the runtime presents.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Plan {
    /// Where the recordings come from.
    pub origin: Origin,
    /// The recorded GPU.
    pub chip: Chip,
    /// The code objects.
    pub code_objects: Vec<CodeObject>,
    /// The file with the text of their instructions, if the capture has one.
    pub kept_text: Option<Blob>,
    /// The highest id in the recordings, whose markers also name objects that have no file.
    pub highest_code_object_id: u64,
    /// The kernels that can be launched.
    pub kernels: Vec<Kernel>,
    /// Counters that the recordings hold, which the GPU must offer.
    pub counter_names: Vec<String>,
    /// What the other services recorded, where that is played in place of rounds.
    pub run: Option<RecordedRun>,
    /// How the SDK and the machine behave.
    pub scenario: Scenario,
}

/// The kind of GPU that the runtime pretends to have.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Chip {
    /// Such as `gfx942`.
    pub gfx_target: String,
    /// The product's name; empty if unknown.
    pub product: String,
    /// Shader engines, over all XCCs.
    pub shader_engines: u32,
    /// Its CUs, if they were recorded.
    pub compute_units: Option<u32>,
    /// Its XCCs, if a recorded run names them. Each recorded counter is a sum over them.
    pub xccs: Option<u32>,
    /// Its highest clock, if that was recorded.
    pub clock_mhz: Option<u32>,
}

impl Chip {
    /// The driver's number; 0 if the name is no chip's.
    pub fn version(&self) -> u32 {
        GfxVersion::of_name(&self.gfx_target).map_or(0, |version| version.0)
    }

    /// 9 for CDNA; 10 and up for RDNA.
    pub fn generation(&self) -> u32 {
        self.version() / 10_000
    }
}

/// A stretch of the plan's file.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Blob {
    /// Its first byte.
    pub offset: usize,
    /// Its length.
    pub size: usize,
}

/// An ELF file that the application loads.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CodeObject {
    /// The id that the recordings' markers use; `None` for an object that no recording knows.
    pub id: Option<u64>,
    /// The GPU address of ELF address 0 in the recordings, if that is known.
    pub address: Option<u64>,
    /// Bytes of GPU address space.
    pub size: u64,
    /// The file.
    pub elf: Blob,
    /// Its kernels, launched or not.
    pub symbols: Vec<Symbol>,
}

/// A kernel in a code object.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Symbol {
    /// Mangled, without `.kd`.
    pub name: String,
    /// The ELF address of its first instruction.
    pub entry: u64,
    /// Its registers and memory.
    pub resources: KernelResources,
}

/// A kernel that the application launches.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Kernel {
    /// Indices of its code object and of its symbol there; `None` if the capture does not say.
    pub symbol: Option<(usize, usize)>,
    /// The grid, in work-items; zeros if unknown.
    pub grid: [u32; 3],
    /// The workgroup, in work-items; zeros if unknown.
    pub workgroup: [u32; 3],
    /// LDS bytes per workgroup, as launched.
    pub lds_bytes: u32,
    /// The modelled time of a launch.
    pub duration_ns: u64,
    /// What its launches deliver, in turn.
    pub recordings: Vec<Recording>,
    /// Where its PC samples fall. With none, all fall on its first instruction.
    pub sample_sites: Vec<SampleSite>,
}

/// An instruction, and a state in which waves are sampled there.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SampleSite {
    /// Its ELF address.
    pub address: u64,
    /// The SDK's number for its type.
    pub instruction_type: u8,
    /// The SDK's number for why it did not issue; `None` if it did.
    pub stall_reason: Option<u8>,
    /// Its weight, and that of the sites before it.
    pub weight_so_far: u64,
}

impl SampleSite {
    /// The reason of a wave that waits for its instruction.
    pub const NO_INSTRUCTION: u8 = 1;
    /// That of one in `s_waitcnt`.
    pub const WAITCNT: u8 = 3;
    /// That of one in an instruction that needs no pipe.
    pub const INTERNAL_INSTRUCTION: u8 = 4;
    /// That of one in a barrier.
    pub const BARRIER_WAIT: u8 = 5;
    /// That of one whose pipe refuses it.
    pub const PIPE_STALL: u8 = 7;
    /// That of any other.
    pub const OTHER_WAIT: u8 = 8;

    /// A wave that has just started, but for the address.
    pub const ENTRY: Self =
        Self { address: 0, instruction_type: 0, stall_reason: Some(Self::NO_INSTRUCTION), weight_so_far: 1 };

    /// Modelled: one while the wave waits for memory.
    pub fn loads_in_flight(&self) -> u32 {
        (self.stall_reason == Some(Self::WAITCNT)).into()
    }
}

/// One traced dispatch: each shader engine with its bytes.
pub type Recording = Vec<(u32, Blob)>;

/// Writes a plan's file.
#[derive(Debug)]
pub struct Writer<W> {
    file: W,
    written: usize,
}

impl<W: Write> Writer<W> {
    /// Starts on an empty file.
    pub fn new(file: W) -> Self {
        Self { file, written: 0 }
    }

    /// Stores a code object or a trace.
    pub fn add(&mut self, bytes: &[u8]) -> io::Result<Blob> {
        self.file.write_all(bytes)?;
        let blob = Blob { offset: self.written, size: bytes.len() };
        self.written += bytes.len();
        Ok(blob)
    }

    /// Ends the file with the plan.
    pub fn finish(mut self, plan: &Plan) -> io::Result<W> {
        let json = self.add(&serde_json::to_vec(plan)?)?;
        self.add(&json.offset.to_le_bytes())?;
        Ok(self.file)
    }
}

impl Plan {
    /// The symbol of one of its kernels, if that is known.
    pub fn symbol_of(&self, kernel: &Kernel) -> Option<&Symbol> {
        let (object, symbol) = kernel.symbol?;
        self.code_objects.get(object)?.symbols.get(symbol)
    }

    /// The plan at the end of `file`, if that is a plan's file.
    pub fn read(file: &[u8]) -> Option<Self> {
        let (rest, offset) = file.split_last_chunk()?;
        serde_json::from_slice(rest.get(usize::from_le_bytes(*offset)..)?).ok()
    }
}
