//! What a bundle cannot say of itself: the kernel, the GPU, and how well each engine decoded.

use std::fs;
use std::path::{Path, PathBuf};

use att_model::{Code, DispatchInfo, EngineHealth, IoContext, Result};
use serde::{Deserialize, Serialize};

use crate::names::BundleName;

/// The file beside each of our bundles. It lies outside the folder, which so stays as rocprofv3 writes it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sidecar {
    /// [`Self::VERSION`] when written. Within a version, keys are only added.
    pub schema_version: u32,
    /// The dispatch.
    pub dispatch: DispatchInfo,
    /// Its shader engines, ascending.
    pub engines: Vec<EngineHealth>,
    /// Some or all wave files were left out on request. The statistics still cover every wave.
    pub partial: bool,
}

impl Sidecar {
    /// The version that is written.
    pub const VERSION: u32 = 1;

    /// Where the sidecar of a UI folder would lie.
    pub fn path_for(ui_folder: &Path) -> Option<PathBuf> {
        let folder = ui_folder.file_name()?.to_str()?;
        let name = BundleName::parse(folder).filter(|name| name.folder() == folder)?;
        Some(ui_folder.with_file_name(name.sidecar()))
    }

    /// Reads the sidecar of a UI folder, if it has one.
    pub fn beside(ui_folder: &Path) -> Result<Option<Self>> {
        let Some(path) = Self::path_for(ui_folder).filter(|path| path.is_file()) else { return Ok(None) };
        let refusal =
            |cause: String| Code::SidecarInvalid.error(format!("cannot read {}: {cause}", path.display()));
        let bytes = fs::read(&path).at("read", &path)?;
        let sidecar: Self = serde_json::from_slice(att_model::without_bom(&bytes)).map_err(|cause| {
            refusal(cause.to_string()).hint("write it again with att-launch decode --force")
        })?;
        if sidecar.schema_version > Self::VERSION {
            return Err(
                refusal(format!("it has version {}", sidecar.schema_version)).hint("update att-launch")
            );
        }
        Ok(Some(sidecar))
    }
}
