//! What the engines of one dispatch share while they are decoded.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use crate::decoder::Decoder;
use att_bundle::FunctionMarker;
use att_model::{CodeTable, Error, MarkerLayout, Pc, Result};
use att_rocm::{Marker, ProcessCode};

use crate::nearby_bundles::NearbyBundles;
use crate::placement::Placement;
use crate::{DecodeOptions, RawCapture, RawDispatch, RawProcess, kernel};

/// A process, ready to be decoded.
pub(crate) struct Process {
    pub raw: RawProcess,
    pub code: ProcessCode,
    pub decoder: Decoder,
    pub nearby_bundles: OnceLock<NearbyBundles>,
}

/// A dispatch, ready to be decoded.
pub(crate) struct Dispatch {
    pub process: Arc<Process>,
    pub raw: RawDispatch,
    pub placement: Placement,
    keep_absolute_pcs: bool,
}

/// The processes with a dispatch that `options` choose, and warnings about the choice of decoder.
pub(crate) fn processes(
    capture: &RawCapture,
    options: &DecodeOptions,
) -> Result<(Vec<Arc<Process>>, Vec<Error>)> {
    let mut capture = capture.clone();
    capture.set_load_addresses(&options.load_addresses);
    // One library serves all: two copies of it, or of LLVM, should not share a process.
    let rocm = capture.processes.iter().find_map(|process| process.rocm_folder());
    let (decoder, warning) =
        Decoder::choose(options.decoder, &options.decoder_dirs, rocm, options.isolation)?;
    let processes = capture.processes.into_iter().map(|mut raw| {
        raw.dispatches.retain(|dispatch| {
            options.dispatch_ids.is_empty()
                || options.dispatch_ids.contains(&dispatch.info.launch.dispatch_id)
        });
        Arc::new(Process { code: raw.code(), raw, decoder: decoder.clone(), nearby_bundles: OnceLock::new() })
    });
    Ok((processes.collect(), warning.into_iter().collect()))
}

impl Dispatch {
    pub fn new(process: &Arc<Process>, raw: &RawDispatch, options: &DecodeOptions) -> Self {
        let placement = Placement::new(&process.raw.loads, raw);
        let mut raw = kernel::identify(raw, &process.code, &placement);
        raw.info.decoder = Some(process.decoder.name(raw.mappings()));
        if !options.counter_names.is_empty() {
            raw.info.counter_names.clone_from(&options.counter_names);
        }
        Self { process: process.clone(), raw, placement, keep_absolute_pcs: options.keep_absolute_pcs }
    }

    /// Loads the disassembler that the kernel will need, unless the capture has its text.
    pub fn prepare_disassembler(&self) {
        if self.process.code.kept_text().is_ok_and(|kept| self.raw.has_text_in(kept)) {
            return;
        }
        if let Some(object) = self.raw.code_object.and_then(|id| self.process.code.object(id).ok()) {
            self.process.code.prepare(object.chip());
        }
    }

    /// `pc` within its code object, if that is known.
    pub fn placed(&self, pc: Pc) -> Pc {
        self.placement.place(pc, &self.process.code)
    }

    /// `pc` as the results show it.
    pub fn shown(&self, pc: Pc) -> Pc {
        if self.keep_absolute_pcs { pc } else { self.placed(pc) }
    }

    /// The symbol of the kernel that is entered at a shown PC.
    pub fn kernel_at(&self, entry: Pc) -> Option<String> {
        Some(self.process.code.object(entry.code_object).ok()?.function_at(entry.address)?.name.clone())
    }

    /// The code objects that have rows in `table`, or the kernel, by ascending id.
    pub fn code_objects(&self, table: &CodeTable) -> Vec<(u64, &att_rocm::CodeObject)> {
        let ids = table.rows.iter().map(|row| self.placed(row.pc).code_object).chain(self.raw.code_object);
        let ids: std::collections::BTreeSet<u64> = ids.collect();
        ids.into_iter().filter_map(|id| Some((id, self.process.code.object(id).ok()?))).collect()
    }

    /// The names of `s_ttracedata` markers in those code objects.
    pub fn markers(&self, table: &CodeTable) -> Vec<FunctionMarker> {
        let mut markers = Vec::new();
        for (code_object, object) in self.code_objects(table) {
            for Marker { kind, id, name, location } in object.markers() {
                let function = object.functions().iter().find(|function| function.name == name);
                let address = function.map_or(0, |function| function.range.start);
                markers.push(FunctionMarker { code_object, id, kind, name, location, address });
            }
        }
        markers
    }

    /// The form of the markers, for those of the code objects that declare one.
    pub fn marker_layouts(&self, table: &CodeTable) -> BTreeMap<u64, MarkerLayout> {
        let layouts = self.code_objects(table).into_iter().map(|(id, object)| (id, object.marker_layout()));
        layouts.filter(|(_, layout)| *layout != MarkerLayout::default()).collect()
    }
}
