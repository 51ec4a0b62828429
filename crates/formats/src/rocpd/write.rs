//! Writes a database: its metadata, and a process with its dispatches.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;

use att_model::{Error, IoContext, Result};
use rusqlite::{Connection, ErrorCode, OpenFlags, Statement, ToSql, params};

use super::{Agent, CodeObject, Dispatch, Kernel, Process, schema};

/// Writes a results database. The file appears whole or not at all, and never replaces another.
pub fn write(path: &Path, process: &Process) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let (file, _in_use) = att_model::partial_file(folder).at("write", path)?;
    fill(file.path(), &(&process.host, process.pid, process.start), |writer| writer.process(process))
        .map_err(|error| Error { message: format!("{}: {}", path.display(), error.message), ..error })?;
    file.persist_noclobber(path).map(drop).map_err(io::Error::from).at("write", path)
}

/// Turns an existing empty file into a database with the rows that `add` gives. After a failure the
/// file is useless. `identity` seeds the GUID, by which tools that open several databases tell them apart.
pub fn fill<T>(
    path: &Path,
    identity: &impl Hash,
    add: impl FnOnce(&mut Writer<'_>) -> Result<T>,
) -> Result<T> {
    // The bundled SQLite takes any name that starts with `file:` for a URI.
    let path = std::path::absolute(path).at("write", path)?;
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let database = Connection::open_with_flags(path, flags).map_err(failed)?;
    let guid = guid(identity);
    let opening = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; BEGIN;";
    database.execute_batch(&(opening.to_owned() + &schema::definition(&guid))).map_err(failed)?;
    let mut writer = Writer::new(&database, &guid)?;
    let result = add(&mut writer)?;
    database.execute_batch("COMMIT").map_err(failed)?;
    Ok(result)
}

fn failed(cause: rusqlite::Error) -> Error {
    let cause = match cause.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => io::ErrorKind::StorageFull.into(),
        _ => io::Error::other(cause),
    };
    Error::io("write", Path::new("the database"), &cause)
}

fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A version 8 UUID, whose bits are the maker's own.
fn guid(identity: &impl Hash) -> String {
    let digits = format!("{:016x}{:016x}", hash(&(0, identity)), hash(&(1, identity)));
    format!("{}-{}-8{}-a{}-{}", &digits[..8], &digits[8..12], &digits[13..16], &digits[17..20], &digits[20..])
}

/// A row of the string table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct StringId(pub(crate) i64);

/// Adds rows to a new database, which holds one [`Process`].
#[derive(Debug)]
pub struct Writer<'a> {
    database: &'a Connection,
    suffix: String,
    /// The prepared insertions, by table.
    insertions: HashMap<&'static str, Statement<'a>>,
    strings: HashMap<String, StringId>,
    /// The id of the one node.
    pub(crate) node: i64,
    /// The last invented process or thread id.
    pub(crate) invented_id: i64,
}

impl<'a> Writer<'a> {
    fn new(database: &'a Connection, guid: &str) -> Result<Self> {
        const HIGHEST_LINUX_ID: i64 = 1 << 22;
        let suffix = schema::suffix(guid);
        let now: String = database.query_row("SELECT datetime()", [], |row| row.get(0)).map_err(failed)?;
        let mut writer = Self {
            database,
            suffix: suffix.clone(),
            insertions: HashMap::new(),
            strings: HashMap::new(),
            node: 1,
            invented_id: HIGHEST_LINUX_ID,
        };
        for (tag, value) in [
            ("schema_version", "3.0.0"),
            ("schema_version_major", "3"),
            ("schema_version_minor", "0"),
            ("schema_version_patch", "0"),
            ("schema_creation_time", &now),
            ("uuid", &suffix),
            ("guid", guid),
        ] {
            writer.metadata(tag, value)?;
        }
        Ok(writer)
    }

    /// Inserts a row and gives its id. `columns` must be the same whenever `table` is.
    pub(crate) fn insert(
        &mut self,
        table: &'static str,
        columns: &str,
        values: &[&dyn ToSql],
    ) -> Result<i64> {
        let insertion = match self.insertions.entry(table) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let names: Vec<_> = columns.split_whitespace().map(|name| format!("\"{name}\"")).collect();
                let (names, holes) = (names.join(", "), vec!["?"; values.len()].join(", "));
                let sql = format!("INSERT INTO rocpd_{table}{} ({names}) VALUES ({holes})", self.suffix);
                entry.insert(self.database.prepare(&sql).map_err(failed)?)
            }
        };
        insertion.insert(values).map_err(failed)
    }

    /// Adds a fact about the whole file.
    pub fn metadata(&mut self, tag: &str, value: &str) -> Result<()> {
        self.insert("metadata", "tag value", params![tag, value]).map(drop)
    }

    /// The row of that text, which is added if it is new.
    pub fn string(&mut self, text: &str) -> Result<StringId> {
        if let Some(&id) = self.strings.get(text) {
            return Ok(id);
        }
        let id = StringId(self.insert("string", "string", params![text])?);
        self.strings.insert(text.to_owned(), id);
        Ok(id)
    }

    /// Adds the process, with everything in it. Of rows that share an id the first is kept, and a
    /// GPU, kernel or code object that is named but not listed gets a row that says "unknown".
    pub fn process(&mut self, process: &Process) -> Result<()> {
        let machine = hash(&process.host);
        let node = params![
            self.node.to_owned(),
            machine.cast_signed() & i64::MAX,
            format!("{machine:032x}"),
            process.host
        ];
        self.insert("info_node", "id hash machine_id hostname", node)?;
        let starts = process.dispatches.iter().map(|dispatch| dispatch.start).chain([process.start]);
        let start = starts.filter(|&time| time > 0).min().unwrap_or(1);
        let end =
            process.dispatches.iter().map(|dispatch| dispatch.end).fold(process.end.max(start), u64::max);
        let pid = i64::from(process.pid);
        self.process_row(pid, process.parent_pid, &process.command, Some(span(start, end)))?;
        self.owners(process)?;
        self.code(process)?;
        process.dispatches.iter().try_for_each(|dispatch| self.dispatch(pid, dispatch))
    }

    pub(crate) fn process_row(
        &mut self,
        pid: i64,
        parent: Option<u32>,
        command: &str,
        span: Option<(i64, i64)>,
    ) -> Result<()> {
        let (node, (start, end)) = (self.node, span.unzip());
        let values = params![pid, node, parent, pid, start, end, start, end, command];
        self.insert("info_process", "id nid ppid pid init fini start end command", values).map(drop)
    }

    pub(crate) fn thread_row(&mut self, pid: i64, tid: i64, name: &str) -> Result<()> {
        let node = self.node;
        self.insert("info_thread", "id nid pid tid name", params![tid, node, pid, tid, name]).map(drop)
    }

    /// The threads, queues and GPUs that dispatches belong to.
    fn owners(&mut self, process: &Process) -> Result<()> {
        let (node, pid, dispatches) = (self.node, i64::from(process.pid), &process.dispatches);
        let threads = dispatches.iter().filter_map(|dispatch| dispatch.thread.map(u64::cast_signed));
        for tid in threads.chain([pid]).collect::<BTreeSet<_>>() {
            self.thread_row(pid, tid, if tid == pid { "main" } else { "thread" })?;
        }
        self.insert("info_stream", "id nid pid name", params![0, node, pid, "Default Stream"])?;
        let queues: BTreeSet<_> = dispatches.iter().map(|dispatch| dispatch.queue).chain([0]).collect();
        for (position, queue) in queues.into_iter().enumerate() {
            let name =
                position.checked_sub(1).map_or("Default Queue".into(), |index| format!("Queue {index}"));
            self.insert("info_queue", "id nid pid name", params![queue.cast_signed(), node, pid, name])?;
        }
        let named = dispatches.iter().map(|dispatch| dispatch.agent);
        let named = named.chain(process.code_objects.iter().filter_map(|object| object.agent));
        for (id, agent) in by_id(&process.agents, |agent: &Agent| agent.id, named) {
            let (index, chip) =
                (agent.map(|agent| agent.gpu_index), agent.map_or(UNKNOWN, |agent| &agent.gfx_target));
            let product = agent
                .map(|agent| agent.product_name.as_str())
                .filter(|name| !name.is_empty())
                .unwrap_or(chip);
            self.insert(
                "info_agent",
                "id nid pid type absolute_index logical_index type_index name vendor_name product_name user_name",
                params![id, node, pid, "GPU", id, id, index.unwrap_or(0), chip, "AMD", product, product],
            )?;
        }
        Ok(())
    }

    /// The code objects and their kernels.
    fn code(&mut self, process: &Process) -> Result<()> {
        let (node, pid) = (self.node, process.pid);
        let launched = process.dispatches.iter().map(|dispatch| dispatch.kernel);
        let kernels = by_id(&process.kernels, |kernel: &Kernel| kernel.id, launched);
        let unknown =
            Kernel { mangled_name: UNKNOWN.into(), display_name: UNKNOWN.into(), ..Kernel::default() };
        let holders = kernels.values().map(|kernel| kernel.unwrap_or(&unknown).code_object);
        let some_agent = process
            .agents
            .first()
            .map(|agent| agent.id)
            .or(process.dispatches.first().map(|first| first.agent));
        for (id, object) in by_id(&process.code_objects, |object: &CodeObject| object.load.id, holders) {
            // The readers' joins drop a code object without a GPU, and its kernels with it.
            let agent = object.and_then(|object| object.agent).or(some_agent).map(u64::cast_signed);
            let uri = object.and_then(|object| object.uri.as_deref());
            let (address, size) = object
                .map(|object| (object.load.address.cast_signed(), object.load.size.cast_signed()))
                .unzip();
            let values = params![id, node, pid, agent, uri, address, size, address];
            self.insert(
                "info_code_object",
                "id nid pid agent_id uri load_base load_size load_delta",
                values,
            )?;
        }
        for (id, kernel) in kernels {
            let kernel = kernel.unwrap_or(&unknown);
            let (object, symbol) = (kernel.code_object.cast_signed(), format!("{}.kd", kernel.mangled_name));
            let Kernel { display_name, lds_bytes, scratch_bytes, sgprs, arch_vgprs, accum_vgprs, .. } =
                kernel;
            self.insert(
                "info_kernel_symbol",
                "id nid pid code_object_id kernel_name display_name group_segment_size private_segment_size
                 sgpr_count arch_vgpr_count accum_vgpr_count",
                params![
                    id,
                    node,
                    pid,
                    object,
                    symbol,
                    display_name,
                    lds_bytes,
                    scratch_bytes,
                    sgprs,
                    arch_vgprs,
                    accum_vgprs
                ],
            )?;
        }
        Ok(())
    }

    fn dispatch(&mut self, pid: i64, dispatch: &Dispatch) -> Result<()> {
        let [id, agent, kernel, queue] =
            [dispatch.id, dispatch.agent, dispatch.kernel, dispatch.queue].map(u64::cast_signed);
        let event = self.event("KERNEL_DISPATCH", &[])?.0;
        let (node, region, (start, end)) =
            (self.node, self.string("")?.0, span(dispatch.start, dispatch.end));
        let tid = dispatch.thread.map_or(pid, u64::cast_signed);
        let Dispatch { grid, workgroup, lds_bytes, scratch_bytes, .. } = dispatch;
        #[rustfmt::skip]
        let values = params![
            node, pid, tid, agent, kernel, id, queue, 0, start, end, scratch_bytes, lds_bytes,
            workgroup[0], workgroup[1], workgroup[2], grid[0], grid[1], grid[2], region, event,
        ];
        let columns = "nid pid tid agent_id kernel_id dispatch_id queue_id stream_id start end
            private_segment_size group_segment_size workgroup_size_x workgroup_size_y workgroup_size_z
            grid_size_x grid_size_y grid_size_z region_name_id event_id";
        self.insert("kernel_dispatch", columns, values).map(drop)
    }
}

const UNKNOWN: &str = "unknown";

/// Times as Optiq needs them: above 0, and in order.
fn span(start: u64, end: u64) -> (i64, i64) {
    let start = i64::try_from(start).unwrap_or(i64::MAX).max(1);
    (start, i64::try_from(end).unwrap_or(i64::MAX).max(start))
}

/// The first row with each id, and `None` for each id that is only named.
fn by_id<T>(
    rows: &[T],
    id: impl Fn(&T) -> u64,
    named: impl Iterator<Item = u64>,
) -> BTreeMap<i64, Option<&T>> {
    let mut map: BTreeMap<_, _> = named.map(|id| (id.cast_signed(), None)).collect();
    map.extend(rows.iter().rev().map(|row| (id(row).cast_signed(), Some(row))));
    map
}
