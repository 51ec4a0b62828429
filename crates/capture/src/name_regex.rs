//! A regex for kernel names, in rocprofv3's dialect, which is ECMAScript, or in Rust's.
//!
//! The two agree on nearly all that people write, and Rust's engine takes linear time. So the backtracking
//! one gets only the patterns that Rust refuses, or reads otherwise.

/// What both dialects accept, and read differently: Rust has anchors, classes and set operations where
/// ECMAScript has plain characters.
const READ_DIFFERENTLY: [&str; 10] = [r"\<", r"\>", r"\A", r"\z", r"\p", r"\P", "&&", "--", "~~", r"\b{"];

/// The classes that C++ adds to ECMAScript.
const POSIX_CLASSES: [(&str, &str); 11] = [
    ("[:alnum:]", "0-9A-Za-z"),
    ("[:alpha:]", "A-Za-z"),
    ("[:blank:]", r" \t"),
    ("[:digit:]", r"\d"),
    ("[:graph:]", "!-~"),
    ("[:lower:]", "a-z"),
    ("[:print:]", " -~"),
    ("[:punct:]", r"!-/:-@\[-`{-~"),
    ("[:space:]", r"\s"),
    ("[:upper:]", "A-Z"),
    ("[:xdigit:]", "0-9A-Fa-f"),
];

/// A compiled pattern. It matches if one of its readings does.
#[derive(Debug, Clone)]
pub struct NameRegex {
    rust: Option<regex::Regex>,
    ecmascript: Option<regress::Regex>,
}

impl NameRegex {
    /// Reads `pattern` in each dialect that takes it. An error is the reason, as a clause.
    pub fn new(pattern: &str) -> Result<Self, String> {
        let rust = regex::Regex::new(pattern);
        let plain =
            POSIX_CLASSES.iter().fold(pattern.to_owned(), |text, (name, set)| text.replace(name, set));
        let differs = READ_DIFFERENTLY.iter().any(|part| plain.contains(part)) || nests_classes(&plain);
        let ecmascript = (rust.is_err() || differs).then(|| regress::Regex::new(&plain).ok()).flatten();
        match rust {
            Err(cause) if ecmascript.is_none() => {
                let cause = cause.to_string();
                Err(cause.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned())
            }
            rust => Ok(Self { rust: rust.ok(), ecmascript }),
        }
    }

    /// Only rocprofv3's reading, where it has one.
    #[must_use]
    pub fn as_in_rocprofv3(self) -> Self {
        Self { rust: self.rust.filter(|_| self.ecmascript.is_none()), ecmascript: self.ecmascript }
    }

    /// Whether `name` holds a match.
    pub fn is_match(&self, name: &str) -> bool {
        self.rust.as_ref().is_some_and(|regex| regex.is_match(name))
            || self.ecmascript.as_ref().is_some_and(|regex| regex.find(name).is_some())
    }
}

/// Whether a `[` follows another with no `]` between. Inside a class, ECMAScript takes it as it stands.
fn nests_classes(pattern: &str) -> bool {
    pattern.split(']').any(|stretch| stretch.matches('[').count() > 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 4] = ["void gemm<float>(float*)", "copy(float*)", "E_aa_2", "{lambda()#1}"];

    fn matching(regex: &NameRegex) -> Vec<usize> {
        (0..NAMES.len()).filter(|&index| regex.is_match(NAMES[index])).collect()
    }

    #[test]
    fn ecmascript_reads_as_in_rocprofv3() {
        for (pattern, expected) in [
            ("^(?!E_)", &[0, 1, 3][..]),
            ("^(?=.*float)(?!.*gemm)", &[1]),
            (r"(a)\1", &[2]),
            (r"\<float\>", &[0]),
            (r"{lambda\(\)#1}", &[3]),
            (r"^(?!c)[[:upper:]]_[^]+[[:digit:]]$", &[2]),
            (r"\copy|\_aa", &[2]),
            ("(?i)GEMM", &[0]),
        ] {
            assert_eq!(matching(&NameRegex::new(pattern).unwrap().as_in_rocprofv3()), expected, "{pattern}");
        }
    }

    #[test]
    fn our_own_spelling_keeps_rusts_reading_too() {
        assert_eq!(matching(&NameRegex::new(r"\<float\>").unwrap()), [0, 1]);
        assert_eq!(matching(&NameRegex::new(r"gemm\<float").unwrap()), [0]);
        assert_eq!(NameRegex::new("gemm(").unwrap_err(), "unclosed group");
    }
}
