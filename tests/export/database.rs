//! Databases that rocprofv3 wrote, and ours beside them.

use std::fs;
use std::path::{Path, PathBuf};

use att_formats::rocpd::{check, read};
use att_model::{Code, CodeObject, Gpu, Kernel, Launch, Process, Shape};
use att_testkit::{Shared, entries, scratch, shared_or_skip};
use rusqlite::{Connection, types::Value};

use crate::support::write_database;

const HOSTILE: &str = "=k<\"a\">('); DROP TABLE x; --\n</script>";

fn process() -> Process {
    let shape = Shape {
        kernel_id: 7,
        agent: 2,
        queue: 40,
        thread: Some(101),
        grid: Some([4096, 2, 1]),
        workgroup: Some([256, 1, 1]),
        lds_bytes: Some(1024),
        scratch_bytes: None,
    };
    let launch = |dispatch_id, start| Launch {
        dispatch_id,
        number: None,
        shape,
        start_ns: Some(start),
        end_ns: Some(start + 50),
    };
    let gpu = Gpu {
        handle: 2,
        index: Some(1),
        node_id: Some(2),
        gfx_target: Some("gfx942".into()),
        name: Some("MI300X".into()),
        ..Gpu::default()
    };
    let code_object = CodeObject {
        id: 3,
        agent: Some(2),
        file: None,
        uri: Some("memory://100".into()),
        load_base: 0xffff_8000_0000_1000,
        load_delta: 0xffff_8000_0000_0000,
        load_size: 4096,
    };
    let kernel = Kernel {
        id: 7,
        code_object_id: 3,
        symbol: "_Z1kv.kd".into(),
        display_name: Some(HOSTILE.into()),
        sgprs: Some(16),
        arch_vgprs: Some(8),
        accum_vgprs: Some(128),
        lds_bytes: Some(512),
        scratch_bytes: Some(0),
        launches: 2,
        ..Kernel::default()
    };
    Process {
        host: Some("node".into()),
        pid: 100,
        parent_pid: Some(99),
        rank: None,
        command: HOSTILE.into(),
        start_ns: Some(10),
        end_ns: Some(900),
        gpus: vec![gpu],
        code_objects: [(3, code_object)].into(),
        kernels: [(7, kernel)].into(),
        launches: vec![launch(1, 100), launch(6, 300)],
        ..Process::default()
    }
}

fn written(folder: &Path, process: &Process) -> PathBuf {
    let path = folder.join("a ?#%20 é_results.db");
    write_database(&path, process).unwrap();
    path
}

fn published(shared: &Shared) -> PathBuf {
    shared.capture("gfx942-aster_barrier").folder.join("published/3466204_results.db")
}

fn rows(database: &Connection, sql: &str) -> Vec<Vec<Value>> {
    let mut query = database.prepare(sql).unwrap();
    let width = query.column_count();
    query
        .query_map([], |row| (0..width).map(|column| row.get(column)).collect())
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

#[test]
fn what_is_written_reads_back_and_passes_the_check() {
    let folder = scratch();
    let path = written(folder.path(), &process());
    assert_eq!(read(&path).unwrap(), [process()]);
    assert_eq!(check(&path), Ok(()));
    assert_eq!(entries(folder.path()), [path]);
}

#[test]
fn an_existing_file_is_kept() {
    let folder = scratch();
    let path = folder.path().join("1_results.db");
    fs::write(&path, "mine").unwrap();
    assert!(write_database(&path, &process()).is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), "mine");
    assert_eq!(entries(folder.path()), [path]);
}

#[test]
fn dispatches_with_nothing_known_about_them_still_show() {
    let folder = scratch();
    let shape = Shape { agent: 9, kernel_id: 5, ..Shape::default() };
    let launches = vec![Launch { dispatch_id: 4, shape, ..Launch::default() }];
    let database =
        Connection::open(written(folder.path(), &Process { launches, start_ns: None, ..process() })).unwrap();
    let expected = [Value::Text("unknown".into()), 4.into(), 1.into()];
    assert_eq!(rows(&database, "SELECT name, dispatch_id, start FROM kernels"), [expected]);
    assert!(rows(&database, "PRAGMA foreign_key_check").is_empty());
}

#[test]
fn reading_a_database_in_wal_mode_leaves_nothing_beside_it() {
    let folder = scratch();
    let path = written(folder.path(), &process());
    Connection::open(&path).unwrap().pragma_update(None, "journal_mode", "WAL").unwrap();
    let before = fs::read(&path).unwrap();
    assert_eq!((read(&path).unwrap(), check(&path)), (vec![process()], Ok(())));
    assert_eq!(fs::read(&path).unwrap(), before);
    assert_eq!(entries(folder.path()), [path]);
}

#[test]
fn damage_is_named() {
    let folder = scratch();
    let path = written(folder.path(), &process());
    let sound = fs::read(&path).unwrap();
    let mut scribbled = sound.clone();
    scribbled[4096..3 * 4096].fill(0xff);
    for bytes in [&[], b"not a database".as_slice(), &sound[..sound.len() / 2], &scribbled] {
        fs::write(&path, bytes).unwrap();
        let error = check(&path).unwrap_err();
        assert!(error.code == Code::DatabaseInvalid && error.message.contains("_results.db"), "{error}");
    }
    let foreign = folder.path().join("foreign.db");
    Connection::open(&foreign).unwrap().execute_batch("CREATE TABLE t (x)").unwrap();
    assert!(read(&foreign).unwrap_err().message.contains("no rocpd tables"));
    assert_eq!(read(&folder.path().join("absent.db")).unwrap_err().code, "not_found");
}

#[test]
fn rocprofv3s_database_gives_addresses_names_and_gpus() {
    let shared = shared_or_skip!();
    assert_eq!(check(&published(&shared)), Ok(()));
    let [process] = read(&published(&shared)).unwrap().try_into().unwrap();
    let load = process.code_objects.values().next().unwrap().load();
    assert_eq!([(load.id, load.address)], *shared.capture("gfx942-aster_barrier").load_addresses());
    assert_eq!((process.pid, load.size), (3_466_204, 16_384));
    assert_eq!(process.kernels.values().next().unwrap().mangled_name(), "nanobench_global_load");
    let gpu = &process.gpus[0];
    assert_eq!((gpu.node_id, gpu.handle, gpu.index), (Some(2), 20_605, Some(0)));
    assert_eq!(gpu.gfx_target.as_deref(), Some("gfx942"));
}

#[test]
fn our_tables_keys_and_views_equal_rocprofv3s() {
    let shared = shared_or_skip!();
    let folder = scratch();
    let theirs = folder.path().join("theirs.db");
    fs::write(&theirs, fs::read(published(&shared)).unwrap()).unwrap();
    let shape = |path: PathBuf| {
        let database = Connection::open(path).unwrap();
        let uuid = "(SELECT value FROM rocpd_metadata WHERE tag = 'uuid')";
        let tables = format!(
            "FROM sqlite_master AS t, {{}} AS c WHERE t.type = 'table' AND t.name LIKE 'rocpd%' || {uuid}"
        );
        let from = |pragma: &str| tables.replace("{}", &format!("pragma_{pragma}(t.name)"));
        let name = format!("replace(t.name, {uuid}, '')");
        let default = "iif(c.name = 'guid', '', c.dflt_value)";
        let target = format!("replace(c.\"table\", {uuid}, '')");
        [
            format!("SELECT {name}, cid, c.name, c.type, \"notnull\", {default}, pk {}", from("table_info")),
            format!("SELECT {name}, \"from\", {target}, \"to\", on_update {}", from("foreign_key_list")),
            format!("SELECT {name}, seq, \"unique\" {}", from("index_list")),
            "SELECT cid, name FROM pragma_table_info('regions')".to_owned(),
        ]
        .map(|sql| rows(&database, &format!("{sql} ORDER BY 1, 2")))
    };
    for (ours, theirs) in shape(written(folder.path(), &process())).iter().zip(shape(theirs)) {
        assert!(!ours.is_empty());
        ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
        assert_eq!(ours.len(), theirs.len());
    }
}
