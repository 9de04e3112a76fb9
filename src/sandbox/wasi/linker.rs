//! Binds the functions of `wasi_snapshot_preview1` to the methods of [`Call`].

use std::future::poll_fn;
use std::task::Poll;

use wasmtime::{Caller, Engine, Extern, Linker};
use wasmtime_wasi::p1::types::Errno;

use super::call::{Call, Memory};
use super::descriptor::Object;
use super::error::{WasiError, WasiResult};
use crate::sandbox::fuel_costs;
use crate::sandbox::halt::Halt;
use crate::sandbox::state::GuestState;

const WASI_MODULE: &str = "wasi_snapshot_preview1";

/// Runs `body`, and synchronizes the host's clock with the store's fuel before and after it.
fn dispatch_call(
    caller: &mut Caller<'_, GuestState>,
    body: impl FnOnce(&mut Call<'_>) -> WasiResult,
) -> wasmtime::Result<u32> {
    let initial_fuel = caller.get_fuel()?;
    // A start function runs before instantiation has returned the memory.
    if caller.data().memory.is_none() {
        caller.data_mut().memory = caller.get_export("memory").and_then(Extern::into_memory);
    }
    let (bytes, state) = match caller.data().memory {
        Some(memory) => memory.data_and_store_mut(&mut *caller),
        None => (&mut [][..], caller.data_mut()),
    };
    let host = &mut state.host;
    host.clock.set_remaining_fuel(initial_fuel);
    host.clock.sync_shared_clock();
    let result = match host.clock.charge_nanos(fuel_costs::HOST_CALL_NANOS) {
        Ok(()) => body(&mut Call {
            host,
            memory: Memory(bytes),
        }),
        Err(halt) => Err(halt.into()),
    };
    host.clock.sync_shared_clock();
    let fuel = host.clock.get_remaining_fuel();
    let spent_time = (state.limiter.lazy_memory.as_ref()).map(|_| {
        host.clock
            .convert_to_time(initial_fuel.saturating_sub(fuel))
    });
    caller.set_fuel(fuel)?;
    if let Some(time) = spent_time {
        caller.data_mut().limiter.on_host_call(time)?;
    }
    match result {
        Ok(()) => Ok(0),
        Err(WasiError::Errno(errno)) => Ok(u16::from(errno).into()),
        Err(WasiError::Halt(halt)) => Err(halt.into()),
    }
}

/// Yields to the other guest until a read of `fd` would not block.
async fn wait_for_input(state: &mut GuestState, fd: u32) -> Result<(), Halt> {
    let Ok(open_file) = state.host.descriptors.get(fd) else {
        return Ok(());
    };
    let Object::Reader(pipe) = &open_file.object else {
        return Ok(());
    };
    poll_fn(|context| match pipe.poll_ready(context) {
        Poll::Pending if state.deadlock.is_set() => Poll::Ready(Err(Halt::Deadlock)),
        other => other.map(Ok),
    })
    .await
}

/// Creates a linker with all of preview 1, and the functions for reports and messages.
pub fn create_linker(engine: &Engine) -> wasmtime::Result<Linker<GuestState>> {
    let mut linker = Linker::new(engine);

    /// Binds each function to the method of its name, or to the expression after `=>`.
    macro_rules! bind {
        ($($name:ident($($arg:ident: $type:ty),*) $(=> |$call:pat_param| $body:expr)?;)*) => {$(
            #[allow(unused_variables)]
            let function = |mut caller: Caller<'_, GuestState>, $($arg: $type),*| {
                dispatch_call(&mut caller, bind!(@body $name($($arg),*) $(|$call| $body)?))
            };
            linker.func_wrap(WASI_MODULE, stringify!($name), function)?;
        )*};
        (@body $name:ident($($arg:ident),*)) => { |call| call.$name($($arg),*) };
        (@body $name:ident($($arg:ident),*) |$call:pat_param| $body:expr) => { |$call| $body };
    }

    bind! {
        args_get(pointers: u32, buffer: u32);
        args_sizes_get(count: u32, size: u32);
        environ_get(pointers: u32, buffer: u32) => |_| Ok(());
        environ_sizes_get(count: u32, size: u32);
        clock_res_get(id: u32, result_address: u32);
        clock_time_get(id: u32, precision: u64, result_address: u32) => |call| call.clock_time_get(id, result_address);
        poll_oneoff(subscriptions: u32, events: u32, count: u32, result_address: u32);
        random_get(buffer: u32, length: u32);
        sched_yield() => |_| Ok(());
        proc_raise(signal: u32) => |_| Err(Errno::Notsup.into());

        fd_advise(fd: u32, offset: u64, length: u64, advice: u32) => |call| call.check_open(fd);
        fd_allocate(fd: u32, offset: u64, length: u64);
        fd_close(fd: u32) => |call| Ok(call.host.descriptors.close(fd)?);
        fd_datasync(fd: u32) => |call| call.check_open(fd);
        fd_sync(fd: u32) => |call| call.check_open(fd);
        fd_fdstat_get(fd: u32, result_address: u32);
        fd_fdstat_set_flags(fd: u32, flags: u32);
        fd_fdstat_set_rights(fd: u32, base: u64, inheriting: u64) => |_| Err(Errno::Notsup.into());
        fd_filestat_get(fd: u32, result_address: u32);
        fd_filestat_set_size(fd: u32, size: u64);
        fd_filestat_set_times(fd: u32, accessed: u64, modified: u64, flags: u32)
            => |call| call.check_open(fd);
        fd_pread(fd: u32, iovecs: u32, count: u32, offset: u64, result_address: u32)
            => |call| call.read_vectored(fd, iovecs, count, Some(offset), result_address);
        fd_pwrite(fd: u32, iovecs: u32, count: u32, offset: u64, result_address: u32)
            => |call| call.write_vectored(fd, iovecs, count, Some(offset), result_address);
        fd_write(fd: u32, iovecs: u32, count: u32, result_address: u32)
            => |call| call.write_vectored(fd, iovecs, count, None, result_address);
        fd_prestat_get(fd: u32, result_address: u32);
        fd_prestat_dir_name(fd: u32, name: u32, length: u32);
        fd_readdir(fd: u32, buffer: u32, length: u32, cookie: u64, result_address: u32);
        fd_renumber(from: u32, to: u32) => |call| Ok(call.host.descriptors.renumber(from, to)?);
        fd_seek(fd: u32, delta: i64, whence: u32, result_address: u32);
        fd_tell(fd: u32, result_address: u32) => |call| call.fd_seek(fd, 0, 1, result_address);

        path_create_directory(fd: u32, path: u32, length: u32);
        path_filestat_get(fd: u32, flags: u32, path: u32, length: u32, result_address: u32)
            => |call| call.path_filestat_get(fd, path, length, result_address);
        path_filestat_set_times(
            fd: u32, flags: u32, path: u32, length: u32, accessed: u64, modified: u64, time_flags: u32
        ) => |call| call.find_object(fd, path, length).map(drop);
        path_link(fd: u32, flags: u32, from: u32, length: u32, to_fd: u32, to: u32, to_length: u32)
            => |_| Err(Errno::Notsup.into());
        path_open(
            fd: u32, lookup: u32, path: u32, length: u32, open_flags: u32, rights: u64, inheriting: u64,
            flags: u32, result_address: u32
        ) => |call| {
            let path = call.resolve_path(fd, path, length)?;
            call.path_open(&path, open_flags, rights, flags, result_address)
        };
        path_readlink(fd: u32, path: u32, length: u32, buffer: u32, size: u32, result_address: u32)
            => |call| call.find_object(fd, path, length).and(Err(Errno::Inval.into()));
        path_remove_directory(fd: u32, path: u32, length: u32)
            => |call| call.remove_entry(fd, path, length, true);
        path_rename(fd: u32, from: u32, length: u32, to_fd: u32, to: u32, to_length: u32);
        path_symlink(target: u32, target_length: u32, fd: u32, path: u32, length: u32)
            => |_| Err(Errno::Notsup.into());
        path_unlink_file(fd: u32, path: u32, length: u32)
            => |call| call.remove_entry(fd, path, length, false);

        sock_accept(fd: u32, flags: u32, result_address: u32) => |call| call.reject_socket_call(fd);
        sock_recv(fd: u32, iovecs: u32, count: u32, flags: u32, result_address: u32, out_flags: u32)
            => |call| call.reject_socket_call(fd);
        sock_send(fd: u32, iovecs: u32, count: u32, flags: u32, result_address: u32)
            => |call| call.reject_socket_call(fd);
        sock_shutdown(fd: u32, how: u32) => |call| call.reject_socket_call(fd);
    }

    let report = |mut caller: Caller<'_, GuestState>, record: u32, length: u32| {
        dispatch_call(&mut caller, |call| call.send_report(record, length))
    };
    linker.func_wrap("gradebox", "report", report)?;
    let send_message = |mut caller: Caller<'_, GuestState>, kind, message, length, result| {
        dispatch_call(&mut caller, |call| {
            call.send_message(kind, message, length, result)
        })
    };
    linker.func_wrap("gradebox", "send_message", send_message)?;
    let read_reply = |mut caller: Caller<'_, GuestState>, buffer: u32| {
        dispatch_call(&mut caller, |call| call.read_reply(buffer))
    };
    linker.func_wrap("gradebox", "read_reply", read_reply)?;
    let release =
        |mut caller: Caller<'_, GuestState>, address: u32, length: u32| -> wasmtime::Result<u32> {
            caller.data_mut().limiter.record_memory_peak()?;
            dispatch_call(&mut caller, |call| call.release_memory(address, length))
        };
    linker.func_wrap("gradebox", "release_memory", release)?;
    linker.func_wrap(
        WASI_MODULE,
        "proc_exit",
        |status: i32| -> wasmtime::Result<()> {
            // As on Unix, the parent sees the low byte.
            Err(Halt::Exit(status & 0xff).into())
        },
    )?;
    linker.func_wrap_async(
        WASI_MODULE,
        "fd_read",
        |mut caller, (fd, iovecs, count, result_address)| {
            Box::new(async move {
                wait_for_input(caller.data_mut(), fd).await?;
                dispatch_call(&mut caller, |call| {
                    call.read_vectored(fd, iovecs, count, None, result_address)
                })
            })
        },
    )?;
    Ok(linker)
}
