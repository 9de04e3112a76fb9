//! The WASI calls on open descriptors.

use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rand_chacha::rand_core::Rng;
use wasmtime_wasi::p1::types::{
    Ciovec, Errno, Fdflags, Fdstat, Filestat, Filetype, Iovec, Prestat, PrestatDir, Rights, Whence,
};

use super::call::Call;
use super::clock::to_nanos;
use super::descriptor::{Object, OpenFile};
use super::error::{WasiError, WasiResult};
use super::file::File;
use super::process_calls::START_TIME;
use super::tree;
use crate::sandbox::fuel_costs;

/// The maximum number of buffers in one read or write, as on Linux.
const MAX_IOVECS: u32 = 1024;
/// The maximum size of one read of random bytes, as on Linux.
const MAX_RANDOM_READ_BYTES: u32 = (32 << 20) - 1;

impl Call<'_> {
    pub fn check_open(&self, fd: u32) -> WasiResult {
        Ok(self.host.descriptors.get(fd).map(drop)?)
    }

    pub fn reject_socket_call(&self, fd: u32) -> WasiResult {
        self.check_open(fd).and(Err(Errno::Notsock.into()))
    }

    /// Validates and charges for a read or write of `iovec_count` buffers, at `offset` if
    /// specified.
    fn begin_transfer(
        &mut self,
        fd: u32,
        iovec_count: u32,
        offset: Option<u64>,
    ) -> WasiResult<Arc<OpenFile>> {
        let open_file = self.host.descriptors.get(fd)?;
        match open_file.object.get_filetype() {
            _ if iovec_count > MAX_IOVECS => return Err(Errno::Inval.into()),
            Filetype::Unknown if offset.is_some() => return Err(Errno::Spipe.into()),
            _ => self
                .host
                .clock
                .charge_nanos(fuel_costs::ARRAY_ITEM_NANOS * u64::from(iovec_count))?,
        }
        Ok(open_file)
    }

    pub fn read_vectored(
        &mut self,
        fd: u32,
        iovecs: u32,
        iovec_count: u32,
        offset: Option<u64>,
        result_address: u32,
    ) -> WasiResult {
        let open_file = self.begin_transfer(fd, iovec_count, offset)?;
        if !open_file.is_readable {
            return Err(Errno::Badf.into());
        }
        let start = offset.unwrap_or(open_file.get_offset());
        let mut total_bytes = 0u32;
        for index in 0..iovec_count {
            let Iovec { buf, buf_len } = self.memory.read_element(iovecs, index)?;
            let destination = self
                .memory
                .get_slice(buf.offset(), buf_len.min(u32::MAX - total_bytes))?;
            let position = start.saturating_add(total_bytes.into());
            let read_bytes = match &open_file.object {
                Object::File(file) => file.read_at(position, destination),
                Object::MountedFile { dir, path, .. } => {
                    self.host
                        .clock
                        .charge_nanos(fuel_costs::DIRECTORY_ENTRY_NANOS)?;
                    let file = dir.open(&**path).map_err(tree::to_errno)?;
                    file.into_std()
                        .read_at(destination, position)
                        .map_err(tree::to_errno)?
                }
                Object::Reader(pipe) => pipe.read(destination),
                Object::Random => {
                    let count = destination
                        .len()
                        .min((MAX_RANDOM_READ_BYTES - total_bytes) as usize);
                    self.host.random.fill_bytes(&mut destination[..count]);
                    count
                }
                Object::Dir(_) => return Err(Errno::Isdir.into()),
                Object::Null | Object::Capture(_) | Object::Writer(_) => 0,
            };
            self.host.clock.charge_bytes(read_bytes as u64)?;
            total_bytes += read_bytes as u32;
            if read_bytes < destination.len() {
                break;
            }
        }
        if offset.is_none() {
            open_file.set_offset(start.saturating_add(total_bytes.into()));
        }
        self.memory.write(result_address, total_bytes)
    }

    pub fn write_vectored(
        &mut self,
        fd: u32,
        iovecs: u32,
        iovec_count: u32,
        offset: Option<u64>,
        result_address: u32,
    ) -> WasiResult {
        let open_file = self.begin_transfer(fd, iovec_count, offset)?;
        if !open_file.is_writable {
            return Err(Errno::Badf.into());
        }
        let start = match offset {
            None if open_file.append.load(Relaxed) => self.get_size(&open_file.object),
            _ => offset.unwrap_or(open_file.get_offset()),
        };
        let clock = &mut self.host.clock;
        let mut total_bytes = 0u32;
        for index in 0..iovec_count {
            let Ciovec { buf, buf_len } = self.memory.read_element(iovecs, index)?;
            let bytes = self.memory.get_charged_slice(
                buf.offset(),
                buf_len.min(u32::MAX - total_bytes),
                clock,
            )?;
            let result = match &open_file.object {
                Object::File(file) => {
                    file.write_at(start.saturating_add(total_bytes.into()), bytes, clock)
                }
                Object::Capture(index) => {
                    let capture = &mut self.host.captures[*index].1;
                    self.host.memory.charge(capture.get_growth(bytes.len()))?;
                    Ok(capture.write(bytes)?)
                }
                Object::Writer(pipe) => {
                    // A ring buffer may touch twice as many bytes as it holds.
                    let buffer_bytes = 2 * pipe.get_backlog_after(bytes.len());
                    (self.host.memory).raise_peak(&mut self.host.peak_pipe_bytes, buffer_bytes)?;
                    pipe.write(bytes)
                }
                _ => Ok(()),
            };
            match result {
                Ok(()) => total_bytes += bytes.len() as u32,
                // The guest gets a short write now, and the error on its next write.
                Err(WasiError::Errno(_)) if total_bytes > 0 => break,
                Err(error) => return Err(error),
            }
        }
        if offset.is_none() {
            open_file.set_offset(start.saturating_add(total_bytes.into()));
        }
        self.memory.write(result_address, total_bytes)
    }

    fn get_size(&self, object: &Object) -> u64 {
        match object {
            Object::File(file) => file.len(),
            Object::MountedFile { size, .. } => *size,
            Object::Capture(index) => self.host.captures[*index].1.get_written_bytes(),
            _ => 0,
        }
    }

    pub fn fd_seek(&mut self, fd: u32, delta: i64, whence: u32, result_address: u32) -> WasiResult {
        let open_file = self.host.descriptors.get(fd)?;
        if open_file.object.get_filetype() == Filetype::Unknown
            && !matches!(open_file.object, Object::Null)
        {
            return Err(Errno::Spipe.into());
        }
        let base_offset = match Whence::try_from(whence as i32)? {
            Whence::Set => 0,
            Whence::Cur => open_file.get_offset(),
            Whence::End => self.get_size(&open_file.object),
        };
        let new_offset = base_offset
            .checked_add_signed(delta)
            .filter(|new_offset| i64::try_from(*new_offset).is_ok());
        open_file.set_offset(new_offset.ok_or(Errno::Inval)?);
        self.memory.write(result_address, open_file.get_offset())
    }

    pub fn fd_fdstat_get(&mut self, fd: u32, result_address: u32) -> WasiResult {
        let open_file = self.host.descriptors.get(fd)?;
        let mut rights = Rights::all();
        rights.set(Rights::FD_READ | Rights::FD_READDIR, open_file.is_readable);
        rights.set(Rights::FD_WRITE, open_file.is_writable);
        let mut flags = Fdflags::empty();
        flags.set(Fdflags::APPEND, open_file.append.load(Relaxed));
        let stat = Fdstat {
            fs_filetype: open_file.object.get_filetype(),
            fs_flags: flags,
            fs_rights_base: rights,
            fs_rights_inheriting: Rights::all(),
        };
        self.memory.write(result_address, stat)
    }

    pub fn fd_fdstat_set_flags(&mut self, fd: u32, flags: u32) -> WasiResult {
        let append = Fdflags::try_from(flags as i32)?.contains(Fdflags::APPEND);
        self.host.descriptors.get(fd)?.append.store(append, Relaxed);
        Ok(())
    }

    pub fn fd_filestat_get(&mut self, fd: u32, result_address: u32) -> WasiResult {
        let open_file = self.host.descriptors.get(fd)?;
        self.write_filestat(&open_file.object, result_address)
    }

    pub fn write_filestat(&mut self, object: &Object, result_address: u32) -> WasiResult {
        let time = to_nanos(START_TIME);
        let stat = Filestat {
            dev: 1,
            ino: match object {
                Object::File(file) => file.inode,
                Object::Dir(path) | Object::MountedFile { path, .. } => tree::derive_inode(path),
                _ => 0,
            },
            filetype: object.get_filetype(),
            nlink: 1,
            size: self.get_size(object),
            atim: time,
            mtim: time,
            ctim: time,
        };
        self.memory.write(result_address, stat)
    }

    fn get_writable_file(&self, fd: u32) -> WasiResult<Arc<File>> {
        let open_file = self.host.descriptors.get(fd)?;
        match &open_file.object {
            Object::File(file) if open_file.is_writable => Ok(file.clone()),
            _ => Err(Errno::Inval.into()),
        }
    }

    pub fn fd_filestat_set_size(&mut self, fd: u32, size: u64) -> WasiResult {
        self.get_writable_file(fd)?
            .set_len(size, &mut self.host.clock)
    }

    pub fn fd_allocate(&mut self, fd: u32, offset: u64, length: u64) -> WasiResult {
        let file = self.get_writable_file(fd)?;
        file.set_len(
            file.len().max(offset.saturating_add(length)),
            &mut self.host.clock,
        )
    }

    fn check_preopen(&self, fd: u32) -> WasiResult {
        match self.host.descriptors.get(fd)?.is_preopen {
            true => Ok(()),
            false => Err(Errno::Badf.into()),
        }
    }

    pub fn fd_prestat_get(&mut self, fd: u32, result_address: u32) -> WasiResult {
        self.check_preopen(fd)?;
        self.memory
            .write(result_address, Prestat::Dir(PrestatDir { pr_name_len: 1 }))
    }

    pub fn fd_prestat_dir_name(&mut self, fd: u32, name: u32, length: u32) -> WasiResult {
        self.check_preopen(fd)?;
        *self
            .memory
            .get_slice(name, length)?
            .first_mut()
            .ok_or(Errno::Nametoolong)? = b'/';
        Ok(())
    }
}
