//! Which kernel a dispatch ran, for captures whose files do not say, and what that kernel holds.

use std::ops::ControlFlow;

use crate::decoder::NoCode;
use att_model::{DispatchRecord, Kernel, KernelResources, Pc, Record};
use att_rocm::ProcessCode;

use crate::RawDispatch;
use crate::placement::{Placement, within};

/// The header generation from which a gfx950 trace counts LDS in its own granules.
const MI350_HEADER: u8 = 6;

/// The first launch in a trace.
struct FirstLaunch {
    entry: Pc,
    launch: Option<DispatchRecord>,
}

/// Decodes ever longer starts of a trace, as the launch nearly always lies in the first.
fn first_launch(trace: &[u8], code: &ProcessCode) -> Option<FirstLaunch> {
    let lengths =
        std::iter::successors(Some(1_usize << 17), |length| (*length < trace.len()).then(|| length * 8));
    lengths.into_iter().find_map(|length| {
        let (mut launch, mut wave) = (None, None);
        let outcome =
            att_sqtt::decode_streaming(&trace[..length.min(trace.len())], &mut NoCode, &mut |record| {
                match record {
                    Record::Dispatch(record) if record.entry != Pc::NULL => launch = launch.or(Some(record)),
                    Record::Occupancy(records) => {
                        wave = wave.or(records.iter().map(|record| record.pc).find(|pc| *pc != Pc::NULL))
                    }
                    _ => {}
                }
                ControlFlow::Continue(())
            });
        // Markers can come after the launch that they place.
        let entry = launch.map(|launch| launch.entry).or(wave)?;
        let placed = within(&outcome.loads, entry, code).filter(|_| entry.code_object == 0);
        Some(FirstLaunch { entry: placed.unwrap_or(entry), launch })
    })
}

/// The dispatch, with what its traces and code objects add to what was known.
pub(crate) fn identify(known: &RawDispatch, code: &ProcessCode, placement: &Placement) -> RawDispatch {
    let mut dispatch = known.clone();
    let first = known.mappings().find_map(|file| first_launch(known.trace_in(&file), code));
    let entry = first.as_ref().map(|first| placement.place(first.entry, code));
    let function = entry.and_then(|entry| code.object(entry.code_object).ok()?.function_at(entry.address));
    let info = &mut dispatch.info;
    if info.mangled_kernel().is_none() {
        info.kernel = function.map(|function| Kernel::named(&function.name));
    }
    // A kernel of another queue can come first in the trace.
    let is_ours = function.is_none_or(|function| Some(&*function.name) == info.mangled_kernel());
    dispatch.entry = entry.filter(|_| is_ours);
    dispatch.code_object =
        known.code_object.or(dispatch.entry.map(|entry| entry.code_object).filter(|&id| id != 0));
    if let Some(object) = dispatch.code_object.and_then(|id| code.object(id).ok()) {
        info.gpu.gfx_target.get_or_insert_with(|| object.chip().to_owned());
        let compiled = info.mangled_kernel().map(|name| object.resources(name)).unwrap_or_default();
        info.resources = compiled.or(info.resources);
    }
    if let Some(launch) = first.and_then(|first| first.launch).filter(|_| is_ours) {
        let shape = &mut info.launch.shape;
        shape.workgroup = shape.workgroup.or(Some(launch.thread_dim).filter(|size| !size.contains(&0)));
        let older_header = known.header().is_some_and(|header| header.version < MI350_HEADER);
        let miscounted = older_header && info.gpu.gfx_target.as_deref() == Some("gfx950");
        let lds_bytes = if miscounted { launch.lds_size / 512 * 1280 } else { launch.lds_size };
        let launched = KernelResources {
            lds_bytes: Some(lds_bytes),
            vgprs: Some(launch.vgprs),
            ..KernelResources::default()
        };
        info.resources = info.resources.or(launched);
    }
    dispatch
}
