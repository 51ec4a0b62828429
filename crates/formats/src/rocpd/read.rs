//! Reads a results database without touching it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use att_model::{
    Code, CodeObject, CounterInfo, Error, Gpu, IoContext, Kernel, Launch, Process, Result, Shape, known,
};
use rusqlite::{Connection, OpenFlags, Row, RowIndex, Statement};
use serde::Deserialize;

/// Reads each process of a database. rocprofv3 writes one; a merged database has several.
pub fn read(path: &Path) -> Result<Vec<Process>> {
    read_some(path, u32::MAX, &[])
}

/// The same in a time that does not grow with the file: of the launches, only the `first` and those with these ids.
pub fn read_some(path: &Path, first: u32, dispatch_ids: &[u64]) -> Result<Vec<Process>> {
    let database = Reader::open(path)?;
    if database.suffixes.is_empty() {
        return Err(invalid(path, "it has no rocpd tables"));
    }
    let processes = database.partitions().map(|partition| partition.with_launches(first, dispatch_ids));
    processes.collect::<rusqlite::Result<_>>().map_err(|cause| invalid(path, cause))
}

/// A database that is open for reading.
pub struct Reader {
    pub(super) connection: Connection,
    pub(super) path: PathBuf,
    tables: BTreeSet<String>,
    suffixes: Vec<String>,
}

impl Reader {
    /// Opens any SQLite file. One without rocpd's tables has no partition.
    pub fn open(path: &Path) -> Result<Self> {
        let connection = open(path)?;
        let tables = tables(&connection).map_err(|cause| invalid(path, cause))?;
        Ok(Self { connection, path: path.to_owned(), suffixes: suffixes(&tables), tables })
    }

    /// The tables of each process.
    pub fn partitions(&self) -> impl Iterator<Item = Partition<'_>> {
        self.suffixes.iter().map(|suffix| Partition { database: self, suffix })
    }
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

/// Views are never read: a crafted one could run for ever.
fn tables(database: &Connection) -> rusqlite::Result<BTreeSet<String>> {
    let mut query = database.prepare("SELECT name FROM sqlite_master WHERE type = 'table'")?;
    query.query_map([], |row| row.get(0))?.collect()
}

/// The suffix of each partition that has all the tables that we need.
fn suffixes(names: &BTreeSet<String>) -> Vec<String> {
    const TABLES: [&str; 6] = [
        "info_process",
        "info_node",
        "info_agent",
        "info_code_object",
        "info_kernel_symbol",
        "kernel_dispatch",
    ];
    let suffixes = names.iter().filter_map(|name| name.strip_prefix("rocpd_info_process"));
    let plain = |suffix: &&str| suffix.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let whole = |suffix: &&str| TABLES.iter().all(|table| names.contains(&format!("rocpd_{table}{suffix}")));
    suffixes.filter(plain).filter(whole).map(str::to_owned).collect()
}

/// The tables of one process.
pub struct Partition<'a> {
    pub(super) database: &'a Reader,
    pub(super) suffix: &'a str,
}

impl Partition<'_> {
    /// The process's host, ids, command and times, which are quick to read.
    pub fn identity(&self) -> Result<Process> {
        self.process_row().map_err(|cause| invalid(&self.database.path, cause))
    }

    /// The process with its GPUs, code, kernels and counters, but without its launches.
    pub fn process(&self) -> Result<Process> {
        let with_counters = self.without_launches().and_then(|process| {
            let counters = self.rows::<CounterInfo, _>("info_pmc", counter)?;
            Ok(Process { counters: counters.into_iter().map(|it| (it.id, it)).collect(), ..process })
        });
        with_counters.map_err(|cause| invalid(&self.database.path, cause))
    }

    /// The SDK's own record of each agent that has one, as JSON.
    pub fn agent_records(&self) -> Result<Vec<String>> {
        self.rows("info_agent", |row| Ok(text(row, "extdata")))
            .map_err(|cause| invalid(&self.database.path, cause))
    }

    /// The value of a tag of the metadata.
    pub fn metadata(&self, tag: &str) -> Option<String> {
        let value =
            |row: &Row<'_>| Ok(text(row, "value").filter(|_| text(row, "tag").as_deref() == Some(tag)));
        self.rows::<String, _>("metadata", value).ok()?.pop()
    }

    fn process_row(&self) -> rusqlite::Result<Process> {
        let mut process: Process = self.rows("info_process", process)?.into_iter().next().unwrap_or_default();
        let hosts: Vec<String> = self.rows("info_node", |row| Ok(text(row, "hostname")))?;
        process.host = hosts.into_iter().next().and_then(known);
        Ok(process)
    }

    fn without_launches(&self) -> rusqlite::Result<Process> {
        let (mut process, handles) = (self.process_row()?, self.handles()?);
        process.gpus = self.rows("info_agent", gpu)?;
        for mut object in self.rows::<CodeObject, _>("info_code_object", code_object)? {
            object.agent = object.agent.map(|row| handles.of(row));
            process.code_objects.entry(object.id).or_insert(object);
        }
        for kernel in self.rows::<Kernel, _>("info_kernel_symbol", kernel)? {
            process.kernels.entry(kernel.id).or_insert(kernel);
        }
        Ok(process)
    }

    fn with_launches(&self, first: u32, dispatch_ids: &[u64]) -> rusqlite::Result<Process> {
        let (mut process, handles) = (self.without_launches()?, self.handles()?);
        let all = format!("SELECT {LAUNCH_COLUMNS} FROM {} T", self.table("kernel_dispatch"));
        let mut query = self.prepare(&format!("{all} LIMIT {first}"))?;
        process.launches =
            query.query_map([], |row| launch(row, &handles))?.collect::<rusqlite::Result<_>>()?;
        let listed: BTreeSet<u64> = process.launches.iter().map(|launch| launch.dispatch_id).collect();
        // A launch's row has its dispatch id.
        let mut query = self.prepare(&format!("{all} WHERE T.id = ?1 AND T.dispatch_id = ?1"))?;
        for id in dispatch_ids.iter().filter(|id| !listed.contains(id)) {
            process.launches.extend(
                query.query_map([id.cast_signed()], |row| launch(row, &handles))?.next().transpose()?,
            );
        }
        process.launches.sort_by_key(|launch| launch.dispatch_id);
        for launch in &process.launches {
            process.kernels.entry(launch.shape.kernel_id).and_modify(|kernel| kernel.launches += 1);
        }
        Ok(process)
    }

    pub(super) fn handles(&self) -> rusqlite::Result<Handles> {
        let handles =
            self.rows::<(u64, u64), _>("info_agent", |row| Ok((required(row, "id")?, handle(row)?)))?;
        Ok(Handles(handles.into_iter().collect()))
    }

    pub(super) fn table(&self, name: &str) -> String {
        format!("rocpd_{name}{}", self.suffix)
    }

    pub(super) fn has(&self, table: &str) -> bool {
        self.database.tables.contains(&self.table(table))
    }

    pub(super) fn prepare(&self, query: &str) -> rusqlite::Result<Statement<'_>> {
        self.database.connection.prepare(query)
    }

    /// The rows of a table for which `convert` gives something. A table that is absent has none.
    pub(super) fn rows<T, R: Into<Option<T>>>(
        &self,
        table: &str,
        convert: impl Fn(&Row<'_>) -> rusqlite::Result<R>,
    ) -> rusqlite::Result<Vec<T>> {
        if !self.has(table) {
            return Ok(Vec::new());
        }
        let mut query = self.prepare(&format!("SELECT * FROM {}", self.table(table)))?;
        query.query_map([], convert)?.filter_map(|row| row.map(Into::into).transpose()).collect()
    }
}

/// The handle of each agent by its row, which is what the other tables call it.
pub(super) struct Handles(BTreeMap<u64, u64>);

impl Handles {
    pub fn of(&self, row: u64) -> u64 {
        self.0.get(&row).copied().unwrap_or(row)
    }
}

/// SQLite's integers are signed, so the upper half of the addresses is stored as negative numbers.
pub(super) fn required(row: &Row<'_>, column: impl RowIndex) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

pub(super) fn number(row: &Row<'_>, column: impl RowIndex) -> Option<u64> {
    required(row, column).ok()
}

pub(super) fn small(row: &Row<'_>, column: impl RowIndex) -> Option<u32> {
    row.get(column).ok()
}

pub(super) fn text(row: &Row<'_>, column: impl RowIndex) -> Option<String> {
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

/// An agent without the SDK's record takes its row's id for a handle.
fn handle(row: &Row<'_>) -> rusqlite::Result<u64> {
    let record = text(row, "extdata").and_then(|json| serde_json::from_str::<AgentRecord>(&json).ok());
    record.map_or_else(|| required(row, "id"), |record| Ok(record.id.handle))
}

/// Leaves out a CPU.
fn gpu(row: &Row<'_>) -> rusqlite::Result<Option<Gpu>> {
    let id = required(row, "id")?;
    let gpu = Gpu {
        handle: handle(row)?,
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

fn counter(row: &Row<'_>) -> rusqlite::Result<CounterInfo> {
    let said = |column: &str| text(row, column).and_then(known);
    Ok(CounterInfo {
        id: required(row, "id")?,
        name: text(row, "name").unwrap_or_default(),
        description: said("description"),
        block: said("block"),
        expression: said("expression"),
    })
}

/// What [`launch`] reads of the dispatches `T`. It goes by position, as there may be millions.
pub(super) const LAUNCH_COLUMNS: &str = "T.dispatch_id, T.start, T.\"end\", T.kernel_id, T.agent_id, T.queue_id, T.tid, \
    T.grid_size_x, T.grid_size_y, T.grid_size_z, T.workgroup_size_x, T.workgroup_size_y, T.workgroup_size_z, \
    T.group_segment_size, T.private_segment_size";

pub(super) fn launch(row: &Row<'_>, handles: &Handles) -> rusqlite::Result<Launch> {
    let size = |columns: [usize; 3]| known(columns.map(|column| small(row, column).unwrap_or_default()));
    let shape = Shape {
        kernel_id: required(row, 3)?,
        agent: handles.of(required(row, 4)?),
        queue: required(row, 5)?,
        thread: number(row, 6),
        grid: size([7, 8, 9]),
        workgroup: size([10, 11, 12]),
        lds_bytes: small(row, 13),
        scratch_bytes: small(row, 14),
    };
    Ok(Launch {
        dispatch_id: required(row, 0)?,
        number: None,
        shape,
        start_ns: known(required(row, 1)?),
        end_ns: known(required(row, 2)?),
    })
}
