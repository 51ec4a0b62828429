//! Saving code objects and journalling their kernels.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use att_capture::journal::{Entry, Journal};
use att_capture::layout::CodeObjectFile;
use att_capture::options::{code_mark, file_size};
use att_model::{Code, CodeObject, Error, HostFunction, Kernel, lock, parse_integer};

use crate::kernels::KernelState;
use crate::recorder::Recorder;

/// Where the ELF file of a code object is while it loads.
pub(crate) enum Image<'a> {
    Memory(&'a [u8]),
    /// In the file of its URI, which may be open under this descriptor.
    File(Option<i32>),
}

impl Recorder {
    /// Saves every object of a traced GPU: a trace runs through more than its kernel's.
    pub fn add_code_object(&self, mut object: CodeObject, image: Image) {
        tracing::debug!(id = object.id, uri = object.uri, "code object loaded");
        let bytes = || {
            let bytes = match image {
                Image::Memory(bytes) => Ok(Cow::from(bytes)),
                Image::File(descriptor) => {
                    read_file(object.uri.as_deref().unwrap_or_default(), descriptor).map(Cow::from)
                }
            };
            bytes.inspect_err(|cause| self.store.problem(unreadable(&object, cause))).ok()
        };
        let file =
            self.file_for(&object).filter(|name| bytes().is_some_and(|bytes| self.save_code(name, &bytes)));
        object.file = file;
        self.record_code_object(object);
    }

    fn record_code_object(&self, object: CodeObject) {
        lock(&self.file_sizes).extend(file_size(&object).map(|size| (object.id, size)));
        self.store.record(&[Entry::CodeObject(object)]);
    }

    fn save_code(&self, name: &str, bytes: &[u8]) -> bool {
        self.store.save(&self.store.destination(name.to_owned()), bytes)
    }

    fn file_for(&self, object: &CodeObject) -> Option<String> {
        let gpu = self
            .tool
            .setup
            .gpu(object.agent?)
            .filter(|gpu| gpu.agent.selected && self.options.needs_code())?;
        let (prefix, gfx_target) = (self.prefix.clone(), gpu.agent.spec.gfx_target.clone()?);
        Some(CodeObjectFile { prefix, gfx_target, id: object.id }.name())
    }

    pub fn add_kernel(&self, mut kernel: Kernel) -> Option<&KernelState> {
        kernel.matched = self.kernel_filter.matches(&kernel.symbol);
        tracing::trace!(id = kernel.id, symbol = kernel.symbol, matched = kernel.matched, "kernel loaded");
        let mut state = KernelState::new(kernel.id, kernel.symbol.clone(), kernel.matched);
        state.code_mark = code_mark(&kernel, lock(&self.file_sizes).get(&kernel.code_object_id).copied());
        self.store.record(&[Entry::Kernel(kernel)]);
        self.kernels.insert(state)
    }

    /// Only tracing has a use for it, and a framework loads thousands.
    pub fn add_host_function(&self, function: HostFunction) {
        if self.options.wants_tracing() {
            self.store.record(&[Entry::HostFunction(function)]);
        }
    }

    /// Takes over what was loaded before a fork or an earlier attach. The SDK will not tell it again.
    pub fn inherit_code(&self, earlier: &Self) {
        let journal = match Journal::read_without_launches(&earlier.store.folder) {
            Ok(journal) => journal,
            Err(problem) => return self.store.problem(problem),
        };
        for mut object in journal.process.code_objects.into_values() {
            let source = object.file.take().map(|name| earlier.store.folder.join(name));
            object.file = self.file_for(&object).filter(|name| {
                source.is_some_and(|source| {
                    fs::hard_link(&source, self.store.folder.join(name)).is_ok()
                        || fs::read(&source).is_ok_and(|bytes| self.save_code(name, &bytes))
                })
            });
            self.record_code_object(object);
        }
        for kernel in journal.process.kernels.into_values() {
            self.add_kernel(kernel);
        }
        for function in journal.process.host_functions {
            self.add_host_function(function);
        }
    }
}

fn unreadable(object: &CodeObject, cause: &io::Error) -> Error {
    let uri = object.uri.as_deref().unwrap_or_default();
    let message = format!("cannot read code object {} from `{uri}`: {cause}", object.id);
    Code::CodeObjectMissing.error(message).hint("keep that file until the application has loaded it")
}

fn read_file(uri: &str, descriptor: Option<i32>) -> io::Result<Vec<u8>> {
    let Location { path, offset, size } = Location::of(uri);
    // Opening the descriptor anew leaves its owner's file position alone, and works after a removal.
    let open = descriptor.and_then(|number| File::open(format!("/proc/self/fd/{number}")).ok());
    let mut file = open
        .filter(|file| file.metadata().is_ok_and(|facts| facts.is_file()))
        .map_or_else(|| File::open(path), Ok)?;
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::new();
    file.take(size.unwrap_or(u64::MAX)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The parts of `file://<percent-encoded path>#offset=<number>&size=<number>`.
#[derive(Debug, PartialEq, Eq)]
struct Location {
    path: PathBuf,
    offset: u64,
    size: Option<u64>,
}

impl Location {
    fn of(uri: &str) -> Self {
        let (path, range) = uri.split_once(['#', '?']).unwrap_or((uri, ""));
        let number = |key| range.split('&').find_map(|pair| parse_integer(pair.strip_prefix(key)?).ok());
        let mut pieces = path.strip_prefix("file://").unwrap_or_default().split('%');
        let mut path = pieces.next().unwrap_or_default().as_bytes().to_vec();
        for piece in pieces {
            match piece.split_at_checked(2).map(|(digits, rest)| (u8::from_str_radix(digits, 16), rest)) {
                Some((Ok(byte), rest)) => path.extend([byte].into_iter().chain(rest.bytes())),
                _ => path.extend([b'%'].into_iter().chain(piece.bytes())),
            }
        }
        Self {
            path: OsString::from_vec(path).into(),
            offset: number("offset=").unwrap_or(0),
            size: number("size="),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use super::*;

    #[test]
    fn a_file_is_read_by_its_uri_or_its_descriptor() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("fat 100%.so");
        fs::write(&path, "hostELFhost").unwrap();
        let uri = format!("file://{}/fat%20100%.so", folder.path().display());
        assert_eq!(read_file(&uri, None).unwrap(), b"hostELFhost");
        assert_eq!(read_file(&format!("{uri}?offset=0x4&size=3"), Some(-1)).unwrap(), b"ELF");

        let mut open = File::open(&path).unwrap();
        fs::remove_file(&path).unwrap();
        assert!(read_file(&uri, None).is_err());
        assert_eq!(read_file(&format!("{uri}#offset=4&size=3"), Some(open.as_raw_fd())).unwrap(), b"ELF");
        assert_eq!(open.stream_position().unwrap(), 0);
    }
}
