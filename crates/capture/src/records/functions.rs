//! The short form of calls. A `function` record gives an id to what all calls of a function share, and each
//! `called` record names that id. That takes two thirds off a HIP call.

use std::collections::HashMap;

use att_model::service::{Argument, Call};
use serde::Deserialize;

use super::pack::{self, Pack};

/// How the two kinds of record start.
pub(super) const FUNCTION: &[u8] = b"\x81\xA8function";
pub(super) const CALLED: &[u8] = b"\x81\xA6called";

/// No function's names take more. A longer record would let a small file stand for endless text.
const LONGEST_FUNCTION: usize = 8 << 10;

/// What all calls of a function share.
#[derive(Debug, Clone, Copy)]
pub struct Function<'a> {
    /// A small number that no other function in the file has.
    pub id: u32,
    /// As [`Call::domain`].
    pub domain: &'a str,
    /// As [`Call::function`].
    pub name: &'a str,
    /// The type and the name of each.
    pub parameters: &'a [(String, String)],
}

impl Function<'_> {
    pub(super) fn pack(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(FUNCTION);
        pack::array_header(4, out);
        self.id.pack(out);
        self.domain.pack(out);
        self.name.pack(out);
        self.parameters.pack(out);
    }
}

/// The rest of a call, in the fields of [`Call`].
#[derive(Debug, Clone, Copy, Default)]
pub struct Called<'a> {
    /// The text of a range or mark, in any bytes.
    pub message: Option<&'a [u8]>,
    /// The calling thread.
    pub thread: u64,
    /// Its number among the traced calls.
    pub correlation: u64,
    /// That of the call around it.
    pub parent: Option<u64>,
    /// When it began.
    pub start_ns: u64,
    /// When it ended.
    pub end_ns: u64,
    /// What a HIP call returned.
    pub hip_error: Option<u32>,
}

impl Called<'_> {
    #[inline]
    pub(super) fn pack(&self, id: u32, add_values: impl FnOnce(&mut Values<'_>), out: &mut Vec<u8>) {
        out.extend_from_slice(CALLED);
        pack::array_header(8 + usize::from(self.hip_error.is_some()), out);
        id.pack(out);
        match self.message {
            Some(message) => lossy_text(message, out),
            None => None::<u8>.pack(out),
        }
        self.thread.pack(out);
        self.correlation.pack(out);
        self.parent.pack(out);
        self.start_ns.pack(out);
        self.end_ns.wrapping_sub(self.start_ns).pack(out);
        // The header of an array with a length of 16 bits, which is known only afterwards.
        out.extend_from_slice(&[0xDC, 0, 0]);
        let mut values = Values { first: out.len(), count: 0, out };
        add_values(&mut values);
        let Values { first, count, out } = values;
        out[first - 2..first].copy_from_slice(&count.to_be_bytes());
        if let Some(error) = self.hip_error {
            error.pack(out);
        }
    }
}

/// Takes a call's arguments, in the order of its function's parameters.
pub struct Values<'a> {
    out: &'a mut Vec<u8>,
    first: usize,
    count: u16,
}

impl Values<'_> {
    /// Adds the next one, as text in any bytes.
    #[inline]
    pub fn push(&mut self, value: &[u8]) {
        lossy_text(value, self.out);
        self.count += 1;
    }

    /// The position of the next one.
    #[inline]
    pub fn position(&self) -> usize {
        self.count.into()
    }
}

#[inline(always)]
fn lossy_text(bytes: &[u8], out: &mut Vec<u8>) {
    if bytes.is_ascii() {
        pack::text(bytes, out);
    } else {
        other_text(bytes, out);
    }
}

#[cold]
fn other_text(bytes: &[u8], out: &mut Vec<u8>) {
    pack::text(String::from_utf8_lossy(bytes).as_bytes(), out);
}

/// The functions that a reader has met, by id.
#[derive(Default)]
pub(super) struct Functions(HashMap<u32, StoredFunction>);

#[derive(Deserialize)]
struct StoredFunction {
    id: u32,
    domain: String,
    name: String,
    parameters: Vec<(String, String)>,
}

#[derive(Deserialize)]
struct StoredCall<'a> {
    id: u32,
    message: Option<&'a str>,
    thread: u64,
    correlation: u64,
    parent: Option<u64>,
    start_ns: u64,
    duration_ns: u64,
    #[serde(borrow)]
    values: Vec<&'a str>,
    #[serde(default)]
    hip_error: Option<u32>,
}

impl Functions {
    /// Takes what follows [`FUNCTION`]. `None` if it is damaged.
    pub fn learn(&mut self, fields: &[u8]) -> Option<()> {
        let fields = Some(fields).filter(|fields| fields.len() <= LONGEST_FUNCTION)?;
        let function: StoredFunction = rmp_serde::from_slice(fields).ok()?;
        self.0.insert(function.id, function);
        Some(())
    }

    /// The call in what follows [`CALLED`]. `None` if it is damaged, or its function was.
    pub fn call<'a>(&'a self, fields: &'a [u8]) -> Option<Call<'a>> {
        let StoredCall { id, message, thread, correlation, parent, start_ns, duration_ns, values, hip_error } =
            rmp_serde::from_slice(fields).ok()?;
        let end_ns = start_ns.wrapping_add(duration_ns);
        let StoredFunction { domain, name: function, parameters, .. } = self.0.get(&id)?;
        let arguments = parameters.iter().zip(values);
        let arguments =
            arguments.map(|((type_name, name), value)| Argument { type_name, name, value }).collect();
        Some(Call {
            domain,
            function,
            message,
            thread,
            correlation,
            parent,
            start_ns,
            end_ns,
            arguments,
            hip_error,
        })
    }
}
