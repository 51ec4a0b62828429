//! rocprofv3's options that change nothing here, and are accepted so that its commands run.

use att_model::{Code, Error};

use crate::options::parse_switch;

/// An option that is accepted, and has no effect.
#[derive(Debug)]
pub struct Ignored {
    /// Its flag, without the leading dashes.
    pub flag: &'static str,
    /// Whether it needs a value. Otherwise it is a switch.
    pub takes_value: bool,
    /// What happens instead, unless the user gets all that the option asks for.
    instead: Option<&'static str>,
}

const fn switch(flag: &'static str, instead: Option<&'static str>) -> Ignored {
    Ignored { flag, takes_value: false, instead }
}

const fn value(flag: &'static str, instead: Option<&'static str>) -> Ignored {
    Ignored { flag, takes_value: true, instead }
}

/// All of them.
pub static IGNORED: &[Ignored] = &[
    // The tool installs no signal handler, and each process writes its data as it arrives.
    switch("disable-signal-handlers", None),
    switch("process-sync", None),
    switch("attach-sync-output", None),
    value("replay-mode", Some("counters that do not fit one run take further runs of the application")),
    value("benchmark-mode", Some("it measures rocprofv3 itself")),
    // Perfetto's file is written afterwards, so there is no buffer to fill.
    value("perfetto-buffer-size", None),
    value("perfetto-buffer-fill-policy", None),
    value("perfetto-shmem-size-hint", None),
    value("perfetto-backend", Some("the trace goes to a file, and never to a Perfetto daemon")),
    // These choose among the files of rocprofv3's own installation.
    switch("readlink", None),
    switch("realpath", None),
    value("sdk-soversion", Some("the application's own SDK is used")),
    value("sdk-version", Some("the application's own SDK is used")),
    switch("suppress-marker-preload", Some("ROCTx is preloaded wherever its ranges are needed")),
    switch("output-config", Some("att_manifest.json holds the options")),
    value("minimum-output-data", Some("each process that recorded anything gets its files")),
    switch("att-no-intercept", Some("each chosen launch is traced by itself")),
    value("att-resource-mode", Some("the SDK's default applies")),
    // Job files of 2025 have this one, which rocprofv3 passes over too.
    value("att-parse", None),
];

impl Ignored {
    /// The one that a flag or a key names.
    pub fn find(spelling: &str) -> Option<&'static Self> {
        let flag = super::lookup::flag_form(spelling);
        IGNORED.iter().find(|ignored| ignored.flag == flag)
    }

    /// The warning for a user who gives it this value, if they miss anything.
    pub fn warning(&self, value: &str) -> Option<Error> {
        let is_off = value.is_empty() || !self.takes_value && parse_switch(value) == Ok(false);
        let instead = self.instead.filter(|_| !is_off)?;
        Some(Code::OptionDropped.error(format!("--{} has no effect: {instead}", self.flag)))
    }
}
