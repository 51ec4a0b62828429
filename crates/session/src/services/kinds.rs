//! The SDK's kinds of buffered record, which are found by name: their numbers change between releases.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::OnceLock;

use att_model::{Code, Result};
use att_sys::sdk::*;

use super::arguments::Parameters;
use crate::setup::needed;

/// The id in the file of records for an operation of a family. ROCTx is family 0, and there are at most 32.
pub(super) const fn function_id(family: u32, operation: u32) -> u32 {
    operation << 5 | family
}

pub(super) struct Kind {
    pub number: rocprofiler_buffer_tracing_kind_t,
    pub name: &'static str,
    /// By number.
    operations: Vec<Option<Operation>>,
}

struct Operation {
    name: String,
    /// Learnt at the first call, for a kind that has arguments.
    parameters: OnceLock<Parameters>,
}

impl Kind {
    /// Fails if this SDK lacks it. One that is given a number that it lacks throws a C++ exception.
    pub fn find(sdk: &Sdk, name: &'static str) -> Result<Self> {
        let query = needed(sdk.query_buffer_tracing_kind_name, "buffered tracing")?;
        let name_of = |number| {
            let mut text = ptr::null();
            // SAFETY: it stores a static string, unless the number is past its last.
            unsafe {
                query(number, &mut text, ptr::null_mut());
                Some((number, att_sys::text(text)?))
            }
        };
        let (number, _) = (1..).map_while(name_of).find(|(_, own)| own == name).ok_or_else(|| {
            Code::SdkTooOld
                .error(format!("this rocprofiler-sdk cannot trace {name}"))
                .hint("use ROCm 7.0 or later")
        })?;
        Ok(Self { number, name, operations: operations(sdk, number)? })
    }

    /// The name of one of its operations.
    pub fn operation(&self, number: i32) -> &str {
        self.listed(number).map_or("unknown", |operation| &operation.name)
    }

    /// The numbers of the operations whose names are wanted.
    pub fn operations_named(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<i32> {
        (0..self.operations.len() as i32).filter(|&number| is_wanted(self.operation(number))).collect()
    }

    /// `None` if the SDK does not list the operation.
    pub fn parameters(&self, number: i32) -> Option<&OnceLock<Parameters>> {
        self.listed(number).map(|operation| &operation.parameters)
    }

    fn listed(&self, number: i32) -> Option<&Operation> {
        self.operations.get(usize::try_from(number).ok()?)?.as_ref()
    }
}

/// The SDK searches its list for each name, so they are all asked for at once.
fn operations(sdk: &Sdk, kind: rocprofiler_buffer_tracing_kind_t) -> Result<Vec<Option<Operation>>> {
    unsafe extern "C" fn raise(
        _: rocprofiler_buffer_tracing_kind_t,
        operation: i32,
        highest: *mut c_void,
    ) -> c_int {
        // SAFETY: it is the number below.
        let highest = unsafe { &mut *highest.cast::<i32>() };
        *highest = operation.max(*highest);
        0
    }
    let iterate = needed(sdk.iterate_buffer_tracing_kind_operations, "buffered tracing")?;
    let query = needed(sdk.query_buffer_tracing_kind_operation_name, "buffered tracing")?;
    let mut highest = -1_i32;
    // SAFETY: the callback runs before this returns.
    unsafe { iterate(kind, Some(raise), (&raw mut highest).cast()) };
    let name_of = |operation| {
        let mut text = ptr::null();
        // SAFETY: it stores a static string, unless there is no such operation.
        unsafe {
            query(kind, operation, &mut text, ptr::null_mut());
            att_sys::text(text)
        }
    };
    let operation = |number| Some(Operation { name: name_of(number)?, parameters: OnceLock::new() });
    Ok((0..=highest).map(operation).collect())
}
