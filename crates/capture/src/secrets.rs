//! Takes what looks like a secret out of a command line, before that is stored.

use std::ffi::OsStr;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Stands where a secret was.
pub const REDACTED: &str = "REDACTED";

/// A name is a secret's if any of its words ends in one of these.
const ANYWHERE: [&str; 7] =
    ["password", "passwd", "passphrase", "secret", "credential", "credentials", "apikey"];
/// Or if its last word is one of these. `--num-key-value-heads` and `--max-tokens` are no secrets.
const LAST: [&str; 13] = [
    "auth",
    "authorization",
    "bearer",
    "cookie",
    "dsn",
    "jwt",
    "key",
    "pass",
    "pat",
    "pw",
    "pwd",
    "sig",
    "signature",
];

/// A name and what joins it to its value: `--token=`, `HF_TOKEN=`, `"api_key": `, or in a script `--token `.
static NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(-*)([A-Za-z][A-Za-z0-9_.-]*)(?:\\?["']?[ \t]*[=:][ \t]*|([ \t]+))"#));
/// A value in a longer text, quoted or not.
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^(?:(?:[Bb]earer|[Bb]asic|[Tt]oken) +)?(?:\\?"[^"]*"?|'[^']*'?|[^ \t\n&;"']+)"#)
});
/// What stands before the host in a URL: a name and a password, or a token alone.
static URL_USER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(://(?:[^/:@ \t\n]*:)?)[^/ \t\n]+@"));
/// Tokens that show their issuer: Hugging Face, OpenAI and the like, GitHub, GitLab and AWS.
static KNOWN_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|[^A-Za-z0-9_])(?:(?:hf_|gh[pousr]_)[A-Za-z0-9]{30,}|(?:sk-|github_pat_|glpat-)[A-Za-z0-9_-]{20,}|AKIA[A-Z0-9]{16})",
    )
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a sound pattern")
}

/// The words of a command line, with [`REDACTED`] for each value that looks like a secret.
pub fn redacted(words: &[impl AsRef<OsStr>]) -> Vec<String> {
    let mut follows_secret_flag = false;
    let mut result = Vec::new();
    for word in words.iter().map(|word| word.as_ref().to_string_lossy()) {
        let is_value = follows_secret_flag && !word.starts_with("--");
        follows_secret_flag = word.starts_with('-') && !word.contains(['=', ' ']) && names_a_secret(&word);
        result.push(if is_value { REDACTED.to_owned() } else { redact_word(&word) });
    }
    result
}

fn redact_word(word: &str) -> String {
    let word = URL_USER.replace_all(word, |found: &Captures<'_>| format!("{}{REDACTED}@", &found[1]));
    let word = KNOWN_TOKEN.replace_all(&word, |found: &Captures<'_>| format!("{}{REDACTED}", &found[1]));
    let (mut result, mut rest) = (String::new(), &*word);
    while let Some(found) = NAME.captures(rest) {
        let (whole, is_flag, is_spaced) = (found.get_match(), !found[1].is_empty(), found.get(3).is_some());
        let is_whole_word = result.is_empty() && whole.start() == 0 && !is_spaced;
        result += &rest[..whole.end()];
        let has_secret = names_a_secret(&found[2]) && (is_flag || !is_spaced);
        rest = &rest[whole.end()..];
        if has_secret && is_whole_word {
            // The value of `--password=a b` may hold anything, and the word may as well be a script.
            return result + REDACTED;
        }
        if let Some(value) = VALUE.find(rest).filter(|_| has_secret && !rest.starts_with("--")) {
            result += REDACTED;
            rest = &rest[value.end()..];
        }
    }
    result + rest
}

fn names_a_secret(name: &str) -> bool {
    let mut spaced = String::new();
    for character in name.chars() {
        if character.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(character);
    }
    let spaced = spaced.to_lowercase();
    let words: Vec<_> =
        spaced.split(|it: char| !it.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let is_last = |word: &&str| LAST.contains(word) || word.ends_with("token");
    words.iter().any(|word| ANYWHERE.iter().any(|known| word.ends_with(known)))
        || words.last().is_some_and(is_last)
        || words.ends_with(&["key", "id"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_in_every_usual_spelling() {
        for (words, expected) in [
            (&["--hf-token=abc"][..], &["--hf-token=REDACTED"][..]),
            (&["--hf_token", "abc", "--n", "3"], &["--hf_token", "REDACTED", "--n", "3"]),
            (&["-password", "-a b"], &["-password", "REDACTED"]),
            (&["--apiKey", "abc"], &["--apiKey", "REDACTED"]),
            (&["--Password=a b;c"], &["--Password=REDACTED"]),
            (&["env", "AWS_SECRET_ACCESS_KEY=abc"], &["env", "AWS_SECRET_ACCESS_KEY=REDACTED"]),
            (&["+wandb.api_key=abc"], &["+wandb.api_key=REDACTED"]),
            (&["--set=db.pass=abc"], &["--set=db.pass=REDACTED"]),
            (&["--db=postgres://me:a@b@host/x"], &["--db=postgres://me:REDACTED@host/x"]),
            (&["redis://:abc@host"], &["redis://:REDACTED@host"]),
            (&["https://abc@host/repo"], &["https://REDACTED@host/repo"]),
            (&["https://host/a?n=1&token=abc&m=2"], &["https://host/a?n=1&token=REDACTED&m=2"]),
            (&["-c", "run --token abc; X_KEY='a b' go"], &["-c", "run --token REDACTED; X_KEY=REDACTED go"]),
            (&[r#"{"n": 1, "api_key": "a b"}"#], &[r#"{"n": 1, "api_key": REDACTED}"#]),
            (&["-H", "Authorization: Bearer abc"], &["-H", "Authorization: REDACTED"]),
            (&["-c", "get -H 'Authorization: Bearer abc' x"], &["-c", "get -H 'Authorization: REDACTED' x"]),
            (&["-t", &format!("hf_{}", "a".repeat(34))], &["-t", "REDACTED"]),
        ] {
            assert_eq!(redacted(words), expected);
        }
    }

    #[test]
    fn ordinary_arguments_stay() {
        let words = [
            "./token",
            "--max-tokens",
            "128",
            "--tokenizer=llama",
            "--num-key-value-heads",
            "8",
            "--use-auth-token",
            "--fp8",
            "https://host:8080/a@b",
            "the key is here",
            "--passes",
            "3",
            "hf_model_config.json",
            "é=ü",
        ];
        assert_eq!(redacted(&words), words);
    }
}
