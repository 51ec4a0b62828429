//! The tool's log, on stderr. It uses no thread-local storage, which the exiting thread has lost when the tool ends.

use std::fmt::{self, Write};

use att_capture::options::LogLevel;
use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::host;

/// Starts it, unless a Rust harness has a subscriber of its own.
pub(crate) fn start(level: LogLevel) {
    let level = match level {
        LogLevel::Off | LogLevel::Env => return,
        LogLevel::Error => LevelFilter::ERROR,
        LogLevel::Warn => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
        LogLevel::Trace => LevelFilter::TRACE,
    };
    let _ = tracing::subscriber::set_global_default(Log(level));
}

struct Log(LevelFilter);

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= self.0
    }

    /// One line, which starts with the seconds of the journal's clock.
    fn event(&self, event: &Event<'_>) {
        let mut line = format!("{:.6} {}", host::now_ns() as f64 / 1e9, event.metadata().level());
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(line, " {value:?}"),
                name => write!(line, " {name}={value:?}"),
            };
        });
        host::say(&line);
    }

    // No span is enabled.
    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
