//! The load addresses in rocprofv3's `results.json`.

use att_model::{Code, CodeObjectLoad, Result};
use att_rocm::Mapping;
use serde::Deserialize;

use super::files::RawProcess;

#[derive(Deserialize)]
struct Results {
    #[serde(rename = "rocprofiler-sdk-tool")]
    processes: Vec<Process>,
}

#[derive(Deserialize)]
struct Process {
    #[serde(default)]
    code_objects: Vec<CodeObject>,
}

#[derive(Deserialize)]
struct CodeObject {
    code_object_id: u64,
    /// Signed in the SDK, and written either way.
    load_delta: i128,
    #[serde(default)]
    load_size: u64,
}

pub(super) fn add_loads(process: &mut RawProcess) -> Result<()> {
    let names = [format!("{}_results.json", process.prefix), "results.json".into()];
    let Some(path) = names.iter().map(|name| process.folder.join(name)).find(|path| path.is_file()) else {
        return Ok(());
    };
    let bytes = Mapping::open(&path)?;
    let results =
        first_code_objects(&bytes).map_or_else(|| serde_json::from_slice(att_model::without_bom(&bytes)), Ok);
    let results = results.map_err(|cause| {
        Code::ResultsInvalid.error(format!("cannot read the load addresses in {}: {cause}", path.display()))
    })?;
    // Unused ids have placeholders of zeros.
    let objects = results
        .processes
        .iter()
        .flat_map(|process| &process.code_objects)
        .filter(|object| object.load_delta != 0);
    let loads = objects.map(|object| CodeObjectLoad {
        id: object.code_object_id,
        address: object.load_delta as u64,
        size: object.load_size,
    });
    process.loads.extend(loads.map(|load| (load.id, load)));
    Ok(())
}

/// rocprofv3 writes one process, and its code objects before its records, which can be gigabytes.
fn first_code_objects(bytes: &[u8]) -> Option<Results> {
    const KEY: &[u8] = b"\"code_objects\":";
    let list = &bytes[memchr::memmem::find(bytes, KEY)? + KEY.len()..];
    let code_objects = serde_json::Deserializer::from_slice(list).into_iter().next()?.ok()?;
    Some(Results { processes: vec![Process { code_objects }] })
}
