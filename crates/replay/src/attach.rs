//! What ROCm's attach program makes a running process do, on a thread that is not the application's.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;
use std::{env, thread};

use att_model::lock;

use crate::discovery::TOOL_LIBRARIES;
use crate::registration::{self, STARTING};
use crate::state::state;
use crate::{code_objects, contexts, queue};

static ATTACHED_TOOL: OnceLock<OsString> = OnceLock::new();

fn on_another_thread(work: impl FnOnce() -> Result<(), String> + Send) -> Result<(), String> {
    thread::scope(|scope| scope.spawn(work).join()).unwrap_or_else(|_| Err("the attach thread failed".into()))
}

/// `variables` are the attacher's, as `NAME=VALUE`.
pub fn attach(tool: &OsStr, variables: &[&[u8]]) -> Result<(), String> {
    if !state().registry.attachable {
        return Err("cannot attach: the runtime must have started with ROCP_TOOL_ATTACH=1 and no tool".into());
    }
    if ATTACHED_TOOL.get_or_init(|| tool.into()) != tool {
        return Err("cannot attach: another tool was attached before".into());
    }
    let copied = variables.iter().filter(|text| text.starts_with(b"ROCP")).filter_map(|text| {
        let (name, value) = text.split_at(text.iter().position(|byte| *byte == b'=')?);
        Some((OsStr::from_bytes(name), OsStr::from_bytes(&value[1..])))
    });
    for (name, value) in [(TOOL_LIBRARIES.as_ref(), tool)].into_iter().chain(copied) {
        // SAFETY: no safer than the real attach, which also calls `setenv` in a running process.
        unsafe { env::set_var(name, value) };
    }
    on_another_thread(|| {
        let starting = lock(&STARTING);
        if registration::initialize_tools(None) {
            registration::intercept();
            code_objects::announce_loaded();
        }
        drop(starting);
        call_tool_attach()
    })
}

fn call_tool_attach() -> Result<(), String> {
    let clients = state().registry.clients.clone();
    let mut attached = Err("the tool was loaded, but has no tool_attach".into());
    for client in clients {
        let Some((Some(attach), data)) = client.attach.map(|result| (result.tool_attach, result.tool_data))
        else {
            continue;
        };
        let mut ids = state().contexts.ids_of(client.handle);
        // SAFETY: the tool's own function and data. As in SDK 1.3.2 there is no detach function.
        unsafe { attach(None, ids.as_mut_ptr(), ids.len() as u64, data) };
        attached = Ok(());
    }
    attached
}

/// Stops the contexts before it waits for the queues, so traces in flight are lost.
pub fn detach() -> Result<(), String> {
    ATTACHED_TOOL.get().ok_or("cannot detach: no tool was attached")?;
    on_another_thread(|| {
        let clients = state().registry.clients.clone();
        for client in clients {
            let Some((Some(detach), data)) =
                client.attach.map(|result| (result.tool_detach, result.tool_data))
            else {
                continue;
            };
            contexts::stop_all_of(client.handle);
            queue::drain();
            // SAFETY: the tool's own function and data.
            unsafe { detach(data) };
        }
        Ok(())
    })
}
