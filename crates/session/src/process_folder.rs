//! Making a process's folder, and saying in it what the process is.

use std::path::{self, PathBuf};
use std::time::UNIX_EPOCH;

use att_capture::journal::{self, Entry};
use att_capture::layout;
use att_capture::options::{Layout, Options, keys};
use att_model::{IoContext, Result};

use crate::store::Store;
use crate::tool::SdkCopy;
use crate::{host, neighbours};

/// A process folder with the journal's first line. It is made before any service, which costs GPU
/// memory, and in which the SDK may kill the process.
pub(crate) struct Folder {
    pub store: Store,
    pub process: keys::Process,
    pub prefix: String,
    pub rocm_libraries: Vec<String>,
}

impl Folder {
    pub fn create(options: &Options, sdk: &SdkCopy) -> Result<Self> {
        let process = keys::Process::current(options);
        let root = match &options.output {
            Some(pattern) => PathBuf::from(process.expand(pattern.as_os_str())),
            None => format!("att-trace-{}-{}", process.started_as("%Y%m%d-%H%M%S"), process.pid).into(),
        };
        // The application may change its directory.
        let root = path::absolute(&root).at("find", &root)?;
        let folder = layout::create_process_folder(&root, &process.hostname, process.pid)?;
        // Only a launcher tags its run, and it reports what the journal holds.
        let store = Store::create(folder, options.run_id.is_some())?;
        let (prefix, rocm_libraries) = (options.prefix(&process), neighbours::rocm_libraries());
        let folder = Self { store, process, prefix, rocm_libraries };
        folder.introduce(options, sdk);
        Ok(folder)
    }

    fn introduce(&self, options: &Options, sdk: &SdkCopy) {
        let process = &self.process;
        self.store.record(&[Entry::Process(journal::Header {
            version: journal::VERSION,
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
            host: process.hostname.clone(),
            pid: process.pid,
            parent_pid: std::os::unix::process::parent_id(),
            prefix: self.prefix.clone(),
            destination: options
                .destination
                .as_ref()
                .map(|it| process.expand(it.as_os_str()).display().to_string()),
            path_prefix: (options.layout == Layout::Rocprofv3).then(|| options.path_prefix(process)),
            rank: process.rank.map(|own| own.rank),
            run_id: options.run_id.clone(),
            command: att_capture::secrets::redacted(&process.command),
            started_ns: host::now_ns(),
            started_unix: process.started.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
            sdk_version: sdk.version.clone(),
            sdk_path: Some(sdk.path.display().to_string()),
            rocm_libraries: self.rocm_libraries.clone(),
            rocprofv3: sdk.rocprofv3.clone(),
            attached: false,
            origin: sdk.origin(),
            records_origin: sdk.records_origin(),
        })]);
        if let Some(text) = sdk.replayed_text().filter(|_| options.needs_code()) {
            self.store.save(&self.store.destination(layout::DISASSEMBLY.into()), text);
        }
    }
}
