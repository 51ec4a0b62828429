//! Making a request for traces, for a harness or a trigger.

use att_capture::filter::KernelFilter;
use att_capture::options::Options;
use att_model::{Code, Error, Result};

use crate::ledger::{Ledger, RequestId};

pub(crate) fn check_count(count: u64) -> Result<()> {
    if count == 0 {
        return Err(Code::InvalidArgument.error("a count of 0 traces nothing").hint("ask for 1 or more"));
    }
    Ok(())
}

/// The refusal of a request that comes after the end.
pub(crate) fn ended() -> Error {
    Code::Ended.error("the SDK has ended or detached the tool")
}

/// A regex is read as the `options` would read their own. Without a `count`, the request lasts until closed.
pub(crate) fn make(
    options: impl FnOnce() -> Result<Options>,
    kernel_regex: Option<&str>,
    count: Option<u64>,
    label: Option<&str>,
) -> Result<RequestId> {
    let mut filter = None;
    if let Some(regex) = kernel_regex.filter(|regex| !regex.is_empty()) {
        let mut options = options()?;
        options.set("kernel_regex", regex)?;
        filter = Some(KernelFilter::new(&options)?);
    }
    Ok(Ledger::own().request(filter, count, label.map(str::to_owned)))
}
