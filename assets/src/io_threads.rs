//! Runs loads that may wait for downloads on threads of their own, so that their waits overlap and block none of
//! rayon's workers. Where no thread can be started, as in a browser, the caller runs them one after another.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// The results of [`overlap`].
pub(crate) struct Overlapped<B, F> {
    /// The result of each item's load, in the order of the items.
    pub background: Vec<B>,
    /// The result of the calling thread's own work.
    pub foreground: F,
}

/// Calls `load` on each item, on at most `max_threads` new threads, while this thread runs `foreground`. A panic in
/// `load` is passed on to the caller.
pub(crate) fn overlap<T: Sync, B: Send, F>(
    items: &[T],
    max_threads: usize,
    load: impl Fn(&T) -> B + Sync,
    foreground: impl FnOnce() -> F,
) -> Overlapped<B, F> {
    let next = AtomicUsize::new(0);
    let load_remaining = || {
        let mut loaded = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return loaded };
            loaded.push((index, load(item)));
        }
    };
    thread::scope(|scope| {
        // `Builder` returns an error on a platform without threads, where `Scope::spawn` would panic.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, load_remaining).ok();
        let threads = Vec::from_iter((0..max_threads.min(items.len())).map_while(spawn));
        let foreground = foreground();
        let mut loaded = if threads.is_empty() { load_remaining() } else { Vec::new() };
        for thread in threads {
            loaded.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        loaded.sort_by_key(|(index, _)| *index);
        Overlapped { background: loaded.into_iter().map(|(_, result)| result).collect(), foreground }
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn results_are_in_order_with_any_number_of_threads() {
        for threads in [0, 1, 3, 9] {
            let Overlapped { background, foreground } = overlap(&[1, 2, 3, 4, 5], threads, |item| 2 * item, || "own");
            assert_eq!(background, [2, 4, 6, 8, 10]);
            assert_eq!(foreground, "own");
        }
    }

    #[test]
    fn loads_wait_at_the_same_time_as_the_caller() {
        let barrier = Barrier::new(3);
        overlap(&[(); 2], 2, |()| barrier.wait(), || barrier.wait());
    }
}
