//! The compiler's facts about each kernel: a MessagePack note in the code object.

use att_model::KernelResources;
use object::LittleEndian as Le;
use object::elf::NoteType;
use object::read::elf::{ElfFile64, ProgramHeader};
use serde::Deserialize;

const NT_AMDGPU_METADATA: NoteType = NoteType(32);

#[derive(Deserialize)]
struct Metadata<'a> {
    #[serde(rename = "amdhsa.kernels", borrow)]
    kernels: Vec<Kernel<'a>>,
}

#[derive(Deserialize)]
struct Kernel<'a> {
    #[serde(rename = ".symbol")]
    symbol: &'a str,
    #[serde(rename = ".vgpr_count")]
    vgprs: Option<u32>,
    #[serde(rename = ".agpr_count")]
    agprs: Option<u32>,
    #[serde(rename = ".sgpr_count")]
    sgprs: Option<u32>,
    #[serde(rename = ".private_segment_fixed_size")]
    scratch_bytes: Option<u32>,
    #[serde(rename = ".sgpr_spill_count")]
    sgpr_spills: Option<u32>,
    #[serde(rename = ".vgpr_spill_count")]
    vgpr_spills: Option<u32>,
    #[serde(rename = ".wavefront_size")]
    wave_size: Option<u32>,
    #[serde(rename = ".workgroup_processor_mode")]
    wgp_mode: Option<Switch>,
}

/// Compilers have written both.
#[derive(Deserialize)]
#[serde(untagged)]
enum Switch {
    Word(bool),
    Number(u32),
}

pub(super) fn resources(elf: &ElfFile64<'_, Le>, name: &str) -> Option<KernelResources> {
    let notes = elf.elf_program_headers().iter().filter_map(|segment| segment.notes(Le, elf.data()).ok()?);
    let notes = notes.flat_map(|notes| notes.map_while(Result::ok));
    // A library that was linked from many objects has a note for each.
    let mut kernels = notes
        .filter(|note| note.name() == b"AMDGPU" && note.n_type(Le) == NT_AMDGPU_METADATA)
        .filter(|note| memchr::memmem::find(note.desc(), name.as_bytes()).is_some())
        .filter_map(|note| {
            let mut reader = rmp_serde::Deserializer::from_read_ref(note.desc());
            reader.set_max_depth(16);
            Metadata::deserialize(&mut reader).ok()
        })
        .flat_map(|metadata| metadata.kernels);
    let Kernel { vgprs, agprs, sgprs, scratch_bytes, sgpr_spills, vgpr_spills, wave_size, wgp_mode, .. } =
        kernels.find(|kernel| kernel.symbol.strip_suffix(".kd") == Some(name))?;
    let wgp_mode = wgp_mode.map(|mode| matches!(mode, Switch::Word(true) | Switch::Number(1..)));
    Some(KernelResources {
        vgprs,
        agprs,
        sgprs,
        lds_bytes: None,
        scratch_bytes,
        sgpr_spills,
        vgpr_spills,
        wave_size,
        wgp_mode,
    })
}
