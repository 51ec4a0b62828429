//! The arguments of a buffered call, as the SDK prints them.
//!
//! It reads a text argument through the application's pointer, which by now may lead to freed or unmapped
//! memory. So it only ever gets a copy of the record without such pointers, and they are shown as addresses.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem;

use att_capture::records::Values;
use att_model::names;
use att_sys::sdk::*;

/// The arguments follow the fields that all calls have.
const FIRST_ARGUMENT: usize = size_of::<rocprofiler_buffer_tracing_hsa_api_record_t>() / 8;

/// The words that hold a record's size, kind and operation.
const IDENTITY: usize = 2;

/// `const char*` and `char*`, as C++ mangles them.
const TEXT_TYPES: [&CStr; 2] = [c"PKc", c"Pc"];

/// Those of one function.
#[derive(Default)]
pub(super) struct Parameters {
    pub types_and_names: Vec<(String, String)>,
    /// For each that is a text: its position, and the word of the record that points to it.
    texts: Vec<(usize, usize)>,
}

/// What the SDK says of one argument. It lasts for one callback.
struct Printed {
    /// Its place in a copy that the SDK has made.
    address: usize,
    mangled_type: SdkText,
    name: SdkText,
    value: SdkText,
}

/// A C string or null. Most are never looked at.
struct SdkText(*const c_char);

impl SdkText {
    fn get(&self) -> &CStr {
        // SAFETY: only `on_argument` makes one, and lends it out while the SDK's string lasts.
        if self.0.is_null() { c"" } else { unsafe { CStr::from_ptr(self.0) } }
    }
}

/// Our copy of a call's record.
pub(super) struct CallRecord<'a> {
    sdk: &'a Sdk,
    kind: rocprofiler_buffer_tracing_kind_t,
    words: &'a mut [u64],
}

impl<'a> CallRecord<'a> {
    /// # Safety
    /// The words are a whole record of that kind, whose arguments the SDK can print.
    pub unsafe fn new(sdk: &'a Sdk, kind: rocprofiler_buffer_tracing_kind_t, words: &'a mut [u64]) -> Self {
        Self { sdk, kind, words }
    }

    /// Those of its function, which are learnt from a call whose arguments are all 0.
    pub fn parameters(&self) -> Parameters {
        let mut blank = self.words.to_vec();
        blank.iter_mut().skip(IDENTITY).for_each(|word| *word = 0);
        let (mut parameters, mut first_address) = (Parameters::default(), None);
        CallRecord { words: &mut blank, ..*self }.print(|printed| {
            let offset = printed.address.wrapping_sub(*first_address.get_or_insert(printed.address));
            let (mangled_type, name) = (printed.mangled_type.get(), printed.name.get().to_string_lossy());
            if TEXT_TYPES.contains(&mangled_type) {
                parameters.texts.push((parameters.types_and_names.len(), FIRST_ARGUMENT + offset / 8));
            }
            parameters
                .types_and_names
                .push((demangle_type(&mangled_type.to_string_lossy()), name.into_owned()));
        });
        parameters
    }

    pub fn print_values(self, parameters: &Parameters, values: &mut Values<'_>) {
        let mut addresses = Vec::new();
        for &(position, word) in &parameters.texts {
            // If the SDK's layout is not the expected one, printing is not safe.
            let Some(pointer) = self.words.get_mut(word) else { return };
            addresses.push((position, mem::take(pointer)));
        }
        self.print(|printed| match addresses.iter().find(|&&(position, _)| position == values.position()) {
            Some((_, address)) => values.push(format!("{address:#x}").as_bytes()),
            None => values.push(printed.value.get().to_bytes()),
        });
    }

    fn print<Visit: FnMut(&Printed)>(self, mut visit: Visit) {
        let Some(iterate) = self.sdk.iterate_buffer_tracing_record_args else { return };
        let (category, payload) = (ROCPROFILER_BUFFER_CATEGORY_TRACING, self.words.as_mut_ptr().cast());
        let header = rocprofiler_record_header_t { category, kind: self.kind, payload };
        // SAFETY: the record is whole and holds no pointer that the SDK follows. The callback runs before
        // this returns.
        unsafe { iterate(header, Some(on_argument::<Visit>), (&raw mut visit).cast()) };
    }
}

/// The demangler takes only symbols, so the type is made a function's parameter.
fn demangle_type(mangled: &str) -> String {
    let function = names::demangle(&format!("_Z1f{mangled}"));
    function.strip_prefix("f(").and_then(|rest| rest.strip_suffix(')')).unwrap_or(mangled).to_owned()
}

#[allow(clippy::too_many_arguments, reason = "the SDK's signature")]
unsafe extern "C" fn on_argument<Visit: FnMut(&Printed)>(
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
    // SAFETY: it is the closure of `print`.
    let visit = unsafe { &mut *visit.cast::<Visit>() };
    let [mangled_type, name, value] = [mangled_type, name, value].map(SdkText);
    let printed = Printed { address: address.addr(), mangled_type, name, value };
    crate::host::shielded(|| visit(&printed)).is_none().into()
}
