//! Hands recorded bytes to a tool's shader-data callback, in any of its forms.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::mem::transmute;
use std::sync::Mutex;

use att_model::lock;
use att_replay_plan::{CallbackForm, Fault};
use att_sys::sdk::*;
use serde_json::json;

use crate::agents::MACHINE;
use crate::capture::{CAPTURE, log, plan};
use crate::fatal::{Callback, warn};
use crate::state::state;
use crate::state::tracer::{Parameters, Played, Tracer};

/// One call for each chosen engine, ascending, with one buffer that is spoiled after each.
pub fn deliver(tracer: &Tracer, user: u64, played: Option<Played>) {
    let mut scratch = Vec::new();
    let mut overflowed = false;
    let missed =
        plan().scenario.unless_target_cu.as_ref().filter(|(cu, _)| *cu != tracer.parameters.target_cu);
    let recording = played.map(|played| missed.map_or(played.recording, |(_, recording)| recording));
    for (engine, chunk) in tracer.parameters.engines().zip(0..) {
        let recorded = recording.and_then(|recording| recording.iter().find(|(id, _)| *id == engine));
        let recorded = recorded.map(|(_, blob)| CAPTURE.bytes(*blob));
        overflowed |= fill(&mut scratch, &tracer.parameters, engine, recorded);
        if plan().chip.gfx_target.starts_with("gfx115") {
            add_rest_of_buffer(&mut scratch, tracer, engine);
            overflowed = true;
        }
        let data = att_shader_data_t {
            size: size_of::<att_shader_data_t>() as u64,
            data: scratch.as_mut_ptr().cast(),
            data_size: scratch.len() as u64,
            shader_engine_id: engine.into(),
            chunk_index: chunk,
            read_offset: 0,
            agent: tracer.agent,
            flags: ROCPROFILER_THREAD_TRACE_SHADER_DATA_FLAGS_END,
        };
        Callback::ShaderData
            .run(|| call(tracer.on_shader_data, data, rocprofiler_user_data_t { value: user }));
        scratch.fill(0xDD);
        log("delivered", || {
            json!({
                "gpu": MACHINE.gpu(tracer.agent),
                "agent": tracer.agent.handle,
                "dispatch_id": played.map(|played| played.dispatch_id),
                "shader_engine": engine,
                "bytes": scratch.len(),
            })
        });
        let hook = state().queue.on_delivery;
        hook.inspect(|hook| hook(engine));
    }
    // The SDK tells only stderr.
    if overflowed {
        warn("Thread trace buffer full!");
    }
}

/// Puts what the engine wrote into `buffer`. Returns whether its share is full.
fn fill(buffer: &mut Vec<u8>, parameters: &Parameters, engine: u32, recorded: Option<&[u8]>) -> bool {
    let header = gfx9_header(parameters, engine).map(u64::to_le_bytes);
    let idle = header.as_ref().map_or(&[][..], |header| header);
    let limit = idle.len() + parameters.capacity().unwrap_or(0) as usize;
    let fault = plan().scenario.fault;
    let written = match fault {
        None | Some(Fault::Full) => recorded.unwrap_or(idle),
        Some(Fault::Zeros | Fault::Empty) => idle,
    };
    buffer.clear();
    buffer.extend_from_slice(&written[..written.len().min(limit)]);
    if matches!(fault, Some(Fault::Full | Fault::Zeros)) {
        buffer.resize(limit, 0);
    }
    if fault == Some(Fault::Full) && written.len() < limit {
        // Zeros are empty tokens in every format, but at the very end they would pass for padding.
        buffer[limit - 1] = 1;
    }
    buffer.len() == limit && fault != Some(Fault::Zeros)
}

/// On gfx115x the SDK hands over the engine's whole share, with what earlier traces left there.
fn add_rest_of_buffer(written: &mut Vec<u8>, tracer: &Tracer, engine: u32) {
    /// By agent and engine, as far as any trace has written.
    static SHARES: Mutex<BTreeMap<(u64, u32), Vec<u8>>> = Mutex::new(BTreeMap::new());
    let mut shares = lock(&SHARES);
    let share = shares.entry((tracer.agent.handle, engine)).or_default();
    written.extend_from_slice(share.get(written.len()..).unwrap_or_default());
    share.clone_from(written);
    written.resize(tracer.parameters.capacity().unwrap_or(0) as usize, 0);
}

/// The word that the SDK puts before the hardware's stream on gfx9.
fn gfx9_header(parameters: &Parameters, engine: u32) -> Option<u64> {
    let chip = match plan().chip.version() / 100 {
        905 => 6,
        904 => 5,
        900..=903 => 4,
        _ => return None,
    };
    let (simds, cu) = (u64::from(parameters.simd_select), u64::from(parameters.target_cu));
    Some(0x11 | chip << 13 | simds << 16 | cu << 20 | u64::from(engine) << 26)
}

fn call(callback: unsafe extern "C" fn(), data: att_shader_data_t, user: rocprofiler_user_data_t) {
    let att_shader_data_t { agent, shader_engine_id: engine, chunk_index, flags, .. } = data;
    let (bytes, size): (*mut c_void, _) = (data.data, data.data_size as usize);
    let timed = att_timed_shader_data_t {
        base: att_shader_data_t { size: size_of::<att_timed_shader_data_t>() as u64, ..data },
        ..Default::default()
    };
    macro_rules! call_as {
        ($form:ty, $($argument:expr),*) => {
            // SAFETY: a tool must take the form of the SDK that loads it.
            unsafe { transmute::<unsafe extern "C" fn(), $form>(callback).map(|call| call($($argument),*)) }
        };
    }
    match plan().scenario.callback_form {
        CallbackForm::A => call_as!(att_shader_callback_a_t, agent, engine, bytes, size, user),
        CallbackForm::B => call_as!(att_shader_callback_b_t, agent, engine, bytes, size, flags, user),
        CallbackForm::B7 => {
            call_as!(att_shader_callback_b7_t, agent, engine, chunk_index, bytes, size, flags, user)
        }
        CallbackForm::C64 => call_as!(att_shader_callback_c64_t, data, user),
        CallbackForm::C96 => call_as!(att_shader_callback_c96_t, timed, user),
    };
}
