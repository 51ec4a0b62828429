//! Reads a results database without touching it.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use att_model::{Code, CodeObject, Error, Gpu, IoContext, Kernel, Launch, Process, Result, Shape, known};
use rusqlite::{Connection, OpenFlags, Row};
use serde::Deserialize;

/// Reads each process of a database. rocprofv3 writes one; a merged database has several.
pub fn read(path: &Path) -> Result<Vec<Process>> {
    let database = open(path)?;
    let suffixes = partitions(&database).map_err(|cause| invalid(path, cause))?;
    if suffixes.is_empty() {
        return Err(invalid(path, "it has no rocpd tables"));
    }
    let processes = suffixes.iter().map(|suffix| Partition { database: &database, suffix }.process());
    processes.collect::<rusqlite::Result<_>>().map_err(|cause| invalid(path, cause))
}

/// Checks that the file is a sound SQLite database, whatever its tables.
pub fn check(path: &Path) -> Result<()> {
    let verdict = open(path)?.query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0));
    match verdict {
        Ok(verdict) if verdict == "ok" => Ok(()),
        Ok(verdict) => {
            Err(invalid(path, format!("its integrity check failed: {}", verdict.replace('\n', " "))))
        }
        Err(cause) => Err(invalid(path, cause)),
    }
}

pub(crate) fn invalid(path: &Path, cause: impl Display) -> Error {
    Code::DatabaseInvalid
        .error(format!("cannot read the results database {}: {cause}", path.display()))
        .hint("copy it again, or move it away: the traces can be used without it")
}

/// Opens the file as immutable: mere read-only access would create `-wal` and `-shm` files beside a
/// database that Optiq has opened before.
pub(crate) fn open(path: &Path) -> Result<Connection> {
    let absolute = fs::canonicalize(path).at("read", path)?;
    let facts = fs::metadata(&absolute).at("read", path)?;
    if !facts.is_file() || facts.len() == 0 {
        return Err(invalid(path, if facts.is_file() { "it is empty" } else { "it is not a file" }));
    }
    fs::File::open(&absolute).at("read", path)?;
    let escaped: String = absolute.as_os_str().as_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags)
        .map_err(|cause| invalid(path, cause))
}

/// The suffix of each partition that has all the tables that we read. Views are never read: a crafted
/// one could run for ever.
fn partitions(database: &Connection) -> rusqlite::Result<Vec<String>> {
    const TABLES: [&str; 6] = [
        "info_process",
        "info_node",
        "info_agent",
        "info_code_object",
        "info_kernel_symbol",
        "kernel_dispatch",
    ];
    let mut query = database.prepare("SELECT name FROM sqlite_master WHERE type = 'table'")?;
    let names: BTreeSet<String> = query.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
    let suffixes = names.iter().filter_map(|name| name.strip_prefix("rocpd_info_process"));
    let plain = |suffix: &&str| suffix.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let whole = |suffix: &&str| TABLES.iter().all(|table| names.contains(&format!("rocpd_{table}{suffix}")));
    Ok(suffixes.filter(plain).filter(whole).map(str::to_owned).collect())
}

struct Partition<'a> {
    database: &'a Connection,
    suffix: &'a str,
}

impl Partition<'_> {
    fn process(&self) -> rusqlite::Result<Process> {
        let mut process: Process = self.rows("info_process", process)?.into_iter().next().unwrap_or_default();
        let hosts: Vec<String> = self.rows("info_node", |row| Ok(text(row, "hostname")))?;
        process.host = hosts.into_iter().next().and_then(known);
        process.gpus = self.rows("info_agent", gpu)?;
        // The other tables call a GPU by its row, which rocprofv3 numbers by the driver's node.
        let handle_of = |row: u64| {
            let gpu = process.gpus.iter().find(|gpu| gpu.node_id.map(u64::from) == Some(row));
            gpu.map_or(row, |gpu| gpu.handle)
        };
        for mut object in self.rows::<CodeObject, _>("info_code_object", code_object)? {
            object.agent = object.agent.map(handle_of);
            process.code_objects.entry(object.id).or_insert(object);
        }
        for kernel in self.rows::<Kernel, _>("info_kernel_symbol", kernel)? {
            process.kernels.entry(kernel.id).or_insert(kernel);
        }
        process.launches = self.rows("kernel_dispatch", launch)?;
        process.launches.sort_by_key(|launch| launch.dispatch_id);
        for launch in &mut process.launches {
            launch.shape.agent = handle_of(launch.shape.agent);
            process.kernels.entry(launch.shape.kernel_id).and_modify(|kernel| kernel.launches += 1);
        }
        Ok(process)
    }

    /// The rows of a table for which `convert` gives something.
    fn rows<T, R: Into<Option<T>>>(
        &self,
        table: &str,
        convert: impl Fn(&Row<'_>) -> rusqlite::Result<R>,
    ) -> rusqlite::Result<Vec<T>> {
        let mut query = self.database.prepare(&format!("SELECT * FROM rocpd_{table}{}", self.suffix))?;
        query.query_map([], convert)?.filter_map(|row| row.map(Into::into).transpose()).collect()
    }
}

/// SQLite's integers are signed, so the upper half of the addresses is stored as negative numbers.
fn required(row: &Row<'_>, column: &str) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

fn number(row: &Row<'_>, column: &str) -> Option<u64> {
    required(row, column).ok()
}

fn small(row: &Row<'_>, column: &str) -> Option<u32> {
    row.get(column).ok()
}

fn text(row: &Row<'_>, column: &str) -> Option<String> {
    Some(String::from_utf8_lossy(row.get_ref(column).ok()?.as_bytes().ok()?).into_owned())
}

fn process(row: &Row<'_>) -> rusqlite::Result<Process> {
    Ok(Process {
        pid: small(row, "pid").unwrap_or_default(),
        parent_pid: small(row, "ppid"),
        command: text(row, "command").unwrap_or_default(),
        start_ns: number(row, "start"),
        end_ns: number(row, "end"),
        ..Process::default()
    })
}

/// The SDK's own record of an agent, which rocprofv3 stores as JSON.
#[derive(Deserialize)]
struct AgentRecord {
    id: AgentId,
}

#[derive(Deserialize)]
struct AgentId {
    handle: u64,
}

/// Leaves out a CPU. A GPU without the SDK's record takes its row's id for a handle.
fn gpu(row: &Row<'_>) -> rusqlite::Result<Option<Gpu>> {
    let id = required(row, "id")?;
    let record = text(row, "extdata").and_then(|json| serde_json::from_str::<AgentRecord>(&json).ok());
    let gpu = Gpu {
        handle: record.map_or(id, |record| record.id.handle),
        index: small(row, "type_index"),
        node_id: id.try_into().ok(),
        gfx_target: text(row, "name").and_then(known),
        name: text(row, "product_name").and_then(known),
        ..Gpu::default()
    };
    Ok((text(row, "type").as_deref() == Some("GPU")).then_some(gpu))
}

/// Leaves out a code object whose address is unknown.
fn code_object(row: &Row<'_>) -> rusqlite::Result<Option<CodeObject>> {
    let (base, delta) = (number(row, "load_base"), number(row, "load_delta"));
    let Some(load_delta) = delta.or(base) else { return Ok(None) };
    Ok(Some(CodeObject {
        id: required(row, "id")?,
        agent: number(row, "agent_id"),
        file: None,
        uri: text(row, "uri"),
        load_base: base.unwrap_or(load_delta),
        load_delta,
        load_size: number(row, "load_size").unwrap_or_default(),
    }))
}

fn kernel(row: &Row<'_>) -> rusqlite::Result<Kernel> {
    Ok(Kernel {
        id: required(row, "id")?,
        code_object_id: required(row, "code_object_id")?,
        symbol: text(row, "kernel_name").unwrap_or_default(),
        display_name: text(row, "display_name"),
        sgprs: small(row, "sgpr_count"),
        arch_vgprs: small(row, "arch_vgpr_count"),
        accum_vgprs: small(row, "accum_vgpr_count"),
        lds_bytes: small(row, "group_segment_size"),
        scratch_bytes: small(row, "private_segment_size"),
        ..Kernel::default()
    })
}

fn launch(row: &Row<'_>) -> rusqlite::Result<Launch> {
    let size = |columns: [&str; 3]| known(columns.map(|column| small(row, column).unwrap_or_default()));
    let shape = Shape {
        kernel_id: required(row, "kernel_id")?,
        agent: required(row, "agent_id")?,
        queue: required(row, "queue_id")?,
        thread: number(row, "tid"),
        grid: size(["grid_size_x", "grid_size_y", "grid_size_z"]),
        workgroup: size(["workgroup_size_x", "workgroup_size_y", "workgroup_size_z"]),
        lds_bytes: small(row, "group_segment_size"),
        scratch_bytes: small(row, "private_segment_size"),
    };
    Ok(Launch {
        dispatch_id: required(row, "dispatch_id")?,
        number: None,
        shape,
        start_ns: known(required(row, "start")?),
        end_ns: known(required(row, "end")?),
    })
}
