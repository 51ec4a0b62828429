//! The capture options: their spellings, values, limits and manual.

mod counting;
mod keys;
mod limits;
mod manual;
mod services;
mod values;

use att_capture::Options;

/// Options from keys and values, not yet validated.
fn options(settings: &[(&str, &str)]) -> Options {
    let mut options = Options::default();
    for (key, value) in settings {
        options.set(key, value).unwrap();
    }
    options
}
