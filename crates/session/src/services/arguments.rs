//! The arguments of a buffered call, as the SDK prints them.
//!
//! It reads a text argument through the application's pointer, which by now may lead to freed or unmapped
//! memory. So it only ever gets a copy of the record without such pointers, and they are shown as addresses.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::fmt::Write;
use std::ops::Range;
use std::slice;

use att_model::names;
use att_model::service::Argument;
use att_sys::sdk::*;

/// The arguments follow the fields that all calls have.
const FIRST_ARGUMENT: usize = size_of::<rocprofiler_buffer_tracing_hsa_api_record_t>() / 8;

/// The words that hold a record's size, kind and operation.
const IDENTITY: usize = 2;

/// `const char*` and `char*`, as C++ mangles them.
const TEXT_TYPES: [&CStr; 2] = [c"PKc", c"Pc"];

/// One parameter of a function.
pub(super) struct Parameter {
    type_name: String,
    name: String,
    /// If it is a text, the word of the record that points to it.
    text_at: Option<usize>,
}

/// What the SDK says of one argument. It lasts for one callback.
struct Printed<'a> {
    /// Its place in a copy that the SDK has made.
    address: usize,
    mangled_type: &'a CStr,
    name: &'a CStr,
    value: &'a CStr,
}

/// A copy of a call's record.
pub(super) struct CallRecord<'a> {
    sdk: &'a Sdk,
    header: rocprofiler_record_header_t,
    words: Vec<u64>,
}

impl<'a> CallRecord<'a> {
    /// # Safety
    /// The header is that of a call, of a kind whose arguments the SDK can print.
    pub unsafe fn copy(sdk: &'a Sdk, header: rocprofiler_record_header_t) -> Self {
        // SAFETY: the record starts with its size, which is a number of words.
        let words = unsafe {
            let first = header.payload.cast::<[u8; 8]>();
            slice::from_raw_parts(first, usize::from_ne_bytes(*first) / 8)
        };
        Self { sdk, header, words: words.iter().map(|&word| u64::from_ne_bytes(word)).collect() }
    }

    /// Those of its function, which are learnt from a call whose arguments are all 0.
    pub fn parameters(&self) -> Vec<Parameter> {
        let mut blank = Self { words: self.words.clone(), ..*self };
        blank.words.iter_mut().skip(IDENTITY).for_each(|word| *word = 0);
        let (mut parameters, mut first_address) = (Vec::new(), None);
        blank.print(&mut |printed| {
            let offset = printed.address.wrapping_sub(*first_address.get_or_insert(printed.address));
            parameters.push(Parameter {
                type_name: demangle_type(&printed.mangled_type.to_string_lossy()),
                name: printed.name.to_string_lossy().into_owned(),
                text_at: TEXT_TYPES.contains(&printed.mangled_type).then_some(FIRST_ARGUMENT + offset / 8),
            });
        });
        parameters
    }

    /// Its arguments, whose values are kept in `text`.
    pub fn arguments<'t>(mut self, parameters: &'t [Parameter], text: &'t mut String) -> Vec<Argument<'t>> {
        let mut addresses = Vec::new();
        for position in parameters.iter().filter_map(|parameter| parameter.text_at) {
            // If the SDK's layout is not the expected one, printing is not safe.
            let Some(word) = self.words.get_mut(position) else { return Vec::new() };
            addresses.push(std::mem::take(word));
        }
        let (mut addresses, mut places) =
            (addresses.into_iter(), Vec::<Range<usize>>::with_capacity(parameters.len()));
        self.print(&mut |printed| {
            let start = text.len();
            match parameters.get(places.len()).and_then(|it| it.text_at).and_then(|_| addresses.next()) {
                Some(address) => _ = write!(text, "{address:#x}"),
                None => text.push_str(&printed.value.to_string_lossy()),
            }
            places.push(start..text.len());
        });
        let argument = |(parameter, place): (&'t Parameter, Range<usize>)| Argument {
            type_name: &parameter.type_name,
            name: &parameter.name,
            value: &text[place],
        };
        parameters.iter().zip(places).map(argument).collect()
    }

    fn print(&mut self, mut visit: &mut dyn FnMut(Printed<'_>)) {
        let Some(iterate) = self.sdk.iterate_buffer_tracing_record_args else { return };
        let header = rocprofiler_record_header_t { payload: self.words.as_mut_ptr().cast(), ..self.header };
        // SAFETY: the record is whole and holds no pointer that the SDK follows. The callback runs before
        // this returns.
        unsafe { iterate(header, Some(on_argument), (&raw mut visit).cast()) };
    }
}

/// The demangler takes only symbols, so the type is made a function's parameter.
fn demangle_type(mangled: &str) -> String {
    let function = names::demangle(&format!("_Z1f{mangled}"));
    function.strip_prefix("f(").and_then(|rest| rest.strip_suffix(')')).unwrap_or(mangled).to_owned()
}

#[allow(clippy::too_many_arguments, reason = "the SDK's signature")]
unsafe extern "C" fn on_argument(
    _: rocprofiler_buffer_tracing_kind_t,
    _operation: i32,
    _position: u32,
    address: *const c_void,
    _indirection: i32,
    mangled_type: *const c_char,
    name: *const c_char,
    value: *const c_char,
    visit: *mut c_void,
) -> c_int {
    // SAFETY: the SDK passes C strings or null.
    let text = |text: *const c_char| if text.is_null() { c"" } else { unsafe { CStr::from_ptr(text) } };
    // SAFETY: it is the closure of `print`.
    let visit = unsafe { &mut *visit.cast::<&mut dyn FnMut(Printed<'_>)>() };
    let printed = Printed {
        address: address.addr(),
        mangled_type: text(mangled_type),
        name: text(name),
        value: text(value),
    };
    crate::host::shielded(|| visit(printed)).is_none().into()
}
