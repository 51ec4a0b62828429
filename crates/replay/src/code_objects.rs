//! Loading and unloading code objects, and telling the tools.

use std::os::fd::AsRawFd;
use std::sync::Mutex;

use att_model::lock;
use att_replay_plan::Symbol;
use att_sys::sdk::*;

use crate::agents::MACHINE;
use crate::capture::{CAPTURE, c_string, plan};
use crate::state::contexts::{Event, Listener};
use crate::state::loader::Loaded;
use crate::state::{State, state};
use crate::tracing::emit;

/// The SDK's lock, under which all code-object callbacks run.
static LOADING: Mutex<()> = Mutex::new(());

fn may_be_traced(state: &State, gpu: usize) -> bool {
    let mut tracers = state.contexts.all.iter().flat_map(|context| &context.tracers).peekable();
    tracers.peek().is_none() || tracers.any(|tracer| MACHINE.gpu(tracer.agent) == Some(gpu))
}

fn load_locked(object: usize, gpu: usize) {
    {
        let state = &mut *state();
        let may_be_traced = may_be_traced(state, gpu);
        state.loader.add(object, gpu, may_be_traced);
    }
    announce_loaded();
}

pub fn load(object: usize, gpu: usize) {
    let _loading = lock(&LOADING);
    load_locked(object, gpu);
}

/// Loads what a launch needs: every object that the GPU never had, and `needed` if it has gone.
pub fn load_for_launch(needed: Option<usize>, gpu: usize) {
    let _loading = lock(&LOADING);
    for object in 0..plan().code_objects.len() {
        let missing = {
            let loader = &state().loader;
            match loader.positions.get(&(object, gpu)) {
                Some(position) => needed == Some(object) && !loader.loaded.contains_key(position),
                None => true,
            }
        };
        if missing {
            load_locked(object, gpu);
        }
    }
}

/// Tells each listening context of the objects that it has not heard of, however old.
pub fn announce_loaded() {
    let mut news = Vec::new();
    {
        let State { registry, contexts, loader, .. } = &mut *state();
        let listeners = contexts.listeners(ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT);
        for listener in listeners.into_iter().filter(|_| registry.intercepting) {
            let heard = std::mem::replace(&mut contexts.all[listener.context].objects_heard, loader.loads);
            news.extend(loader.loaded.range(heard..).map(|(_, loaded)| (listener, *loaded)));
        }
    }
    for (listener, loaded) in news {
        loaded.announce(&mut [listener], ROCPROFILER_CALLBACK_PHASE_LOAD);
    }
}

pub fn unload(object: usize, gpu: usize) -> Result<(), String> {
    let _loading = lock(&LOADING);
    let position = state().loader.positions.get(&(object, gpu)).copied();
    position.and_then(unload_at).ok_or_else(|| "that code object is not loaded".into())
}

pub fn unload_all() {
    // A forked child may have inherited the lock from a thread that it does not have.
    let forked = state().forked;
    let _loading = (!forked).then(|| lock(&LOADING));
    let loaded: Vec<_> =
        state().loader.loaded.iter().map(|(position, loaded)| (*position, *loaded)).collect();
    // They stay in the table: other threads may launch on, unseen.
    for (position, loaded) in loaded {
        announce_unload(position, loaded);
    }
}

fn unload_at(position: u64) -> Option<()> {
    let loaded = state().loader.loaded.remove(&position)?;
    announce_unload(position, loaded);
    Some(())
}

fn announce_unload(position: u64, loaded: Loaded) {
    let mut listeners = {
        let contexts = &state().contexts;
        let mut listeners = contexts.listeners(ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT);
        listeners.retain(|listener| contexts.all[listener.context].objects_heard > position);
        listeners
    };
    loaded.announce(&mut listeners, ROCPROFILER_CALLBACK_PHASE_UNLOAD);
}

impl Loaded {
    /// The object comes first and then its symbols, at unload too.
    fn announce(&self, listeners: &mut [Listener], phase: rocprofiler_callback_phase_t) {
        let event = Event::on_this_thread(0);
        self.announce_object(listeners, event, phase);
        for (symbol, kernel_id) in self.object.symbols.iter().zip(self.first_kernel_id..) {
            self.announce_symbol(listeners, event, phase, symbol, kernel_id);
        }
    }

    fn announce_object(&self, listeners: &mut [Listener], event: Event, phase: rocprofiler_callback_phase_t) {
        let elf = self.object.elf;
        // The owner may free its ELF after the load callback, so an unload finds rubbish there.
        let mut copy = match phase {
            ROCPROFILER_CALLBACK_PHASE_LOAD => CAPTURE.bytes(elf).to_vec(),
            _ => vec![0xDD; elf.size],
        };
        let (storage_type, memory_base, memory_size, uri) = if plan().scenario.file_storage {
            let uri = format!("file://{}#offset={}&size={}", CAPTURE.path.display(), elf.offset, elf.size);
            (ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE, CAPTURE.file.as_raw_fd() as u64, 0, uri)
        } else {
            let base = copy.as_ptr() as u64;
            let uri = format!("memory://{}#offset={base:#x}&size={}", std::process::id(), elf.size);
            (ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY, base, elf.size as u64, uri)
        };
        let uri = c_string(&uri);
        let mut payload = rocprofiler_callback_tracing_code_object_load_data_t {
            size: size_of::<rocprofiler_callback_tracing_code_object_load_data_t>() as u64,
            code_object_id: self.id,
            agent_id: MACHINE.handle(self.gpu),
            hsa_agent: 0,
            uri: uri.as_ptr(),
            load_base: self.address,
            load_size: self.object.size,
            load_delta: self.address as i64,
            storage_type,
            memory_base,
            memory_size,
        };
        emit(listeners, event, ROCPROFILER_CODE_OBJECT_LOAD, phase, &mut payload);
        copy.fill(0xDD);
        std::hint::black_box(copy);
    }

    fn announce_symbol(
        &self,
        listeners: &mut [Listener],
        event: Event,
        phase: rocprofiler_callback_phase_t,
        symbol: &Symbol,
        kernel_id: u64,
    ) {
        let (name, resources) = (c_string(&format!("{}.kd", symbol.name)), symbol.resources);
        let accum_vgpr_count = resources.agprs.unwrap_or(0);
        let mut device = rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t {
            size: size_of::<rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t>() as u64,
            kernel_id,
            code_object_id: self.id,
            kernel_name: name.as_ptr(),
            kernel_object: self.address,
            group_segment_size: resources.lds_bytes.unwrap_or(0),
            private_segment_size: resources.scratch_bytes.unwrap_or(0),
            sgpr_count: resources.sgprs.unwrap_or(0),
            arch_vgpr_count: resources.vgprs.unwrap_or(0).saturating_sub(accum_vgpr_count),
            accum_vgpr_count,
            kernel_code_entry_byte_offset: symbol.entry as i64,
            kernel_address: self.address.wrapping_add(symbol.entry),
            ..Default::default()
        };
        emit(listeners, event, ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER, phase, &mut device);
        let mut host = rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t {
            size: size_of::<rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t>()
                as u64,
            host_function_id: kernel_id,
            kernel_id,
            code_object_id: self.id,
            device_function: name.as_ptr(),
            ..Default::default()
        };
        emit(listeners, event, ROCPROFILER_CODE_OBJECT_HOST_KERNEL_SYMBOL_REGISTER, phase, &mut host);
    }
}
