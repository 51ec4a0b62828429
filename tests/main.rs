//! The real launcher and libraries, end to end. One binary, as linking takes longer than most tests.

mod bundle;
mod bundle_files;
mod capture;
mod command_line;
mod decode;
mod explain;
mod export;
mod hazards;
mod machine;
mod profile;
mod runs;
mod support;
mod tool;
mod view;
