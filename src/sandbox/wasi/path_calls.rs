//! The WASI calls that take a path or list a directory.

use std::sync::Arc;

use wasmtime_wasi::p1::types::{Errno, Fdflags, Filetype, Oflags, Rights};

use super::call::Call;
use super::descriptor::{Object, OpenFile};
use super::error::WasiResult;
use super::tree;
use crate::sandbox::fuel_costs;

/// Opening this, followed by a number, duplicates that descriptor. Preview 1 has no call for it.
const DUPLICATE_FD_PREFIX: &str = "dev/gradebox/fd/";

impl Call<'_> {
    fn get_directory_path(&self, fd: u32) -> WasiResult<Arc<str>> {
        match &self.host.descriptors.get(fd)?.object {
            Object::Dir(path) => Ok(path.clone()),
            _ => Err(Errno::Notdir.into()),
        }
    }

    /// Reads the path of `length` bytes at `address`, and resolves it against the directory `fd`.
    pub fn resolve_path(&mut self, fd: u32, address: u32, length: u32) -> WasiResult<String> {
        let directory = self.get_directory_path(fd)?;
        self.host
            .clock
            .charge_nanos(fuel_costs::DIRECTORY_ENTRY_NANOS)?;
        let bytes = self
            .memory
            .get_charged_slice(address, length, &mut self.host.clock)?;
        let text = str::from_utf8(bytes).map_err(|_| Errno::Ilseq)?;
        let path = tree::join_path(&directory, text)?;
        let is_file = |object: Object| object.get_filetype() != Filetype::Directory;
        match text {
            "" => Err(Errno::Noent.into()),
            _ if text.starts_with('/') => Err(Errno::Perm.into()),
            _ if text.ends_with('/') && self.host.find_object(&path).is_ok_and(is_file) => {
                Err(Errno::Notdir.into())
            }
            _ => Ok(path),
        }
    }

    pub fn find_object(&mut self, fd: u32, address: u32, length: u32) -> WasiResult<Object> {
        let path = self.resolve_path(fd, address, length)?;
        Ok(self.host.find_object(&path)?)
    }

    pub fn path_open(
        &mut self,
        path: &str,
        open_flags: u32,
        rights: u64,
        flags: u32,
        result_address: u32,
    ) -> WasiResult {
        let open_file = match path.strip_prefix(DUPLICATE_FD_PREFIX) {
            Some(fd) => self
                .host
                .descriptors
                .get(fd.parse().map_err(|_| Errno::Noent)?)?,
            None => {
                let (open_flags, flags) = (
                    Oflags::try_from(open_flags as i32)?,
                    Fdflags::try_from(flags as i32)?,
                );
                Arc::new(self.open_file(
                    path,
                    open_flags,
                    Rights::from_bits_truncate(rights),
                    flags,
                )?)
            }
        };
        let fd = self.host.descriptors.insert(open_file)?;
        self.memory.write(result_address, fd)
    }

    fn open_file(
        &mut self,
        path: &str,
        open_flags: Oflags,
        rights: Rights,
        flags: Fdflags,
    ) -> WasiResult<OpenFile> {
        if open_flags.contains(Oflags::DIRECTORY) && open_flags.intersects(!Oflags::DIRECTORY) {
            return Err(Errno::Inval.into());
        }
        let object = match self.host.find_object(path) {
            Ok(_) if open_flags.contains(Oflags::CREAT | Oflags::EXCL) => Err(Errno::Exist),
            Err(Errno::Noent) if open_flags.contains(Oflags::CREAT) => {
                self.host.tree.create_file(path)
            }
            found => found,
        }?;
        let is_writable =
            rights.contains(Rights::FD_WRITE) && !open_flags.contains(Oflags::DIRECTORY);
        match &object {
            Object::Dir(_) if is_writable => return Err(Errno::Isdir.into()),
            Object::Dir(_) => {}
            _ if open_flags.contains(Oflags::DIRECTORY) => return Err(Errno::Notdir.into()),
            _ if is_writable && !object.is_writable() => return Err(Errno::Rofs.into()),
            Object::File(file) if open_flags.contains(Oflags::TRUNC) => {
                file.set_len(0, &mut self.host.clock)?;
            }
            _ => {}
        }
        Ok(OpenFile {
            is_readable: object.is_readable() && (rights.contains(Rights::FD_READ) || !is_writable),
            is_writable,
            append: flags.contains(Fdflags::APPEND).into(),
            ..OpenFile::new(object)
        })
    }

    pub fn path_filestat_get(
        &mut self,
        fd: u32,
        address: u32,
        length: u32,
        result_address: u32,
    ) -> WasiResult {
        let object = self.find_object(fd, address, length)?;
        self.write_filestat(&object, result_address)
    }

    pub fn path_create_directory(&mut self, fd: u32, address: u32, length: u32) -> WasiResult {
        let path = self.resolve_path(fd, address, length)?;
        Ok(self.host.tree.create_dir(&path)?)
    }

    pub fn remove_entry(&mut self, fd: u32, address: u32, length: u32, is_dir: bool) -> WasiResult {
        let path = self.resolve_path(fd, address, length)?;
        Ok(self.host.tree.remove_entry(&path, is_dir)?)
    }

    pub fn path_rename(
        &mut self,
        fd: u32,
        from: u32,
        length: u32,
        to_fd: u32,
        to: u32,
        to_length: u32,
    ) -> WasiResult {
        let (from, to) = (
            self.resolve_path(fd, from, length)?,
            self.resolve_path(to_fd, to, to_length)?,
        );
        let moved_count = self.host.tree.rename_entry(&from, &to)?;
        Ok(self
            .host
            .clock
            .charge_nanos(fuel_costs::DIRECTORY_ENTRY_NANOS * moved_count)?)
    }

    /// `cookie` is the number of entries to skip. The last entry is truncated to fit, as specified.
    pub fn fd_readdir(
        &mut self,
        fd: u32,
        buffer: u32,
        length: u32,
        cookie: u64,
        result_address: u32,
    ) -> WasiResult {
        let directory = self.get_directory_path(fd)?;
        let (names, visited_count) = self.host.tree.list_directory(&directory)?;
        self.host.clock.charge_nanos(
            fuel_costs::ARRAY_ITEM_NANOS * visited_count
                + fuel_costs::DIRECTORY_ENTRY_NANOS * names.len() as u64,
        )?;
        let dot_entries = [".", ".."].map(|name| (name.to_owned(), Filetype::Directory));
        let mut remaining_buffer = self.memory.get_slice(buffer, length)?;
        let entries = (1u64..).zip(dot_entries.into_iter().chain(names));
        for (next_cookie, (name, filetype)) in
            entries.skip_while(|(next_cookie, _)| *next_cookie <= cookie)
        {
            let path = tree::join_path(&directory, &name)?;
            let inode = match self.host.find_object(&path) {
                Ok(Object::File(file)) => file.inode,
                _ => tree::derive_inode(&path),
            };
            let record = [
                &next_cookie.to_le_bytes()[..],
                &inode.to_le_bytes(),
                &(name.len() as u32).to_le_bytes(),
                &[u8::from(filetype), 0, 0, 0],
                name.as_bytes(),
            ];
            if std::io::Write::write_all(&mut remaining_buffer, &record.concat()).is_err() {
                break;
            }
        }
        let used_bytes = length - remaining_buffer.len() as u32;
        self.memory.write(result_address, used_bytes)
    }
}
