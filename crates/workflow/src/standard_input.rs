//! Gives each run of the application the same standard input.

use std::fs::File;
use std::io::{self, PipeWriter, Read, Seek, SeekFrom, Write};
use std::net::TcpStream;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{FileExt, FileTypeExt};
use std::sync::Arc;

use att_model::{IoContext, Result};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::pipe::{SpliceFlags, fcntl_setpipe_size, tee};

const NAME: &str = "standard input";
const PAGE: usize = 4096;

/// The launcher's standard input, where one run would use it up.
#[derive(Debug)]
pub(crate) enum RepeatedInput {
    /// A file, and where the first run starts to read.
    File(File, u64),
    /// A pipe or a socket.
    Stream(Arc<Stream>),
}

#[derive(Debug)]
pub(crate) struct Stream {
    source: File,
    /// What has come so far. It has no name, as it may hold secrets.
    saved: File,
}

impl RepeatedInput {
    /// `None` for a terminal or another device, which each run simply inherits.
    pub fn of_launcher() -> Result<Option<Self>> {
        let Ok(mut source) = io::stdin().as_fd().try_clone_to_owned().map(File::from) else {
            return Ok(None);
        };
        let kind = source.metadata().at("read", NAME)?.file_type();
        if kind.is_fifo() || kind.is_socket() {
            let saved = tempfile::tempfile().at("write to", std::env::temp_dir())?;
            return Ok(Some(Self::Stream(Arc::new(Stream { source, saved }))));
        }
        let start = source.stream_position().ok().filter(|_| kind.is_file());
        Ok(start.map(|start| Self::File(source, start)))
    }

    /// The input of the next run. Close it when that has ended.
    pub fn open(&self) -> Result<OwnedFd> {
        match self {
            Self::File(file, start) => {
                let mut file = file.try_clone().at("read", NAME)?;
                file.seek(SeekFrom::Start(*start)).at("read", NAME)?;
                Ok(file.into())
            }
            Self::Stream(stream) => {
                let ((reader, writer), stream) = (io::pipe().at("pass on", NAME)?, Arc::clone(stream));
                // An application that stops reading breaks the pipe, which is no failure.
                std::thread::Builder::new().spawn(move || stream.feed(writer)).at("pass on", NAME)?;
                Ok(reader.into())
            }
        }
    }
}

impl Stream {
    /// Writes what is saved, and then what still comes, until that ends or nobody reads.
    ///
    /// Only what the application has read is taken from the source, as the rest may be a shell's script.
    fn feed(&self, mut pipe: PipeWriter) -> io::Result<()> {
        // With room for one page, the pipe is writable only when it is empty.
        fcntl_setpipe_size(&pipe, PAGE)?;
        let (mut page, mut offset) = ([0; PAGE], 0);
        while wait_for(&pipe, PollFlags::OUT, &pipe)? {
            let mut count = self.saved.read_at(&mut page, offset)?;
            if count > 0 {
                pipe.write_all(&page[..count])?;
            } else {
                if !wait_for(&self.source, PollFlags::IN, &pipe)? {
                    break;
                }
                count = self.peek_into(&mut pipe)?;
                if count == 0 || !wait_for(&pipe, PollFlags::OUT, &pipe)? {
                    break;
                }
                (&self.source).read_exact(&mut page[..count])?;
                // On a full disk this run still gets all, and later ones a part.
                let _ = (&self.saved).write_all(&page[..count]);
            }
            offset += count as u64;
        }
        Ok(())
    }

    /// Copies the source's next bytes, and leaves them there too.
    fn peek_into(&self, pipe: &mut PipeWriter) -> io::Result<usize> {
        if self.source.metadata()?.file_type().is_fifo() {
            return Ok(tee(&self.source, pipe, PAGE, SpliceFlags::empty())?);
        }
        // Of the standard library's sockets only this one can peek, which works on any.
        let (socket, mut page) = (TcpStream::from(OwnedFd::from(self.source.try_clone()?)), [0; PAGE]);
        let count = socket.peek(&mut page)?;
        pipe.write_all(&page[..count]).map(|()| count)
    }
}

/// Waits for an event on `file`. Returns false if the application has closed `pipe` instead.
fn wait_for(file: &dyn AsFd, event: PollFlags, pipe: &PipeWriter) -> io::Result<bool> {
    let mut ends = [PollFd::from_borrowed_fd(file.as_fd(), event), PollFd::new(pipe, PollFlags::empty())];
    rustix::io::retry_on_intr(|| poll(&mut ends, None))?;
    Ok(ends[0].revents().contains(event) || ends[1].revents().is_empty())
}
