//! Options and commands as a shell reads them.

use std::ffi::OsStr;

use att_capture::Options;
use att_capture::options::{Definition, Shape};

/// The words that give `option` this value on a command line.
pub fn flag(option: &Definition, value: &OsStr) -> Vec<String> {
    let (flag, value) = (format!("--{}", option.flag()), value.to_string_lossy());
    match option.shape {
        Shape::Switch if value == "true" => vec![flag],
        Shape::Sets(_) => value.split(';').flat_map(|set| [flag.clone(), set.to_owned()]).collect(),
        _ if value.starts_with('-') => vec![format!("{flag}={value}")],
        _ => vec![flag, value.into_owned()],
    }
}

/// The command that traces `application` with these options. `extra` holds the launcher's own flags.
pub fn command(options: &Options, extra: &[String], application: &[impl AsRef<OsStr>]) -> Vec<String> {
    let flags = options.changes().flat_map(|(option, value)| flag(option, &value));
    let dashes = (!application.is_empty()).then(|| "--".to_owned());
    let application = application.iter().map(|word| word.as_ref().to_string_lossy().into_owned());
    let start = std::iter::once("att-launch".to_owned());
    start.chain(flags).chain(extra.iter().cloned()).chain(dashes).chain(application).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_survives_the_shell() {
        let mut options = Options::default();
        for (key, value) in [("kernel_regex", r"^it's\($(x)"), ("name", "-a"), ("serialize_all", "yes")] {
            options.set(key, value).unwrap();
        }
        let words = command(&options, &[], &["./app", "", "a b"]);
        let expected = [
            "att-launch",
            "--name=-a",
            "--kernel-regex",
            r"^it's\($(x)",
            "--serialize-all",
            "--",
            "./app",
            "",
            "a b",
        ];
        assert_eq!(words, expected);
        assert_eq!(shlex::split(&att_model::shell_quoted(&words)).unwrap(), expected);
    }
}
