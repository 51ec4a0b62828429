//! The shader-data callback, in each form that an SDK has had.
//!
//! No version number tells the forms apart, so one entry point looks for our user data among the
//! arguments. Each place that is tried before the right one holds a real argument of that form, and
//! none of those can look like it: handles and flags are small, and sizes are even.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only x86-64 has the entry point"))]

use std::num::NonZeroU32;
use std::sync::OnceLock;

use att_model::{Code, Error};
use att_sys::sdk::{att_shader_data_t, rocprofiler_user_data_t};

use crate::host::shielded;
use crate::recorder::Recorder;
use crate::traces::Delivery;

/// The low half of our user data. The high half numbers the trace.
const MAGIC: u32 = 0x5A77_C0DF;

/// The user data of a trace, or of whichever trace its GPU is taking.
pub(crate) fn cookie(trace: Option<NonZeroU32>) -> rocprofiler_user_data_t {
    rocprofiler_user_data_t { value: u64::from(trace.map_or(0, NonZeroU32::get)) << 32 | u64::from(MAGIC) }
}

fn is_cookie(word: u64) -> bool {
    // The upper half of a register that holds flags is undefined.
    word as u32 == MAGIC
}

#[derive(Debug, Clone, Copy)]
enum Form {
    /// Agent, engine, data, size, user data: ROCm 7.0 to 7.12.
    A,
    /// With flags before the user data: 7.13 and 7.14.
    B,
    /// With a chunk index before the data too.
    B7,
    /// A struct by value, and the user data: 10.0 and later.
    C,
}

/// The six argument registers, and the address of the first argument on the stack.
struct Arguments {
    registers: [u64; 6],
    stack: *const u64,
}

impl Arguments {
    /// # Safety
    /// The arguments are those of a call in progress, in one of the forms.
    unsafe fn form(&self) -> Option<Form> {
        let found = [(0, Form::C), (4, Form::A), (5, Form::B)]
            .into_iter()
            .find(|&(at, _)| is_cookie(self.registers[at]));
        // SAFETY: the word above the return address belongs to the caller's frame in any form.
        found.map(|(_, form)| form).or_else(|| is_cookie(unsafe { *self.stack }).then_some(Form::B7))
    }

    /// # Safety
    /// The arguments are those of a call in progress, in that form.
    unsafe fn delivery<'a>(&self, form: Form) -> Option<Delivery<'a>> {
        let [first, engine, third, fourth, fifth, sixth] = self.registers;
        // SAFETY: the caller's promise. The struct of form C starts with its size.
        unsafe {
            let (agent, engine, data, size, flags, user) = match form {
                Form::A => (first, engine, third, fourth, None, fifth),
                Form::B => (first, engine, third, fourth, Some(fifth as u32), sixth),
                Form::B7 => (first, engine, fourth, fifth, Some(sixth as u32), *self.stack),
                Form::C if *self.stack < size_of::<att_shader_data_t>() as u64 => return None,
                Form::C => {
                    let all = *self.stack.cast::<att_shader_data_t>();
                    (
                        all.agent.handle,
                        all.shader_engine_id as u64,
                        all.data as u64,
                        all.data_size,
                        Some(all.flags),
                        first,
                    )
                }
            };
            Some(Delivery {
                trace: NonZeroU32::new((user >> 32) as u32).filter(|_| is_cookie(user)),
                agent,
                shader_engine: u32::try_from(engine).ok().filter(|&engine| engine < u64::BITS)?,
                bytes: if data == 0 {
                    &[]
                } else {
                    std::slice::from_raw_parts(data as *const u8, size as usize)
                },
                flags,
            })
        }
    }
}

/// Defines a function that hands its caller's arguments, whatever they are, to `$receiver`.
#[cfg(target_arch = "x86_64")]
macro_rules! entry_point {
    ($name:ident, $receiver:path) => {
        #[unsafe(naked)]
        pub(crate) unsafe extern "C" fn $name() {
            // 56 bytes hold the registers and align the stack; the return address lies above them.
            std::arch::naked_asm!(
                ".cfi_startproc",
                "sub rsp, 56",
                ".cfi_adjust_cfa_offset 56",
                "mov [rsp], rdi",
                "mov [rsp + 8], rsi",
                "mov [rsp + 16], rdx",
                "mov [rsp + 24], rcx",
                "mov [rsp + 32], r8",
                "mov [rsp + 40], r9",
                "mov rdi, rsp",
                "lea rsi, [rsp + 64]",
                "call {receiver}",
                "add rsp, 56",
                ".cfi_adjust_cfa_offset -56",
                "ret",
                ".cfi_endproc",
                receiver = sym $receiver,
            )
        }
    };
}

#[cfg(target_arch = "x86_64")]
entry_point!(entry, receive);

/// ROCm runs only on x86-64; elsewhere the project is built to read captures.
#[cfg(not(target_arch = "x86_64"))]
pub(crate) unsafe extern "C" fn entry() {
    shielded(|| Recorder::current().map(|recorder| recorder.store.problem(unknown_form(recorder))));
}

unsafe extern "C" fn receive(registers: &[u64; 6], stack: *const u64) {
    // A tool that collects counters can overwrite the user data; the form stays what it was.
    static FORM: OnceLock<Form> = OnceLock::new();
    shielded(|| {
        let Some(recorder) = Recorder::current() else { return };
        let arguments = Arguments { registers: *registers, stack };
        // SAFETY: the SDK is calling, and no pointer is read unless the form is known.
        let delivery = unsafe {
            let form = arguments.form().inspect(|&form| _ = FORM.set(form)).or(FORM.get().copied());
            form.and_then(|form| arguments.delivery(form))
        };
        match delivery {
            Some(delivery) => recorder.deliver(&delivery),
            None => recorder.store.problem(unknown_form(recorder)),
        }
    });
}

fn unknown_form(recorder: &Recorder) -> Error {
    let [major, minor, patch] = recorder.tool.setup.sdk.version();
    let message =
        format!("rocprofiler-sdk {major}.{minor}.{patch} delivered a trace in a form that is unknown");
    Code::UnknownCallbackAbi
        .error(message)
        .hint("run without any tool that collects counters; if none does, update att-launch")
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use std::cell::RefCell;
    use std::mem::transmute;

    use att_sys::sdk::*;

    use super::*;

    thread_local!(static RECEIVED: RefCell<Option<Delivery<'static>>> = const { RefCell::new(None) });

    unsafe extern "C" fn keep(registers: &[u64; 6], stack: *const u64) {
        let arguments = Arguments { registers: *registers, stack };
        // SAFETY: the test calls in the known forms, with static data.
        RECEIVED.set(unsafe { arguments.form().and_then(|form| arguments.delivery(form)) });
    }

    entry_point!(probe, keep);

    #[test]
    fn every_form_is_recognised() {
        let (agent, bytes, trace) = (rocprofiler_agent_id_t { handle: 406 }, b"8 bytes.", NonZeroU32::new(9));
        let (data, user) = (bytes.as_ptr().cast_mut().cast(), cookie(trace));
        let expected = |flags| Some(Delivery { trace, agent: 406, shader_engine: 3, bytes, flags });
        let short = att_shader_data_t {
            size: 64,
            data,
            data_size: 8,
            shader_engine_id: 3,
            agent,
            flags: 1,
            ..Default::default()
        };
        let long =
            att_timed_shader_data_t { base: att_shader_data_t { size: 96, ..short }, ..Default::default() };
        type Any = unsafe extern "C" fn();
        // SAFETY: the entry point takes any of these signatures.
        unsafe {
            transmute::<Any, att_shader_callback_a_t>(probe).unwrap()(agent, 3, data, 8, user);
            assert_eq!(RECEIVED.take(), expected(None));
            transmute::<Any, att_shader_callback_b_t>(probe).unwrap()(agent, 3, data, 8, 1, user);
            assert_eq!(RECEIVED.take(), expected(Some(1)));
            transmute::<Any, att_shader_callback_b7_t>(probe).unwrap()(agent, 3, 0, data, 8, 1, user);
            assert_eq!(RECEIVED.take(), expected(Some(1)));
            transmute::<Any, att_shader_callback_c64_t>(probe).unwrap()(short, user);
            assert_eq!(RECEIVED.take(), expected(Some(1)));
            transmute::<Any, att_shader_callback_c96_t>(probe).unwrap()(long, user);
            assert_eq!(RECEIVED.take(), expected(Some(1)));
            transmute::<Any, att_shader_callback_b7_t>(probe).unwrap()(
                agent,
                3,
                0,
                data,
                8,
                1,
                Default::default(),
            );
            assert_eq!(RECEIVED.take(), None);
        }
    }
}
