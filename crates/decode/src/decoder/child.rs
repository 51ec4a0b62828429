//! Runs AMD's library in a forked child, as it aborts its process on some damaged input.
//!
//! The child touches nothing of the parent's but the library, the trace and the allocator. It fills
//! the slots of a shared mapping with records and announces each on a socket; the parent answers
//! each message, so that the child can reuse the slot or go on with the instruction it asked for.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Mutex;

use att_model::Pc;
use memmap2::MmapRaw;

use super::library::DecoderLibrary;
use super::outcome::Failure;
use super::records::{Host, Kind, Translator};

const SLOTS: usize = 24;
const SLOT: usize = 1 << 20;
/// In a slot, each array of records follows its kind and its length, of four bytes each.
const FRAME: usize = 8;
/// These kinds make one file for each array, so the parent joins their pieces again.
const CONTINUED: u32 = 1 << 31;

/// For a smaller trace, clearing huge pages would take longer than it saves.
const LARGE_TRACE: usize = 1 << 20;

/// A message is one of these and two numbers.
const FILLED: u64 = 0;
const INSTRUCTION: u64 = 1;
const FINISHED: u64 = 2;

/// Decodes `trace` in a child, and passes on what it finds.
pub(super) fn parse(
    library: &DecoderLibrary,
    trace: &[u8],
    host: &mut Translator<'_, '_>,
) -> Option<Failure> {
    let (pid, mut socket, slots) = match start(library, trace) {
        Ok(started) => started,
        Err(cause) => return Some(Failure::Crashed(format!("could not be started ({cause})"))),
    };
    let served = serve(&mut socket, &slots, host);
    let mut status = 0;
    // SAFETY: the pid is that of our own child, which nobody has waited for.
    unsafe {
        // A child that closed the socket is ending by itself, and its status says why.
        if served.is_ok() {
            libc::kill(pid, libc::SIGKILL);
        }
        drop(socket);
        while libc::waitpid(pid, &mut status, 0) < 0
            && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
        {}
    }
    served.unwrap_or_else(|_| Some(Failure::Crashed(format!("crashed ({})", ExitStatus::from_raw(status)))))
}

fn start(library: &DecoderLibrary, trace: &[u8]) -> io::Result<(libc::pid_t, UnixStream, MmapRaw)> {
    let slots = shared_memory()?;
    // Another thread's child must not inherit this child's end, or a crash would go unnoticed.
    static FORKING: Mutex<()> = Mutex::new(());
    let _alone = FORKING.lock();
    let (ours, theirs) = UnixStream::pair()?;
    // SAFETY: the child takes no lock that another thread could hold (the C library keeps its
    // allocator usable), and leaves by `_exit`, so that nothing of the parent's is dropped twice.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            drop(ours);
            let child =
                Child { socket: theirs, slots: &slots, sent: 0, answered: 0, filled: 0, text: String::new() };
            let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| child.run(library, trace)));
            exit()
        }
        pid => Ok((pid, ours, slots)),
    }
}

fn shared_memory() -> io::Result<MmapRaw> {
    let file = std::fs::File::from(rustix::fs::memfd_create("att-records", rustix::fs::MemfdFlags::CLOEXEC)?);
    file.set_len((SLOTS * SLOT) as u64)?;
    MmapRaw::map_raw(&file)
}

/// The library grows and frees megabytes for each wave. With a heap of huge pages that keeps what is
/// freed, it is spared page faults that take a fifth of its time. Only what it touches takes memory.
fn prepare_heap() {
    /// Below the largest threshold that the C library accepts.
    const BLOCK: usize = 30 << 20;
    // SAFETY: this thread is the only one. Each block is freed once, and advice changes no content.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
        // A thread's heap comes in parts of this size, and would give back those that are empty.
        libc::mallopt(libc::M_TOP_PAD, 64 << 20);
        for block in [(); 16].map(|()| libc::memalign(rustix::param::page_size(), BLOCK)) {
            if !block.is_null() {
                libc::madvise(block, BLOCK, libc::MADV_HUGEPAGE);
                libc::free(block);
            }
        }
    }
}

fn exit() -> ! {
    // SAFETY: it only ends the process.
    unsafe { libc::_exit(0) }
}

fn send(socket: &mut UnixStream, numbers: [u64; 3], text: &str) -> io::Result<()> {
    socket.write_all(&[numbers.map(u64::to_ne_bytes).as_flattened(), text.as_bytes()].concat())
}

fn receive(socket: &mut UnixStream) -> io::Result<[u64; 3]> {
    let mut numbers = [[0; 8]; 3];
    socket.read_exact(numbers.as_flattened_mut())?;
    Ok(numbers.map(u64::from_ne_bytes))
}

fn receive_text(socket: &mut UnixStream, length: u64) -> io::Result<String> {
    io::read_to_string(socket.take(length))
}

/// Returns the child's verdict, or an error if it died without one.
fn serve(
    socket: &mut UnixStream,
    slots: &MmapRaw,
    host: &mut Translator<'_, '_>,
) -> io::Result<Option<Failure>> {
    let (mut received, mut joined) = (0, Vec::new());
    while !host.stopped {
        // A failed answer means that the child is gone. What it sent before that still counts.
        match receive(socket)? {
            [FILLED, length, _] => {
                // SAFETY: the range lies within one slot, which the child leaves alone until we answer.
                let slot = unsafe {
                    std::slice::from_raw_parts(
                        slots.as_ptr().add(received % SLOTS * SLOT),
                        SLOT.min(length as usize),
                    )
                };
                unpack(slot, &mut joined, host);
                received += 1;
                let _ = send(socket, [FILLED, 0, 0], "");
            }
            [INSTRUCTION, code_object, address] => {
                let (text, size) = host.instruction(Pc::new(code_object, address)).unwrap_or_default();
                let _ = send(socket, [INSTRUCTION, text.len() as u64, size.into()], text);
            }
            [_, length, _] => {
                return Ok((length > 0).then_some(Failure::Refused(receive_text(socket, length)?)));
            }
        }
    }
    Ok(None)
}

fn unpack(mut slot: &[u8], joined: &mut Vec<u8>, host: &mut dyn Host) -> Option<()> {
    loop {
        let [tag, length] = [(); 2].map(|()| {
            slot.split_off(..FRAME / 2).and_then(|word| word.try_into().ok()).map(u32::from_ne_bytes)
        });
        let (tag, bytes) = (tag?, slot.split_off(..length? as usize)?);
        let kind = *Kind::ALL.get((tag & !CONTINUED) as usize)?;
        if tag & CONTINUED == 0 && joined.is_empty() {
            host.records(kind, bytes);
        } else {
            joined.extend_from_slice(bytes);
            if tag & CONTINUED == 0 {
                host.records(kind, &std::mem::take(joined));
            }
        }
    }
}

struct Child<'a> {
    socket: UnixStream,
    slots: &'a MmapRaw,
    /// Slots announced, and those that the parent has finished with.
    sent: usize,
    answered: usize,
    /// Bytes in the slot at hand.
    filled: usize,
    text: String,
}

impl Child<'_> {
    fn run(mut self, library: &DecoderLibrary, trace: &[u8]) {
        // No core file for a crash that is reported, and no orphan if the parent is killed.
        let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
        let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
        if trace.len() >= LARGE_TRACE {
            prepare_heap();
        }
        let reason = library.parse(trace, &mut self).unwrap_or_default();
        self.announce();
        self.send([FINISHED, reason.len() as u64, 0], &reason);
        // Leaving with answers unread would reset the socket before the parent has read all.
        loop {
            self.receive();
        }
    }

    fn send(&mut self, numbers: [u64; 3], text: &str) {
        send(&mut self.socket, numbers, text).unwrap_or_else(|_| exit());
    }

    fn receive(&mut self) -> [u64; 3] {
        let message = receive(&mut self.socket).unwrap_or_else(|_| exit());
        self.answered += usize::from(message[0] == FILLED);
        message
    }

    /// Hands over the slot at hand, and waits until the next is free.
    fn announce(&mut self) {
        self.send([FILLED, self.filled as u64, 0], "");
        (self.sent, self.filled) = (self.sent + 1, 0);
        while self.sent - self.answered >= SLOTS {
            self.receive();
        }
    }

    fn put(&mut self, bytes: &[u8]) {
        assert!(self.filled + bytes.len() <= SLOT);
        // SAFETY: the range lies within the slot at hand, which the parent has finished with.
        unsafe {
            self.slots
                .as_mut_ptr()
                .add(self.sent % SLOTS * SLOT + self.filled)
                .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
        self.filled += bytes.len();
    }
}

impl Host for Child<'_> {
    fn instruction(&mut self, pc: Pc) -> Option<(&str, u32)> {
        self.send([INSTRUCTION, pc.code_object, pc.address], "");
        loop {
            if let [INSTRUCTION, length, size] = self.receive() {
                self.text = receive_text(&mut self.socket, length).ok()?;
                return (size > 0).then_some((&self.text, size as u32));
            }
        }
    }

    fn records(&mut self, kind: Kind, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let room = (SLOT - self.filled).saturating_sub(FRAME) / kind.record_size() * kind.record_size();
            let Some(piece) = bytes.split_off(..room.min(bytes.len())).filter(|piece| !piece.is_empty())
            else {
                self.announce();
                continue;
            };
            let continued = !bytes.is_empty() && matches!(kind, Kind::ShaderData | Kind::OtherSimd);
            self.put(
                [kind as u32 | if continued { CONTINUED } else { 0 }, piece.len() as u32]
                    .map(u32::to_ne_bytes)
                    .as_flattened(),
            );
            self.put(piece);
        }
    }
}
