//! The system call that glibc wraps only from 2.30 on, which is newer than RHEL 8's.

/// The kernel's id of the calling thread.
pub fn thread_id() -> u64 {
    // SAFETY: the call takes no arguments, and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as u64 }
}
