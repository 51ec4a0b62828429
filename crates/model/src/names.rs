//! Kernel names in the forms that filters see.

use std::ffi::{CStr, CString, c_char, c_int};
use std::fmt;
use std::sync::OnceLock;

/// A name that would demangle to more bytes stays mangled: a short symbol can stand for gigabytes.
const LONGEST_NAME: usize = 1 << 16;

/// A kernel's symbol without the `.kd` of its descriptor.
pub fn without_kd(symbol: &str) -> &str {
    symbol.strip_suffix(".kd").unwrap_or(symbol)
}

/// The name as rocprofv3 prints it. One that is not a C++ name only loses its `.kd`.
pub fn demangle(symbol: &str) -> String {
    try_demangle(symbol).unwrap_or_else(|| without_kd(symbol).to_owned())
}

/// The demangled name, if the symbol is a C++ one.
///
/// Users' regexes were written against the spelling of libstdc++, so that is taken where the library
/// is installed, as it is in every ROCm process. It has no limit on its output, so it only sees
/// symbols that have passed the bounded demangler.
pub fn try_demangle(symbol: &str) -> Option<String> {
    let symbol = without_kd(symbol);
    if !symbol.starts_with("_Z") || symbol.len() > LONGEST_NAME {
        return None;
    }
    let mut portable = Bounded(String::new());
    let parsed = cpp_demangle::Symbol::new(symbol).ok()?;
    parsed.structured_demangle(&mut portable, &Default::default()).ok()?;
    Some(as_libstdcxx_spells(symbol).unwrap_or(portable.0))
}

/// The names that rocprofv3 may see for a symbol, where they differ from [`demangle`]'s.
///
/// It has only libstdc++, and takes a symbol as it stands where that fails. GCC 12's fails on `_Float16`
/// and `__bf16`, so regexes for such kernels were often written against the symbol. The output has no
/// bound, so this is only for the symbols of an application that runs here.
pub fn other_spellings(symbol: &str) -> Vec<String> {
    let (own, symbol) = (demangle(symbol), without_kd(symbol));
    let by_libstdcxx = symbol.starts_with("_Z").then(|| as_libstdcxx_spells(symbol)).flatten();
    let may_stay_mangled = by_libstdcxx.is_none() || symbol.contains("DF16");
    let spellings = by_libstdcxx.into_iter().chain(may_stay_mangled.then(|| symbol.to_owned()));
    spellings.filter(|spelling| *spelling != own).collect()
}

/// A demangled name without its trailing groups, return type and scopes: what `rocprofv3 -T` sees.
pub fn truncate(demangled: &str) -> &str {
    let mut name = demangled.trim_end();
    while let Some(start) = trailing_group(name) {
        name = name[..start].trim_end();
    }
    match name.rsplit([' ', ':']).next() {
        Some(last) if !last.is_empty() => last,
        _ => demangled,
    }
}

/// Where the bracketed group that ends the name opens.
fn trailing_group(name: &str) -> Option<usize> {
    let close = *name.as_bytes().last()?;
    let open = b"(<["[b")>]".iter().position(|&each| each == close)?];
    let mut depth = 0_usize;
    name.bytes().rposition(|byte| {
        depth = depth + usize::from(byte == close) - usize::from(byte == open);
        depth == 0
    })
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > LONGEST_NAME {
            return Err(fmt::Error);
        }
        self.0.push_str(text);
        Ok(())
    }
}

fn as_libstdcxx_spells(symbol: &str) -> Option<String> {
    type Demangle = unsafe extern "C" fn(*const c_char, *mut c_char, *mut usize, *mut c_int) -> *mut c_char;
    static DEMANGLE: OnceLock<Option<Demangle>> = OnceLock::new();
    // The lookup stays outside the cell: it takes the loader's lock, whose holder may come here too.
    let demangle = DEMANGLE.get().copied().unwrap_or_else(|| {
        // SAFETY: the names end in NUL, the library is never closed, and the Itanium C++ ABI gives
        // the function this signature.
        let found = unsafe {
            let library = libc::dlopen(c"libstdc++.so.6".as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL);
            let address = (!library.is_null()).then(|| libc::dlsym(library, c"__cxa_demangle".as_ptr()));
            address.and_then(|address| std::mem::transmute::<*mut libc::c_void, Option<Demangle>>(address))
        };
        *DEMANGLE.get_or_init(|| found)
    })?;
    let symbol = CString::new(symbol).ok()?;
    // SAFETY: without a buffer the function returns null, or a C string from `malloc` that is ours.
    unsafe {
        let text = demangle(symbol.as_ptr(), std::ptr::null_mut(), std::ptr::null_mut(), &mut 0);
        let name = (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned());
        libc::free(text.cast());
        name
    }
}

/// What reports and the page call a kernel that the records do not name.
pub const UNKNOWN_KERNEL: &str = "unknown kernel";

/// Whether HIP itself launches the kernel, for a copy or a fill.
pub fn is_of_runtime(kernel: &str) -> bool {
    kernel.starts_with("__amd_rocclr_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_three_forms_are_those_of_rocprofv3() {
        let name = demangle("_Z4gemmIfEvPT_i.kd");
        assert_eq!(name, "void gemm<float>(float*, int)");
        assert_eq!(truncate(&name), "gemm");
        assert_eq!(without_kd("_Z4gemmIfEvPT_i.kd"), "_Z4gemmIfEvPT_i");
    }

    #[test]
    fn other_names_only_lose_their_ending() {
        for name in ["matmul_kernel", "f", "_Z", "_Zzz", ""] {
            assert_eq!(demangle(&format!("{name}.kd")), name);
            assert_eq!(try_demangle(name), None);
        }
    }

    #[test]
    fn half_precision_parameters_demangle() {
        assert_eq!(truncate(&demangle("_Z4gemmPKDF16_Pf")), "gemm");
        assert_eq!(truncate(&demangle("_Z4gemmPKDF16bPf")), "gemm");
    }

    #[test]
    fn truncation_drops_groups_and_scopes() {
        for (name, short) in [
            ("void at::native::(anonymous namespace)::fill<4, f<g> >(int, void (*)(int))", "fill"),
            ("k(int) [clone .intern]", "k"),
            ("plain", "plain"),
            ("unbalanced)", "unbalanced)"),
            ("(all)", "(all)"),
        ] {
            assert_eq!(truncate(name), short);
        }
    }

    #[test]
    fn a_symbol_that_doubles_at_each_step_stays_mangled() {
        let steps = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars();
        let symbol: String = steps.map(|step| format!("S_IS{step}_S{step}_E")).collect();
        assert_eq!(try_demangle(&format!("_Z1f1AIiiE{symbol}")), None);
        assert!(try_demangle(&format!("_Z1f1AIiiE{}", &symbol[..20])).is_some());
    }
}
