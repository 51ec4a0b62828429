//! The kernel driver, and whether this user may open its device nodes.

use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::fs::{FileTypeExt, MetadataExt};

use att_model::{Code, Error};
use rustix::ioctl::{Getter, Opcode, ioctl, opcode};
use serde::Serialize;

use crate::system::sysfs::{self, System};

/// `AMDKFD_IOC_GET_VERSION`, which fills in a major and a minor number.
const GET_VERSION: Opcode = opcode::read::<[u32; 2]>(b'K', 1);

/// SDK 1.4 and later create their trace queue with a call that older drivers refuse.
const KFD_FOR_NEW_SDKS: [u32; 2] = [1, 20];

/// Whether a device node can be opened for reading and writing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// It can.
    Granted,
    /// Its mode, or a container's device rules, forbid it.
    Denied,
    /// There is no such node.
    Missing,
}

/// A file in `/dev`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct DeviceNode {
    /// Such as `/dev/kfd`.
    pub path: String,
    /// What this user may do with it.
    pub access: Access,
    /// Its permission bits, in octal.
    pub mode: Option<String>,
    /// The group that owns it, by name or else by number.
    pub group: Option<String>,
}

impl DeviceNode {
    /// What keeps a GPU program from opening it.
    pub fn problem(&self) -> Option<Error> {
        let Self { path, group, .. } = self;
        let group = group.as_deref().unwrap_or("render");
        match self.access {
            Access::Granted => None,
            Access::Denied => Some(
                Code::DevicePermissionDenied.error(format!("this user may not open {path}")).hint(format!(
                    "join the group `{group}` and log in again; for a container, add --group-add {group}"
                )),
            ),
            Access::Missing => Some(
                Code::DeviceMissing
                    .error(format!("{path} does not exist"))
                    .hint("for a container, add --device /dev/kfd --device /dev/dri"),
            ),
        }
    }
}

/// The `amdgpu` module and its compute interface, KFD.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Driver {
    /// Whether it lists a topology.
    pub loaded: bool,
    /// The module's version. One that is built with the kernel has none.
    pub amdgpu_version: Option<String>,
    /// The major and minor version of KFD's interface, if its device can be asked.
    pub kfd_version: Option<[u32; 2]>,
    /// `/dev/kfd`.
    pub device: DeviceNode,
    /// Whether this is WSL2, where ROCm reaches the GPUs through `/dev/dxg` and nothing lists them.
    pub wsl: bool,
}

impl Driver {
    /// The warning for an SDK of that version on this driver, if they are known not to fit.
    pub fn too_old_for(&self, sdk_version: &[u32]) -> Option<Error> {
        let [major, minor] = self.kfd_version.filter(|version| *version < KFD_FOR_NEW_SDKS)?;
        let message = format!(
            "the driver's KFD interface is {major}.{minor}, and rocprofiler-sdk 1.4 or later needs 1.20"
        );
        let hint = "update the amdgpu driver, or run with ROCPROFILER_SQTT_FORCE_HSA=1, which att-launch sets unless you have";
        (sdk_version >= &[1, 4][..]).then(|| Code::DriverTooOld.error(message).hint(hint))
    }
}

impl System {
    /// The kernel driver.
    pub fn driver(&self) -> Driver {
        let (device, file) = self.device_node("dev/kfd");
        Driver {
            loaded: self.path("sys/class/kfd/kfd/topology/nodes").is_dir(),
            amdgpu_version: sysfs::text(&self.path("sys/module/amdgpu/version")),
            kfd_version: file.and_then(|file| kfd_version(&file)),
            wsl: device.access == Access::Missing && self.path("dev/dxg").exists(),
            device,
        }
    }

    /// Only opening it tells: a container's device rules do not show in the mode.
    pub(crate) fn device_node(&self, relative: &str) -> (DeviceNode, Option<File>) {
        let path = self.path(relative);
        let opened = File::options().read(true).write(true).open(&path);
        let access = match &opened {
            Ok(_) => Access::Granted,
            Err(cause) if cause.kind() == ErrorKind::NotFound => Access::Missing,
            Err(_) => Access::Denied,
        };
        let facts = path.metadata().ok();
        let mode = facts.as_ref().map(|facts| format!("{:03o}", facts.mode() & 0o777));
        let group = facts.map(|facts| self.group_name(facts.gid()));
        (DeviceNode { path: format!("/{relative}"), access, mode, group }, opened.ok())
    }

    fn group_name(&self, id: u32) -> String {
        let (id, groups) = (id.to_string(), sysfs::text(&self.path("etc/group")).unwrap_or_default());
        let line = groups.lines().find(|line| line.split(':').nth(2) == Some(&id));
        line.and_then(|line| line.split(':').next()).unwrap_or(&id).to_owned()
    }
}

fn kfd_version(device: &File) -> Option<[u32; 2]> {
    device.metadata().ok().filter(|facts| facts.file_type().is_char_device())?;
    // SAFETY: the request encodes the size of its result, and only reads from the driver.
    unsafe { ioctl(device, Getter::<GET_VERSION, [u32; 2]>::new()) }.ok()
}
