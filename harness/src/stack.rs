//! Room for parsers that recurse with large frames, since callers may be on a thread with a small stack.

/// Runs `work` on a thread with a stack that the stated limits of nesting fit in.
pub(crate) fn stacked<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|threads| {
        let thread = std::thread::Builder::new().stack_size(256 << 20).spawn_scoped(threads, work);
        thread.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
