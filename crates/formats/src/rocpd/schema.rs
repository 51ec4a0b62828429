//! The tables of schema 3.0.0.
//!
//! Some importers compare every column, key and check with their own, and refuse unknown tables,
//! views and indexes. So nothing of ours is added here.

use Column::{Check, Json, Optional, Owner, Plain, Required};

/// A column, apart from the `id` and `guid` that open each table.
#[derive(Clone, Copy)]
enum Column {
    /// Names that share one declaration.
    Plain(&'static str, &'static str),
    /// A name that must point to a row of a table.
    Required(&'static str, &'static str),
    /// A name that may point to a row of a table.
    Optional(&'static str, &'static str),
    /// Text from a list of values.
    Check(&'static str, &'static str),
    /// Names that hold JSON text.
    Json(&'static str),
    /// The node and the process that own the row.
    Owner,
}

const NODE: Column = Required("nid", "info_node");
const THREAD: Column = Optional("tid", "info_thread");
const AGENT: Column = Optional("agent_id", "info_agent");
const EVENT: Column = Optional("event_id", "event");
const QUEUE: Column = Optional("queue_id", "info_queue");
const STREAM: Column = Optional("stream_id", "info_stream");
const NAME: Column = Required("name_id", "string");
const REGION_NAME: Column = Optional("region_name_id", "string");
const SPAN: Column = Plain("start end", "BIGINT NOT NULL");
const EXTRA: Column = Json("extdata");
const PROCESSORS: &str = "'CPU', 'GPU'";

#[rustfmt::skip]
const TABLES: &[(&str, &[Column])] = &[
    ("string", &[Plain("string", "TEXT NOT NULL UNIQUE ON CONFLICT ABORT")]),
    ("info_node", &[
        Plain("hash", "BIGINT NOT NULL UNIQUE"), Plain("machine_id", "TEXT NOT NULL UNIQUE"),
        Plain("system_name hostname release version hardware_name domain_name", "TEXT"),
    ]),
    ("info_process", &[
        NODE, Plain("ppid", "INTEGER"), Plain("pid", "INTEGER NOT NULL"), Plain("init fini start end", "BIGINT"),
        Plain("command", "TEXT"), Json("environment extdata"),
    ]),
    ("info_thread", &[
        NODE, Plain("ppid", "INTEGER"), Required("pid", "info_process"), Plain("tid", "INTEGER NOT NULL"),
        Plain("name", "TEXT"), Plain("start end", "BIGINT"), EXTRA,
    ]),
    ("info_agent", &[
        Owner, Check("type", PROCESSORS), Plain("absolute_index logical_index type_index uuid", "INTEGER"),
        Plain("name model_name vendor_name product_name user_name", "TEXT"), EXTRA,
    ]),
    ("info_queue", &[Owner, Plain("name", "TEXT"), EXTRA]),
    ("info_stream", &[Owner, Plain("name", "TEXT"), EXTRA]),
    ("info_pmc", &[
        Owner, AGENT, Check("target_arch", PROCESSORS), Plain("event_code", "INT"), Plain("instance_id", "INTEGER"),
        Plain("name symbol", "TEXT NOT NULL"), Plain("description", "TEXT"),
        Plain("long_description", "TEXT DEFAULT \"\""), Plain("component", "TEXT"),
        Plain("units", "TEXT DEFAULT \"\""), Check("value_type", "'ABS', 'ACCUM', 'RELATIVE'"),
        Plain("block expression", "TEXT"), Plain("is_constant is_derived", "INTEGER"), EXTRA,
    ]),
    ("info_code_object", &[
        Owner, AGENT, Plain("uri", "TEXT"), Plain("load_base load_size load_delta", "BIGINT"),
        Check("storage_type", "'FILE', 'MEMORY'"), EXTRA,
    ]),
    ("info_kernel_symbol", &[
        Owner, Required("code_object_id", "info_code_object"), Plain("kernel_name display_name", "TEXT"),
        Plain("kernel_object kernarg_segment_size kernarg_segment_alignment", "INTEGER"),
        Plain("group_segment_size private_segment_size sgpr_count arch_vgpr_count accum_vgpr_count", "INTEGER"),
        EXTRA,
    ]),
    ("track", &[NODE, Optional("pid", "info_process"), THREAD, Optional("name_id", "string"), EXTRA]),
    ("event", &[
        Optional("category_id", "string"), Plain("stack_id parent_stack_id correlation_id", "INTEGER"),
        Json("call_stack line_info extdata"),
    ]),
    ("arg", &[
        Required("event_id", "event"), Plain("position", "INTEGER NOT NULL"), Plain("type name", "TEXT NOT NULL"),
        Plain("value", "TEXT"), EXTRA,
    ]),
    ("pmc_event", &[
        EVENT, Required("pmc_id", "info_pmc"), Plain("value", "REAL DEFAULT 0.0"),
        Plain("extdata", "JSONB DEFAULT \"{}\""),
    ]),
    ("region", &[Owner, Required("tid", "info_thread"), SPAN, NAME, EVENT, EXTRA]),
    ("sample", &[Required("track_id", "track"), Plain("timestamp", "BIGINT NOT NULL"), EVENT, EXTRA]),
    ("kernel_dispatch", &[
        Owner, THREAD, Required("agent_id", "info_agent"), Required("kernel_id", "info_kernel_symbol"),
        Plain("dispatch_id", "INTEGER NOT NULL"), Required("queue_id", "info_queue"),
        Required("stream_id", "info_stream"), SPAN, Plain("private_segment_size group_segment_size", "INTEGER"),
        Plain("workgroup_size_x workgroup_size_y workgroup_size_z", "INTEGER NOT NULL"),
        Plain("grid_size_x grid_size_y grid_size_z", "INTEGER NOT NULL"), REGION_NAME, EVENT, EXTRA,
    ]),
    ("memory_copy", &[
        Owner, THREAD, SPAN, NAME, Optional("dst_agent_id", "info_agent"), Plain("dst_address", "INTEGER"),
        Optional("src_agent_id", "info_agent"), Plain("src_address", "INTEGER"), Plain("size", "INTEGER NOT NULL"),
        QUEUE, STREAM, REGION_NAME, EVENT, EXTRA,
    ]),
    ("memory_allocate", &[
        Owner, THREAD, AGENT, Check("type", "'ALLOC', 'FREE', 'REALLOC', 'RECLAIM'"),
        Check("level", "'REAL', 'VIRTUAL', 'SCRATCH'"), SPAN, Plain("address", "INTEGER"),
        Plain("size", "INTEGER NOT NULL"), QUEUE, STREAM, EVENT, EXTRA,
    ]),
];

const ID: &str = "\"id\" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT";

/// How the names of a partition's tables end.
pub fn suffix(guid: &str) -> String {
    format!("_{}", guid.replace('-', "_"))
}

/// The statements that create the tables of one partition.
pub fn tables(guid: &str) -> String {
    let suffix = suffix(guid);
    let table = |name: &str, body: &str| format!("CREATE TABLE rocpd_{name}{suffix} ({ID}, {body});\n");
    let mut sql = table("metadata", "\"tag\" TEXT NOT NULL, \"value\" TEXT NOT NULL");
    for (name, columns) in TABLES {
        let columns: Vec<_> = columns.iter().map(|column| column.declaration(&suffix)).collect();
        sql += &table(name, &format!("\"guid\" TEXT DEFAULT \"{guid}\" NOT NULL, {}", columns.join(", ")));
    }
    sql
}

/// What stands between `rocpd_` and the suffix in the name of each table.
pub fn table_names() -> impl Iterator<Item = &'static str> {
    ["metadata"].into_iter().chain(TABLES.iter().map(|(name, _)| *name))
}

impl Column {
    fn declaration(self, suffix: &str) -> String {
        let reference = |table: &str| format!("REFERENCES rocpd_{table}{suffix} (id) ON UPDATE CASCADE");
        match self {
            Plain(names, kind) => {
                names.split(' ').map(|name| format!("\"{name}\" {kind}")).collect::<Vec<_>>().join(", ")
            }
            Required(name, table) => format!("\"{name}\" INTEGER NOT NULL {}", reference(table)),
            Optional(name, table) => format!("\"{name}\" INTEGER {}", reference(table)),
            Check(name, values) => format!("\"{name}\" TEXT CHECK (\"{name}\" IN ({values}))"),
            Json(names) => Plain(names, "JSONB DEFAULT \"{}\" NOT NULL").declaration(suffix),
            Owner => [NODE, Required("pid", "info_process")].map(|key| key.declaration(suffix)).join(", "),
        }
    }
}
