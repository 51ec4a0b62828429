//! Where a command will take its ROCm from, as far as its words and its files tell. Nothing is run.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::search_path::{self, find_program, prefix_of, variable_paths};
use crate::system::elf::Links;

/// Wrappers such as `mpirun` or `env` put the program among the first words.
const WORDS_READ: usize = 64;
/// The kernel reads no more of a `#!` line.
const SHEBANG_BYTES: u64 = 256;

/// The library folders that the programs in `command` name, best first, if it starts in `directory`.
pub(crate) fn library_folders(command: &[OsString], directory: &Path) -> Vec<PathBuf> {
    let mut words = Vec::new();
    for (position, word) in command.iter().enumerate() {
        let is_shell_line =
            position >= 2 && is_shell(&command[position - 2]) && command[position - 1] == "-c";
        words.extend(if is_shell_line { split(word.as_bytes()) } else { vec![word.clone()] });
    }
    words.truncate(WORDS_READ);
    folders_of_words(&words, directory, true)
}

fn folders_of_words(words: &[OsString], directory: &Path, follow_scripts: bool) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for (position, word) in words.iter().enumerate() {
        let program = resolve(word, directory);
        let rest = &words[position + 1..];
        if rest.iter().any(|word| word == "run") {
            // These put their environment on PATH, so ours says nothing of the words after them.
            let environments = match file_name(word) {
                "uv" => Some(uv_environment(rest, directory).into_iter().collect()),
                "conda" | "mamba" | "micromamba" => {
                    Some(conda_environments(program.as_deref(), rest, directory))
                }
                _ => None,
            };
            if let Some(environments) = environments {
                folders.extend(environments.iter().flat_map(|prefix| python_folders(prefix)));
                return folders;
            }
        }
        let Some(program) = program else { continue };
        if file_name(program.as_os_str()).starts_with("python") {
            folders.extend(python_prefix(&program).iter().flat_map(|prefix| python_folders(prefix)));
        } else if let Some(interpreter) = shebang(&program).filter(|_| follow_scripts) {
            folders.extend(folders_of_words(&interpreter, directory, false));
            // Where the path of its Python is too long for `#!`, pip starts a script through sh.
            let own = program.canonicalize().ok().and_then(|script| prefix_of(&script));
            folders.extend(search_path::wheels_under(own.as_slice(), &[]));
        } else {
            folders.extend(linked_runtime(&program));
        }
    }
    folders
}

fn file_name(word: &OsStr) -> &str {
    Path::new(word).file_name().and_then(OsStr::to_str).unwrap_or_default()
}

fn is_shell(word: &OsStr) -> bool {
    ["sh", "bash", "dash", "zsh"].contains(&file_name(word))
}

fn split(line: &[u8]) -> Vec<OsString> {
    let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    words.map(|word| OsStr::from_bytes(word).into()).collect()
}

/// The executable file that a word names, with its links kept.
fn resolve(word: &OsStr, directory: &Path) -> Option<PathBuf> {
    let path =
        if word.as_bytes().contains(&b'/') { directory.join(word) } else { find_program(word.to_str()?)? };
    let facts = fs::metadata(&path).ok()?;
    (facts.is_file() && facts.permissions().mode() & 0o111 != 0).then_some(path)
}

/// The words of a script's `#!` line.
fn shebang(script: &Path) -> Option<Vec<OsString>> {
    let mut start = Vec::new();
    File::open(script).ok()?.take(SHEBANG_BYTES).read_to_end(&mut start).ok()?;
    start.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next().map(split)
}

/// The folder of the HIP or HSA runtime that a compiled program is linked with.
fn linked_runtime(program: &Path) -> Option<PathBuf> {
    let links = Links::read(program)?;
    let runtime = links.needs(search_path::HIP).or(links.needs(search_path::HSA))?;
    // The loader's cache is taken to list the machine's ROCm, and never a wheel's.
    let in_wheel = |folder: &PathBuf| folder.ends_with("torch/lib") || folder.ends_with("_rocm_sdk_core/lib");
    let cached = search_path::library_folders(None).into_iter().filter(|folder| !in_wheel(folder));
    links.search_path().into_iter().chain(cached).find(|folder| folder.join(runtime).exists())
}

/// A virtual environment's Python is a link to the system's. Any other link is followed.
fn python_prefix(python: &Path) -> Option<PathBuf> {
    let own = prefix_of(python)?;
    if own.join("pyvenv.cfg").exists()
        || !search_path::wheels_under(std::slice::from_ref(&own), &[]).is_empty()
    {
        return Some(own);
    }
    prefix_of(&python.canonicalize().ok()?)
}

/// The folders in which the Python of `prefix` may find a ROCm, in the order of its imports.
fn python_folders(prefix: &Path) -> Vec<PathBuf> {
    if !prefix.is_dir() {
        return Vec::new();
    }
    let mut prefixes = vec![prefix.to_owned()];
    if prefix == Path::new("/usr") {
        prefixes.insert(0, "/usr/local".into());
    }
    if !prefix.join("pyvenv.cfg").exists() {
        prefixes.splice(..0, variable_paths("HOME").iter().map(|home| home.join(".local")));
    }
    let mut folders = search_path::wheels_under(&prefixes, &variable_paths("PYTHONPATH"));
    folders.extend(prefix.join("conda-meta").is_dir().then(|| prefix.join("lib")));
    folders
}

/// The first of those flags, and its value: `--flag VALUE` or `--flag=VALUE`.
fn first_flag<'a>(words: &'a [OsString], names: &[&'static str]) -> Option<(&'static str, &'a OsStr)> {
    for (position, word) in words.iter().enumerate() {
        for &name in names {
            match word.as_bytes().strip_prefix(name.as_bytes()) {
                Some([]) => return Some((name, words.get(position + 1)?)),
                Some([b'=', value @ ..]) => return Some((name, OsStr::from_bytes(value))),
                _ => {}
            }
        }
    }
    None
}

/// The environment that `uv run` uses.
fn uv_environment(words: &[OsString], directory: &Path) -> Option<PathBuf> {
    let flag = |name| first_flag(words, &[name]).map(|(_, value)| value).unwrap_or_default();
    let start = directory.join(flag("--directory")).join(flag("--project"));
    let name = variable_paths("UV_PROJECT_ENVIRONMENT").pop().unwrap_or(".venv".into());
    let nearest = start.ancestors().map(|folder| folder.join(&name)).find(|path| path.is_dir());
    let in_project = start.ancestors().any(|folder| folder.join("pyproject.toml").exists());
    let active = variable_paths("VIRTUAL_ENV").pop();
    let prefers_active = !in_project || words.iter().any(|word| word == "--active");
    if prefers_active { active.or(nearest) } else { nearest }
}

/// The environments that `conda run` may use, best first.
fn conda_environments(conda: Option<&Path>, words: &[OsString], directory: &Path) -> Vec<PathBuf> {
    // The first counts: a later `-n` or `-p` is the application's.
    let name = match first_flag(words, &["-p", "--prefix", "-n", "--name"]) {
        None => return variable_paths("CONDA_PREFIX"),
        Some(("-p" | "--prefix", prefix)) => return vec![directory.join(prefix)],
        Some((_, name)) => name,
    };
    let programs = conda.map(Path::to_owned).into_iter().chain(variable_paths("CONDA_EXE"));
    let mut roots = variable_paths("MAMBA_ROOT_PREFIX");
    roots.extend(programs.filter_map(|program| prefix_of(&program.canonicalize().ok()?)));
    if name == "base" {
        return roots;
    }
    for home in variable_paths("HOME") {
        roots.extend([".conda", "micromamba", ".local/share/mamba"].map(|root| home.join(root)));
    }
    let mut folders = [variable_paths("CONDA_ENVS_PATH"), variable_paths("CONDA_ENVS_DIRS")].concat();
    folders.extend(roots.iter().map(|root| root.join("envs")));
    folders.iter().map(|folder| folder.join(name)).find(|path| path.is_dir()).into_iter().collect()
}
