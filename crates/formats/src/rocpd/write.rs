//! Writes a database: the file, its metadata and its strings.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;

use att_model::{Error, IoContext, Result};
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Statement, ToSql, params};
use rustc_hash::FxHashMap;

use super::{schema, views};
use crate::table::Cell;

/// How many strings are remembered. Further ones are looked up in the database.
const REMEMBERED_STRINGS: usize = 1 << 17;

/// Turns an existing empty file into a [`Database`] of one partition.
pub fn fill<T>(
    path: &Path,
    identity: &impl Hash,
    add: impl FnOnce(&mut Writer<'_>) -> Result<T>,
) -> Result<T> {
    let mut database = Database::new(path)?;
    let result = database.partition(identity, add)?;
    database.finish().map(|()| result)
}

/// A database that is being written. After a failure its file is useless.
#[derive(Debug)]
pub struct Database {
    connection: Connection,
    guids: Vec<String>,
}

impl Database {
    /// Starts in an existing empty file.
    pub fn new(path: &Path) -> Result<Self> {
        // The bundled SQLite takes any name that starts with `file:` for a URI.
        let path = std::path::absolute(path).at("write", path)?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags).map_err(failed)?;
        let opening = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; BEGIN";
        connection.execute_batch(opening).map_err(failed)?;
        Ok(Self { connection, guids: Vec::new() })
    }

    /// Adds the tables of one process, with the rows that `add` gives. `identity` seeds their GUID, by which
    /// tools that open several databases tell them apart.
    pub fn partition<T>(
        &mut self,
        identity: &impl Hash,
        add: impl FnOnce(&mut Writer<'_>) -> Result<T>,
    ) -> Result<T> {
        let guid = guid(&(identity, self.guids.len()));
        self.connection.execute_batch(&schema::tables(&guid)).map_err(failed)?;
        let result = add(&mut Writer::new(&self.connection, &guid)?);
        self.guids.push(guid);
        result
    }

    /// Adds the views, and ends the database.
    pub fn finish(self) -> Result<()> {
        self.connection.execute_batch(&(views::definition(&self.guids) + "COMMIT")).map_err(failed)
    }
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, target: Assign<'_>) -> rusqlite::Result<()> {
        let value = match *self {
            Cell::Null => ValueRef::Null,
            Cell::Flag(flag) => ValueRef::Integer(flag.into()),
            Cell::Signed(number) => ValueRef::Integer(number),
            // SQLite's integers are signed, so the upper half of the addresses becomes negative.
            Cell::Unsigned(number) => ValueRef::Integer(number.cast_signed()),
            Cell::Real(number) => ValueRef::Real(number),
            Cell::Digits(text) | Cell::Text(text) => ValueRef::Text(text.as_bytes()),
        };
        value.to_sql(target)
    }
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

impl From<StringId> for Cell<'_> {
    fn from(string: StringId) -> Self {
        Self::Signed(string.0)
    }
}

/// Adds rows to a partition, which holds one process.
#[derive(Debug)]
pub struct Writer<'a> {
    database: &'a Connection,
    suffix: String,
    /// The prepared insertions, by table and columns.
    insertions: FxHashMap<(&'static str, &'static str), Statement<'a>>,
    /// The prepared searches, by table, wanted column and searched column.
    searches: FxHashMap<(&'static str, &'static str, &'static str), Statement<'a>>,
    strings: HashMap<String, StringId>,
    /// The id of the process's machine.
    pub node: i64,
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
            insertions: FxHashMap::default(),
            searches: FxHashMap::default(),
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

    /// Inserts a row and gives its id. `columns` has a name for each value, with blanks between.
    pub fn row(&mut self, table: &'static str, columns: &'static str, values: &[Cell<'_>]) -> Result<i64> {
        self.insertion(table, columns)?.insert(rusqlite::params_from_iter(values)).map_err(failed)
    }

    pub(crate) fn insert(
        &mut self,
        table: &'static str,
        columns: &'static str,
        values: &[&dyn ToSql],
    ) -> Result<i64> {
        self.insertion(table, columns)?.insert(values).map_err(failed)
    }

    fn insertion(&mut self, table: &'static str, columns: &'static str) -> Result<&mut Statement<'a>> {
        Ok(match self.insertions.entry((table, columns)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let names: Vec<_> = columns.split_whitespace().map(|name| format!("\"{name}\"")).collect();
                let (names, holes) = (names.join(", "), vec!["?"; names.len()].join(", "));
                let sql = format!("INSERT INTO rocpd_{table}{} ({names}) VALUES ({holes})", self.suffix);
                entry.insert(self.database.prepare(&sql).map_err(failed)?)
            }
        })
    }

    /// The number in the column `wanted` of the row whose unique `column` holds `value`.
    pub fn find(
        &mut self,
        table: &'static str,
        wanted: &'static str,
        (column, value): (&'static str, Cell<'_>),
    ) -> Result<Option<i64>> {
        let search = match self.searches.entry((table, wanted, column)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let sql = format!("SELECT {wanted} FROM rocpd_{table}{} WHERE {column} = ?", self.suffix);
                entry.insert(self.database.prepare(&sql).map_err(failed)?)
            }
        };
        search.query_row([value], |row| row.get(0)).optional().map_err(failed)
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
        let is_full = self.strings.len() == REMEMBERED_STRINGS;
        if is_full && let Some(id) = self.find("string", "id", ("string", text.into()))? {
            return Ok(StringId(id));
        }
        let id = StringId(self.insert("string", "string", params![text])?);
        if !is_full {
            self.strings.insert(text.to_owned(), id);
        }
        Ok(id)
    }

    /// Adds the machine, whose id is [`node`](Self::node).
    pub fn node_row(&mut self, host: &str) -> Result<()> {
        let (node, machine) = (self.node, hash(&host));
        let values = params![node, machine.cast_signed() & i64::MAX, format!("{machine:032x}"), host];
        self.insert("info_node", "id hash machine_id hostname", values).map(drop)
    }

    /// Adds a process, with its first and last time.
    pub fn process_row(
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

    /// Adds a thread.
    pub fn thread_row(&mut self, pid: i64, tid: i64, name: &str) -> Result<()> {
        let node = self.node;
        self.insert("info_thread", "id nid pid tid name", params![tid, node, pid, tid, name]).map(drop)
    }
}
