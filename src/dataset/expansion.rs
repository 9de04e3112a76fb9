//! Reports the text that an untrusted problem expands to, so that a caller can bound its memory.

use std::cell::RefCell;

use super::ErrorKind;

/// Receives each chunk of expanded text. An error stops the reading.
type Observer = Box<dyn FnMut(&[u8]) -> Result<(), String>>;

thread_local! {
    /// Thread-local because layouts are plain functions of a row, with no context parameter.
    static OBSERVER: RefCell<Option<Observer>> = const { RefCell::new(None) };
}

/// Calls `read` with `observer` installed on this thread.
pub(super) fn with_observer<T>(observer: Observer, read: impl FnOnce() -> T) -> T {
    struct ClearOnDrop;
    impl Drop for ClearOnDrop {
        fn drop(&mut self) {
            OBSERVER.set(None);
        }
    }
    OBSERVER.set(Some(observer));
    let _clear = ClearOnDrop;
    read()
}

/// Passes `chunk` to this thread's observer, if it has one.
pub(super) fn report_chunk(chunk: &[u8]) -> Result<(), ErrorKind> {
    OBSERVER
        .with_borrow_mut(|observer| observer.as_mut().map_or(Ok(()), |observe| observe(chunk)))
        .map_err(ErrorKind::invalid_value)
}
