//! Reads a results database without touching it.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use att_model::{Code, CodeObjectLoad, Error, IoContext, Result};
use rusqlite::{Connection, OpenFlags, Row};

use super::{Agent, CodeObject, Dispatch, Kernel, Process};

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
        let hosts = self.rows("info_node", |row| Ok(text(row, "hostname")))?;
        let processes = self.rows("info_process", |row| {
            Ok(Process {
                pid: small(row, "pid").unwrap_or_default(),
                parent_pid: small(row, "ppid"),
                command: text(row, "command").unwrap_or_default(),
                start: number(row, "start").unwrap_or_default(),
                end: number(row, "end").unwrap_or_default(),
                ..Process::default()
            })
        })?;
        Ok(Process {
            host: hosts.into_iter().next().unwrap_or_default(),
            agents: self.rows("info_agent", agent)?,
            code_objects: self.rows("info_code_object", code_object)?,
            kernels: self.rows("info_kernel_symbol", kernel)?,
            dispatches: self.rows("kernel_dispatch", dispatch)?,
            ..processes.into_iter().next().unwrap_or_default()
        })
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

fn agent(row: &Row<'_>) -> rusqlite::Result<Option<Agent>> {
    let record = text(row, "extdata").and_then(|json| serde_json::from_str::<serde_json::Value>(&json).ok());
    let agent = Agent {
        id: required(row, "id")?,
        handle: record.and_then(|record| record["id"]["handle"].as_u64()),
        gpu_index: small(row, "type_index").unwrap_or_default(),
        gfx_target: text(row, "name").unwrap_or_default(),
        product_name: text(row, "product_name").unwrap_or_default(),
    };
    Ok((text(row, "type").as_deref() == Some("GPU")).then_some(agent))
}

/// Leaves out a code object whose address is unknown.
fn code_object(row: &Row<'_>) -> rusqlite::Result<Option<CodeObject>> {
    let Some(address) = number(row, "load_delta").or_else(|| number(row, "load_base")) else {
        return Ok(None);
    };
    let size = number(row, "load_size").unwrap_or_default();
    let load = CodeObjectLoad { id: required(row, "id")?, address, size };
    Ok(Some(CodeObject { load, agent: number(row, "agent_id"), uri: text(row, "uri") }))
}

fn kernel(row: &Row<'_>) -> rusqlite::Result<Kernel> {
    let symbol = text(row, "kernel_name").unwrap_or_default();
    let mangled_name = symbol.strip_suffix(".kd").unwrap_or(&symbol).to_owned();
    Ok(Kernel {
        id: required(row, "id")?,
        code_object: required(row, "code_object_id")?,
        display_name: text(row, "display_name").unwrap_or_else(|| mangled_name.clone()),
        mangled_name,
        sgprs: small(row, "sgpr_count"),
        arch_vgprs: small(row, "arch_vgpr_count"),
        accum_vgprs: small(row, "accum_vgpr_count"),
        lds_bytes: small(row, "group_segment_size"),
        scratch_bytes: small(row, "private_segment_size"),
    })
}

fn dispatch(row: &Row<'_>) -> rusqlite::Result<Dispatch> {
    let size = |columns: [&str; 3]| columns.map(|column| small(row, column).unwrap_or_default());
    Ok(Dispatch {
        id: required(row, "dispatch_id")?,
        agent: required(row, "agent_id")?,
        kernel: required(row, "kernel_id")?,
        queue: required(row, "queue_id")?,
        thread: number(row, "tid"),
        start: required(row, "start")?,
        end: required(row, "end")?,
        grid: size(["grid_size_x", "grid_size_y", "grid_size_z"]),
        workgroup: size(["workgroup_size_x", "workgroup_size_y", "workgroup_size_z"]),
        lds_bytes: small(row, "group_segment_size"),
        scratch_bytes: small(row, "private_segment_size"),
    })
}
