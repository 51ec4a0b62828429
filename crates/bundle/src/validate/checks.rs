//! What the caller of a validation supplies, as this crate can neither decode nor read a database.

use std::path::{Path, PathBuf};

use att_capture::scan::RawIndex;
use att_model::{DispatchInfo, EngineHealth, Result};

/// Is told, from any thread, how many more bytes were checked.
pub type Progress<'a> = &'a (dyn Fn(u64) + Sync);

/// Decodes the raw traces of one dispatch.
pub type RawExaminer<'a> = &'a dyn Fn(RawIndex, RawDepth) -> Result<Examined>;

/// What the raw traces of one dispatch hold.
#[derive(Debug, Clone)]
pub struct Examined {
    /// The dispatch.
    pub info: DispatchInfo,
    /// Its engines, ascending.
    pub engines: Vec<EngineHealth>,
    /// How closely it could be examined.
    pub depth: RawDepth,
}

/// How closely raw traces are to be examined.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RawDepth {
    /// Only for what their bundle cannot show, such as lost data. That needs no code.
    Tokens,
    /// With their code, as they have no bundle.
    Code,
}

/// How to validate.
#[derive(Clone, Copy)]
pub struct Checks<'a> {
    /// A raw trace needs no bundle. An archive from `package --raw` says so itself.
    pub raw_is_enough: bool,
    /// Without one, the raw traces of a dispatch that has no sidecar are only looked for.
    pub examine_raw: Option<RawExaminer<'a>>,
    /// Checks a results database.
    pub check_database: &'a dyn Fn(&Path) -> Result<()>,
    /// UI folders, with links resolved, that the caller has just written. For their waves, the sidecar is believed.
    pub just_written: &'a [PathBuf],
    /// Where progress goes.
    pub progress: Progress<'a>,
}
