//! The tables and views of schema 3.0.0.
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

/// Optiq's details pane reads these two.
const DETAIL_VIEWS: &str = r#"
CREATE VIEW regions AS
SELECT bar.id, bar.guid, category.string AS category, label.string AS name, bar.nid, process.pid, thread.tid,
       bar.start, bar."end", bar."end" - bar.start AS duration, bar.event_id, event.stack_id,
       event.parent_stack_id, event.correlation_id AS corr_id, event.extdata, event.call_stack, event.line_info
FROM rocpd_region AS bar
JOIN rocpd_event AS event ON event.id = bar.event_id
JOIN rocpd_string AS category ON category.id = event.category_id
JOIN rocpd_string AS label ON label.id = bar.name_id
JOIN rocpd_info_process AS process ON process.id = bar.pid
JOIN rocpd_info_thread AS thread ON thread.id = bar.tid;

CREATE VIEW kernels AS
SELECT launch.id, launch.guid, thread.tid, category.string AS category, region.string AS region,
       symbol.display_name AS name, launch.nid, process.pid, agent.absolute_index AS agent_abs_index,
       agent.logical_index AS agent_log_index, agent.type_index AS agent_type_index, agent.type AS agent_type,
       symbol.code_object_id, launch.kernel_id, launch.dispatch_id, launch.stream_id, launch.queue_id,
       queue.name AS queue, stream.name AS stream, launch.start, launch."end",
       launch."end" - launch.start AS duration,
       launch.grid_size_x AS grid_x, launch.grid_size_y AS grid_y, launch.grid_size_z AS grid_z,
       launch.workgroup_size_x AS workgroup_x, launch.workgroup_size_y AS workgroup_y,
       launch.workgroup_size_z AS workgroup_z,
       launch.group_segment_size AS lds_size, launch.private_segment_size AS scratch_size,
       symbol.arch_vgpr_count AS vgpr_count, symbol.accum_vgpr_count, symbol.sgpr_count,
       symbol.group_segment_size AS static_lds_size, symbol.private_segment_size AS static_scratch_size,
       event.stack_id, event.parent_stack_id, event.correlation_id AS corr_id
FROM rocpd_kernel_dispatch AS launch
JOIN rocpd_event AS event ON event.id = launch.event_id
JOIN rocpd_string AS category ON category.id = event.category_id
JOIN rocpd_string AS region ON region.id = launch.region_name_id
JOIN rocpd_info_kernel_symbol AS symbol ON symbol.id = launch.kernel_id
JOIN rocpd_info_agent AS agent ON agent.id = launch.agent_id
JOIN rocpd_info_queue AS queue ON queue.id = launch.queue_id
JOIN rocpd_info_stream AS stream ON stream.id = launch.stream_id
JOIN rocpd_info_process AS process ON process.id = launch.pid
JOIN rocpd_info_thread AS thread ON thread.id = launch.tid;
"#;

const ID: &str = "\"id\" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT";

/// How the names of a partition's tables end.
pub fn suffix(guid: &str) -> String {
    format!("_{}", guid.replace('-', "_"))
}

/// The statements that create one partition.
pub fn definition(guid: &str) -> String {
    let suffix = suffix(guid);
    let table = |name: &str, body: &str| {
        format!(
            "CREATE TABLE rocpd_{name}{suffix} ({ID}, {body});\n\
             CREATE VIEW rocpd_{name} AS SELECT * FROM rocpd_{name}{suffix};\n"
        )
    };
    let mut sql = table("metadata", "\"tag\" TEXT NOT NULL, \"value\" TEXT NOT NULL");
    for (name, columns) in TABLES {
        let columns: Vec<_> = columns.iter().map(|column| column.declaration(&suffix)).collect();
        sql += &table(name, &format!("\"guid\" TEXT DEFAULT \"{guid}\" NOT NULL, {}", columns.join(", ")));
    }
    sql + DETAIL_VIEWS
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
