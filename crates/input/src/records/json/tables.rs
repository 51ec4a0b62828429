//! All of a process's object but its records: who it was, and the names that the records refer to.

use std::io::{self, Read};

use att_model::{CodeObject, CounterInfo, Kernel, Origin, Process, known, shell_quoted};
use rustc_hash::FxHashMap;

use super::cursor::{Cursor, parse};
use super::shapes::{self, Entry, KindNames};
use crate::records::agents;
use crate::records::recorded::Recorded;

/// How the names of a counter's dimensions end, in the order of its place.
const DIMENSIONS: [&str; 6] = ["XCC", "AID", "SHADER_ENGINE", "SHADER_ARRAY", "WGP", "INSTANCE"];

#[derive(Default)]
pub(super) struct Tables {
    pub kinds: Vec<KindNames>,
    /// By correlation id.
    pub markers: Texts,
    /// The ranges that kernels are named after, by external correlation id.
    pub ranges: Texts,
    pub instructions: Vec<String>,
    pub comments: Vec<String>,
    /// By instance id.
    pub places: FxHashMap<u64, [u16; 6]>,
    pub invalid_samples: u64,
    /// Whether the metadata, the strings and the counters have been read.
    read: [bool; 3],
}

impl Tables {
    /// Whether records can be understood yet.
    pub fn are_whole(&self) -> bool {
        self.read == [true; 3]
    }

    /// Takes the value of one key.
    pub fn read(
        &mut self,
        cursor: &mut Cursor<impl Read>,
        key: &str,
        source: &mut Recorded,
    ) -> io::Result<()> {
        let process = &mut source.process;
        for (is_read, needed) in self.read.iter_mut().zip(["metadata", "strings", "counters"]) {
            *is_read |= key == needed;
        }
        match key {
            "metadata" => parse(&cursor.text()?).map(|metadata: shapes::Metadata| {
                self.invalid_samples = metadata.invalid_pc_samples;
                introduce(source, metadata);
            }),
            "agents" => cursor.texts(|text| parse(text).map(|agent| agents::add_record(process, &agent))),
            "counters" => cursor.texts(|text| parse(text).map(|counter| self.add_counter(process, counter))),
            "code_objects" => cursor.texts(|text| parse(text).map(|object| add_code_object(process, object))),
            "kernel_symbols" => cursor.texts(|text| parse(text).map(|symbol| add_kernel(process, symbol))),
            "strings" => cursor.object(|cursor, key| self.read_strings(cursor, key)),
            _ => cursor.skip(),
        }
    }

    fn read_strings(&mut self, cursor: &mut Cursor<impl Read>, key: &str) -> io::Result<()> {
        match key {
            "buffer_records" => parse(&cursor.text()?).map(|kinds| self.kinds = kinds),
            "pc_sample_instructions" => parse(&cursor.text()?).map(|texts| self.instructions = texts),
            "pc_sample_comments" => parse(&cursor.text()?).map(|texts| self.comments = texts),
            "marker_api" => Texts::read(cursor).map(|texts| self.markers = texts),
            "correlation_id" => cursor.object(|cursor, key| match key {
                "external" => Texts::read(cursor).map(|texts| self.ranges = texts),
                _ => cursor.skip(),
            }),
            _ => cursor.skip(),
        }
    }

    fn add_counter(&mut self, process: &mut Process, counter: shapes::Counter) {
        let shapes::Counter { id, name, description, block, expression, instances } = counter;
        for instance in instances {
            let index = |name| {
                instance
                    .dimensions
                    .iter()
                    .find(|it| it.dimension_name.ends_with(name))
                    .map_or(0, |it| it.index)
            };
            self.places.insert(instance.instance_id, DIMENSIONS.map(index));
        }
        let [description, block, expression] = [description, block, expression].map(known);
        process
            .counters
            .insert(id.handle, CounterInfo { id: id.handle, name, description, block, expression });
    }
}

fn introduce(Recorded { process, origin, .. }: &mut Recorded, metadata: shapes::Metadata) {
    *origin = Origin::from_name(&metadata.origin);
    process.host = known(metadata.node.hostname);
    process.pid = metadata.pid;
    process.command = shell_quoted(&metadata.command);
    (process.start_ns, process.end_ns) = (known(metadata.init_time), known(metadata.fini_time));
}

/// Unused ids have placeholders of zeros.
fn add_code_object(process: &mut Process, object: shapes::CodeObject) {
    let shapes::CodeObject { code_object_id: id, agent_id, uri, load_base, load_delta, load_size } = object;
    if id != 0 {
        let (agent, uri, load_delta) = (known(agent_id.handle), known(uri), load_delta as u64);
        process
            .code_objects
            .insert(id, CodeObject { id, agent, file: None, uri, load_base, load_delta, load_size });
    }
}

fn add_kernel(process: &mut Process, symbol: shapes::KernelSymbol) {
    let kernel = Kernel {
        id: symbol.kernel_id,
        code_object_id: symbol.code_object_id,
        symbol: symbol.kernel_name,
        display_name: known(symbol.formatted_kernel_name),
        address: symbol.kernel_address.and_then(|address| address.number()).unwrap_or(0),
        sgprs: symbol.sgpr_count,
        arch_vgprs: symbol.arch_vgpr_count,
        accum_vgprs: symbol.accum_vgpr_count,
        lds_bytes: symbol.group_segment_size,
        scratch_bytes: symbol.private_segment_size,
        kernarg_bytes: symbol.kernarg_segment_size,
        ..Kernel::default()
    };
    if kernel.id != 0 {
        process.kernels.insert(kernel.id, kernel);
    }
}

/// Texts by number. A run may have millions of markers, most of them alike, so they share one string.
#[derive(Default)]
pub(super) struct Texts {
    all: String,
    /// Each number with the start and the end of its text, sorted.
    places: Vec<(u64, u32, u32)>,
}

impl Texts {
    fn read(cursor: &mut Cursor<impl Read>) -> io::Result<Self> {
        const MOST_REMEMBERED: usize = 1 << 16;
        let (mut texts, mut earlier) = (Self::default(), FxHashMap::<String, (u32, u32)>::default());
        cursor.texts(|text| {
            let Entry { key, value } = parse(text)?;
            let (start, end) = match earlier.get(&*value) {
                Some(&place) => place,
                None => {
                    let start = texts.all.len() as u32;
                    texts.all.push_str(&value);
                    let end = texts
                        .all
                        .len()
                        .try_into()
                        .map_err(|_| io::Error::other("its markers exceed 4 GiB"))?;
                    if earlier.len() < MOST_REMEMBERED {
                        earlier.insert(value.into_owned(), (start, end));
                    }
                    (start, end)
                }
            };
            texts.places.push((key, start, end));
            Ok(())
        })?;
        texts.places.sort_unstable();
        Ok(texts)
    }

    pub fn get(&self, number: u64) -> Option<&str> {
        let (_, start, end) = self.places[self.places.binary_search_by_key(&number, |place| place.0).ok()?];
        Some(&self.all[start as usize..end as usize])
    }
}
