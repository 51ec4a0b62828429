//! Writes a database: the file, its metadata and its strings.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;

use att_model::{Error, IoContext, Result};
use rusqlite::{Connection, ErrorCode, OpenFlags, Statement, ToSql, params};

use super::schema;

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

pub(crate) fn hash(value: &impl Hash) -> u64 {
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

/// Adds rows to a new database, which holds one process.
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
}
