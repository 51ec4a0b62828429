//! One ELF code object. Each part of it is read when it is first needed, as libraries of many
//! megabytes are common and little of them runs.

mod funcmap;
mod lines;
mod metadata;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use att_model::{Code, Error, KernelResources, MarkerLayout, Result, lock};
use object::elf::{EM_AMDGPU, FileHeader64, PF_X, PT_LOAD, SHT_DYNSYM, STT_FUNC};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader, Sym};
use object::{CompressionFormat, LittleEndian as Le, Object, ObjectSection, SectionIndex};
use rustc_hash::FxHashMap;

pub use self::funcmap::Marker;
use crate::Mapping;

/// A kernel with preloaded arguments is entered this far past its symbol.
const PRELOAD_HEADER: u64 = 256;

/// The most that compressed sections may grow to, in sizes of their file. DWARF stays far below.
const MAX_EXPANSION: u64 = 100;

/// A function of the dynamic symbol table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Function {
    /// Its mangled name.
    pub name: String,
    /// Its addresses. Some assemblers leave this empty.
    pub range: Range<u64>,
}

impl Function {
    fn is_entered_at(&self, address: u64) -> bool {
        [0, PRELOAD_HEADER].contains(&address.wrapping_sub(self.range.start))
    }
}

/// A code object's file.
#[derive(Debug)]
pub struct CodeObject {
    path: PathBuf,
    bytes: Mapping,
    chip: String,
    /// The addresses and file offset of each executable segment.
    code: Vec<(Range<u64>, usize)>,
    span: u64,
    functions: OnceLock<Vec<Function>>,
    decompressed: OnceLock<FxHashMap<SectionIndex, Vec<u8>>>,
    lines: Mutex<Option<lines::SourceLines>>,
}

/// The error for a file that cannot be the code that ran; `cause` follows its name.
pub fn wrong(path: &Path, cause: &str) -> Error {
    Code::CodeObjectWrong
        .error(format!("{} {cause}", path.display()))
        .hint("put back the .out file of this very capture, then decode again with --force")
}

impl CodeObject {
    /// Opens a file. `named_chip` serves for a chip that is newer than this program.
    pub fn open(path: &Path, named_chip: Option<&str>) -> Result<Self> {
        let bytes = Mapping::open(path)?;
        let wrong = |cause: &str| wrong(path, cause);
        let header = FileHeader64::<Le>::parse(&*bytes).map_err(|_| wrong("is not an ELF code object"))?;
        if header.e_machine(Le) != EM_AMDGPU {
            return Err(wrong("is an ELF file, but not for an AMD GPU"));
        }
        let chip = att_model::Chip::name_in_elf(header.e_flags(Le).0)
            .or(named_chip.and_then(|name| name.split(['-', ':']).next()));
        let chip = chip
            .filter(|name| att_model::GfxVersion::of_name(name).is_some())
            .ok_or_else(|| wrong("is for an unknown GPU"))?
            .to_owned();
        let segments = header.program_headers(Le, &*bytes).map_err(|_| wrong("is damaged or cut short"))?;
        let (mut code, mut span) = (Vec::new(), 0);
        for segment in segments.iter().filter(|segment| segment.p_type(Le) == PT_LOAD) {
            let (start, content) =
                (segment.p_vaddr(Le), segment.data(Le, &*bytes).map_err(|()| wrong("is cut short"))?);
            span = span.max(start.saturating_add(segment.p_memsz(Le)));
            if segment.p_flags(Le) & PF_X == PF_X {
                code.push((start..start.saturating_add(content.len() as u64), segment.p_offset(Le) as usize));
            }
        }
        Ok(Self {
            path: path.to_owned(),
            bytes,
            chip,
            code,
            span,
            functions: OnceLock::new(),
            decompressed: OnceLock::new(),
            lines: Mutex::default(),
        })
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The chip that it is for, such as `gfx942`.
    pub fn chip(&self) -> &str {
        &self.chip
    }

    /// The bytes of address space that it takes when loaded.
    pub fn span(&self) -> u64 {
        self.span
    }

    /// The addresses of its code.
    pub fn code_ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.code.iter().map(|(range, _)| range.clone())
    }

    /// The code from `address` to the end of its segment.
    pub fn code_at(&self, address: u64) -> Option<&[u8]> {
        let (range, offset) = self.code.iter().find(|(range, _)| range.contains(&address))?;
        self.bytes[*offset..].get((address - range.start) as usize..(range.end - range.start) as usize)
    }

    fn elf(&self) -> Option<ElfFile64<'_, Le>> {
        ElfFile64::parse(&*self.bytes).ok()
    }

    fn section(&self, name: &str) -> &[u8] {
        let Some(elf) = self.elf() else { return &[] };
        let Some(section) = elf.section_by_name(name) else { return &[] };
        match section.compressed_data() {
            Ok(stored) if stored.format == CompressionFormat::None => stored.data,
            _ => {
                let sections = self.decompressed.get_or_init(|| decompress_sections(&elf));
                sections.get(&section.index()).map_or(&[], Vec::as_slice)
            }
        }
    }

    /// Its functions, by address.
    pub fn functions(&self) -> &[Function] {
        self.functions.get_or_init(|| {
            let symbols = self
                .elf()
                .and_then(|elf| elf.elf_section_table().symbols(Le, &*self.bytes, SHT_DYNSYM).ok())
                .unwrap_or_default();
            let defined =
                symbols.iter().filter(|symbol| symbol.st_type() == STT_FUNC && !symbol.is_undefined(Le));
            let mut functions: Vec<_> = defined
                .filter_map(|symbol| {
                    let name = String::from_utf8_lossy(symbols.symbol_name(Le, symbol).ok()?).into_owned();
                    Some(Function {
                        name,
                        range: symbol.st_value(Le)..symbol.st_value(Le).saturating_add(symbol.st_size(Le)),
                    })
                })
                .collect();
            functions.sort_by_key(|function| (function.range.start, function.range.end));
            functions
        })
    }

    /// The function that holds `address`. One without a size holds only its entry points.
    pub fn function_at(&self, address: u64) -> Option<&Function> {
        let functions = self.functions();
        let function =
            functions[..functions.partition_point(|function| function.range.start <= address)].last()?;
        (function.range.contains(&address) || function.range.is_empty() && function.is_entered_at(address))
            .then_some(function)
    }

    /// Whether a launch can begin at `address`, as far as the symbols tell.
    pub fn is_entry_point(&self, address: u64) -> bool {
        self.functions().is_empty()
            || self.function_at(address).is_some_and(|function| function.is_entered_at(address))
    }

    /// `path:line` of each inline frame at `address`, innermost first, joined by ` -> `.
    pub fn source_comment(&self, address: u64) -> String {
        self.with_lines(|lines| lines.comment(|name| self.section(name), address))
    }

    /// The MD5 sums that the code that was looked up so far gives for a source file.
    pub fn source_digests(&self, path: &str) -> Vec<[u8; 16]> {
        self.with_lines(|lines| lines.digests(path))
    }

    /// The folders in which the code that was looked up so far was compiled.
    pub fn compilation_folders(&self) -> Vec<PathBuf> {
        self.with_lines(|lines| lines.compilation_folders())
    }

    fn with_lines<T>(&self, read: impl FnOnce(&mut lines::SourceLines) -> T) -> T {
        read(lock(&self.lines).get_or_insert_with(|| lines::SourceLines::index(|name| self.section(name))))
    }

    /// What the compiler says of a kernel. It does not know the LDS that a launch adds.
    pub fn resources(&self, kernel: &str) -> KernelResources {
        self.elf().and_then(|elf| metadata::resources(&elf, kernel)).unwrap_or_default()
    }

    /// The names that it gives to `s_ttracedata` markers.
    pub fn markers(&self) -> Vec<Marker> {
        funcmap::parse(&String::from_utf8_lossy(self.section(funcmap::SECTION)))
    }

    /// What its waves write beside the markers' ids.
    pub fn marker_layout(&self) -> MarkerLayout {
        funcmap::layout(&String::from_utf8_lossy(self.section(funcmap::SECTION)))
    }
}

/// The content of each compressed section, as `-gz` makes them. A damaged one is left out.
fn decompress_sections(elf: &ElfFile64<'_, Le>) -> FxHashMap<SectionIndex, Vec<u8>> {
    // The sizes are the file's own claim, and the file may be a stranger's.
    let mut allowance = elf.data().len() as u64 * MAX_EXPANSION;
    let mut sections = FxHashMap::default();
    for section in elf.sections() {
        let Ok(stored) = section.compressed_data() else { continue };
        if stored.format == CompressionFormat::None || stored.uncompressed_size > allowance {
            continue;
        }
        allowance -= stored.uncompressed_size;
        if let Ok(content) = stored.decompress() {
            sections.insert(section.index(), content.into_owned());
        }
    }
    sections
}
