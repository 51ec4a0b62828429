//! A copy of a results database that can be shared: without the application's arguments and environment.

use std::fs::File;
use std::path::Path;

use att_model::{IoContext, Result};
use rusqlite::Connection;
use rusqlite::config::DbConfig;

use super::read::{invalid, open};

/// The rows that hold more than the program's name.
const TELLING: &str = "instr(command, ' ') > 0 OR environment NOT IN ('', '{}')";

/// What came of [`copy_without_arguments`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Redacted {
    /// The file has the name of a profiler's, but is something else.
    Unrelated,
    /// It holds nothing to take out, so no copy was made.
    Unchanged,
    /// The copy was made.
    Copied,
}

/// Writes `copy` if `path` holds arguments or an environment.
pub fn copy_without_arguments(path: &Path, copy: &Path) -> Result<Redacted> {
    let database = open(path)?;
    let tables = process_tables(&database).map_err(|cause| invalid(path, cause))?;
    if tables.is_empty() {
        return Ok(Redacted::Unrelated);
    }
    let mut is_telling = false;
    for table in &tables {
        let query = format!("SELECT EXISTS (SELECT 1 FROM {table} WHERE {TELLING})");
        is_telling |= database
            .query_row(&query, [], |row| row.get::<_, bool>(0))
            .map_err(|cause| invalid(path, cause))?;
    }
    if !is_telling {
        return Ok(Redacted::Unchanged);
    }
    let mut original = File::open(path).at("read", path)?;
    File::create_new(copy).and_then(|mut file| std::io::copy(&mut original, &mut file)).at("write", copy)?;
    clear(copy, &tables).map(|()| Redacted::Copied).map_err(|cause| invalid(path, cause))
}

/// Their names, quoted.
fn process_tables(database: &Connection) -> rusqlite::Result<Vec<String>> {
    let mut query = database
        .prepare("SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'rocpd_info_process*'")?;
    query.query_map([], |row| Ok(format!("\"{}\"", row.get::<_, String>(0)?.replace('"', "\"\""))))?.collect()
}

fn clear(path: &Path, tables: &[String]) -> rusqlite::Result<()> {
    let database = Connection::open(path)?;
    // The file may be anyone's, and a trigger could run for ever.
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    database
        .execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF")?;
    for table in tables {
        let program = "substr(command, 1, instr(command || ' ', ' ') - 1)";
        database.execute(&format!("UPDATE {table} SET command = {program}, environment = '{{}}'"), [])?;
    }
    // Otherwise the old text would stay in the file's free space.
    database.execute_batch("VACUUM")
}
