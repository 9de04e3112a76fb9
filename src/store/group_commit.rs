//! Group commit: writers that arrive during one sync share the next.

use std::{
    io, mem,
    sync::{Mutex, mpsc},
};

use crate::sync::lock;

type Waiter<T, R> = (T, mpsc::Sender<io::Result<R>>);

/// Items that wait to be flushed together.
pub(super) struct GroupCommit<T, R> {
    waiting: Mutex<Vec<Waiter<T, R>>>,
    flush_lock: Mutex<()>,
}

impl<T, R> Default for GroupCommit<T, R> {
    fn default() -> Self {
        Self {
            waiting: Mutex::default(),
            flush_lock: Mutex::default(),
        }
    }
}

impl<T, R> GroupCommit<T, R> {
    /// Returns once a `flush` that began after this call has processed `item`. `flush` returns one
    /// result for each item, and its error is returned to all their callers.
    pub fn commit(
        &self,
        item: T,
        flush: impl FnOnce(Vec<T>) -> io::Result<Vec<R>>,
    ) -> io::Result<R> {
        let waiting = || lock(&self.waiting);
        let (sender, receiver) = mpsc::channel();
        waiting().push((item, sender));
        let _flush_guard = lock(&self.flush_lock);
        if let Ok(result) = receiver.try_recv() {
            return result;
        }
        let batch = mem::take(&mut *waiting());
        let (items, senders): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let mut flushed = flush(items).map(Vec::into_iter);
        for sender in senders {
            let _ = sender.send(match &mut flushed {
                Ok(results) => results.next().ok_or(io::ErrorKind::Other.into()),
                Err(error) => Err(io::Error::new(error.kind(), error.to_string())),
            });
        }
        receiver.try_recv().map_err(io::Error::other)?
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn writers_that_wait_share_one_flush_and_get_their_own_results() {
        let group = GroupCommit::<u32, u32>::default();
        let sizes = Mutex::new(Vec::new());
        let flush = |items: Vec<u32>| {
            sizes.lock().unwrap().push(items.len());
            Ok(items.iter().map(|item| item * 2).collect())
        };
        thread::scope(|scope| {
            let flush_guard = group.flush_lock.lock().unwrap();
            for item in 0..8 {
                let group = &group;
                scope.spawn(move || assert_eq!(group.commit(item, flush).unwrap(), item * 2));
            }
            while group.waiting.lock().unwrap().len() < 8 {
                thread::yield_now();
            }
            drop(flush_guard);
        });
        assert_eq!(*sizes.lock().unwrap(), [8]);
    }
}
