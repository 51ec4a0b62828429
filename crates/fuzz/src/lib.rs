//! A fuzz target for everything that reads a user's files. `.fuzz/` runs them under libFuzzer.

mod archive;
mod bundle_files;
mod bundle_folder;
mod code_object;
mod extra_counters;
mod gfx9_tokens;
mod input_file;
mod journal;
mod kept_text;
mod raw_capture;
mod rdna_tokens;
mod records;
mod stats_table;
mod support;

/// Takes any bytes, and panics only on a fault of ours.
pub type Target = fn(&[u8]);

/// Each target, by a name that starts with that of its file.
pub const TARGETS: &[(&str, Target)] = &[
    ("archive", archive::run),
    ("bundle_files", bundle_files::run),
    ("bundle_folder", bundle_folder::run),
    ("code_object", code_object::run),
    ("extra_counters", extra_counters::run),
    ("gfx9_tokens", gfx9_tokens::run),
    ("input_file", input_file::run),
    ("journal", journal::run),
    ("kept_text", kept_text::run),
    ("raw_capture", raw_capture::run),
    ("rdna_tokens", rdna_tokens::run),
    ("records_csv", records::csv),
    ("records_json", records::json),
    ("records_own", records::own),
    ("records_rocpd", records::rocpd),
    ("stats_table", stats_table::run),
];
