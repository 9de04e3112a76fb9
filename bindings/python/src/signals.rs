//! Keeps a guest's traps going to wasmtime after other code has replaced its signal handlers.
//!
//! A trap is a SIGSEGV, SIGILL, SIGFPE or SIGBUS. `faulthandler.enable()` and `disable()` both
//! overwrite the handlers of those, after which a trap would kill the process. So before work
//! starts, and while it is awaited, [`dispatch_signal`] is put in front of any handler that is not
//! wasmtime's. This file holds every `unsafe` block of the bindings.
#![allow(unsafe_code)]

use std::{
    ffi::{c_int, c_void},
    mem, ptr,
    sync::{
        OnceLock,
        atomic::{AtomicPtr, Ordering::SeqCst},
    },
};

use libc::{sigaction, siginfo_t};
use pyo3::Python;

const TRAP_SIGNALS: [c_int; 4] = [libc::SIGSEGV, libc::SIGILL, libc::SIGFPE, libc::SIGBUS];
/// The prefix of the names of the threads that run guests.
const WORKER_THREAD_PREFIX: &[u8] = b"gradebox";

type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

/// For each of [`TRAP_SIGNALS`], wasmtime's action, where it has one on this platform.
static WASMTIME_ACTIONS: OnceLock<[Option<sigaction>; 4]> = OnceLock::new();
/// For each of [`TRAP_SIGNALS`], the action that [`dispatch_signal`] displaced. They are leaked, since a handler
/// may be reading one at any time.
static DISPLACED_ACTIONS: [AtomicPtr<sigaction>; 4] =
    [const { AtomicPtr::new(ptr::null_mut()) }; 4];

fn get_signal_action(signal: c_int) -> sigaction {
    // SAFETY: all zeroes is a valid `sigaction`, and without a new action the call only reads.
    unsafe {
        let mut action = mem::zeroed();
        sigaction(signal, ptr::null(), &mut action);
        action
    }
}

/// Records the handlers that `start_engine` installs, unless they are known. The GIL keeps Python
/// code from changing any meanwhile.
pub fn record_wasmtime_handlers(_: Python<'_>, start_engine: impl FnOnce()) {
    if WASMTIME_ACTIONS.get().is_some() {
        return;
    }
    let before = TRAP_SIGNALS.map(get_signal_action);
    start_engine();
    let installed: [_; 4] = std::array::from_fn(|index| {
        Some(get_signal_action(TRAP_SIGNALS[index])).filter(|current_action| {
            current_action.sa_sigaction != before[index].sa_sigaction
                && current_action.sa_flags & libc::SA_SIGINFO != 0
        })
    });
    if installed.iter().any(Option::is_some) {
        WASMTIME_ACTIONS.get_or_init(|| installed);
    }
}

/// Puts [`dispatch_signal`] in front of each handler that has replaced wasmtime's.
pub fn restore_trap_handlers(_: Python<'_>) {
    let dispatcher = dispatch_signal as Handler as usize;
    for (index, wasmtime) in WASMTIME_ACTIONS.get().into_iter().flatten().enumerate() {
        let Some(mut action) = *wasmtime else {
            continue;
        };
        let current_action = get_signal_action(TRAP_SIGNALS[index]);
        if ![action.sa_sigaction, dispatcher].contains(&current_action.sa_sigaction) {
            DISPLACED_ACTIONS[index].store(Box::into_raw(Box::new(current_action)), SeqCst);
            action.sa_sigaction = dispatcher;
            // SAFETY: these are wasmtime's own flags, and the handler has the type that they ask for.
            unsafe { sigaction(TRAP_SIGNALS[index], &action, ptr::null_mut()) };
        }
    }
}

fn is_worker() -> bool {
    let mut name = [0u8; 64];
    // SAFETY: the buffer is `name.len()` bytes long. For the calling thread this takes no lock.
    unsafe { libc::pthread_getname_np(libc::pthread_self(), name.as_mut_ptr().cast(), name.len()) };
    name.starts_with(WORKER_THREAD_PREFIX)
}

/// Passes a worker's signal to wasmtime, and any other to the handler that was displaced.
extern "C" fn dispatch_signal(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let Some(index) = TRAP_SIGNALS.iter().position(|trap| *trap == signal) else {
        return;
    };
    // It gets the signal once: it may pass it on to its own predecessor, which is this function.
    let displaced = match is_worker() {
        true => ptr::null_mut(),
        false => DISPLACED_ACTIONS[index].swap(ptr::null_mut(), SeqCst),
    };
    if !displaced.is_null() {
        // SAFETY: `displaced` is a leaked action that the kernel gave us, `info` is the kernel's,
        // and both calls are safe in a handler.
        unsafe {
            sigaction(signal, displaced, ptr::null_mut());
            // A fault happens again on return. A signal that a process sent does not.
            if !(1..0x80).contains(&(*info).si_code) {
                libc::raise(signal);
            }
        }
    } else if let Some(wasmtime) = WASMTIME_ACTIONS.get().and_then(|all| all[index]) {
        // SAFETY: only an action with SA_SIGINFO is recorded, and its handler has this type.
        let handler = unsafe { mem::transmute::<usize, Handler>(wasmtime.sa_sigaction) };
        handler(signal, info, context);
    }
}
