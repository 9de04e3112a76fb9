"""Memory maps as copies. A shared map writes through to its file, but never reads it again."""

import errno as _errno
import io as _io
import os as _os
from collections.abc import Buffer as _Buffer
from collections.abc import Iterator as _Iterator
from typing import Any as _Any

error = OSError
PAGESIZE = ALLOCATIONGRANULARITY = 4096
ACCESS_DEFAULT, ACCESS_READ, ACCESS_WRITE, ACCESS_COPY = range(4)
PROT_READ, PROT_WRITE, PROT_EXEC = 1, 2, 4
MAP_SHARED, MAP_PRIVATE, MAP_POPULATE = 1, 2, 0x8000
MAP_ANON = MAP_ANONYMOUS = 0x20
MADV_NORMAL, MADV_RANDOM, MADV_SEQUENTIAL, MADV_WILLNEED, MADV_DONTNEED = range(5)


class mmap:
    def __init__(
        self,
        fileno: int,
        length: int,
        flags: int = MAP_SHARED,
        prot: int = PROT_READ | PROT_WRITE,
        access: int = ACCESS_DEFAULT,
        offset: int = 0,
        *,
        trackfd: bool = True,
    ) -> None:
        if length < 0 or offset < 0:
            raise OverflowError("memory mapped length and offset must be positive")
        if access not in range(4):
            raise ValueError("mmap invalid access parameter.")
        if access and (flags, prot) != (MAP_SHARED, PROT_READ | PROT_WRITE):
            raise ValueError("mmap can't specify both access and flags, prot.")
        if not access:
            shared = ACCESS_COPY if flags & MAP_PRIVATE else ACCESS_WRITE
            access = shared if prot & PROT_WRITE else ACCESS_READ
        self._access, self._offset, self._fd = access, offset, -1
        if offset % PAGESIZE or (fileno == -1 and not length):
            raise OSError(_errno.EINVAL, _os.strerror(_errno.EINVAL))
        contents = bytes(length) if fileno == -1 else self._read_file(fileno, length)
        # It also stores the position, and its methods raise the correct error once it is closed.
        self._file = _io.BytesIO(contents)
        self._length = len(contents)
        self.readline = self._file.readline
        self.tell = self._file.tell

    def _read_file(self, fileno: int, length: int) -> bytes:
        size = _os.fstat(fileno).st_size
        if not length and not size:
            raise ValueError("cannot mmap an empty file")
        if not length and self._offset >= size:
            raise ValueError("mmap offset is greater than file size")
        if self._offset + length > size:
            raise ValueError("mmap length is greater than file size")
        if self._access == ACCESS_WRITE:
            try:
                _os.pwrite(fileno, b"", 0)
            except OSError:
                raise OSError(_errno.EACCES, _os.strerror(_errno.EACCES)) from None
        self._fd = _os.dup(fileno)
        return _os.pread(fileno, length or size - self._offset, self._offset)

    @property
    def closed(self) -> bool:
        return self._file.closed

    def close(self) -> None:
        if not self.closed:
            self.flush()
            self._file.close()
            if self._fd >= 0:
                _os.close(self._fd)

    def __enter__(self) -> "mmap":
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def __len__(self) -> int:
        self.tell()
        return self._length

    def __buffer__(self, flags: int) -> memoryview:
        if self._access == ACCESS_READ:
            return memoryview(self._file.getvalue())
        return self._file.getbuffer()

    def __iter__(self) -> _Iterator[bytes]:
        return (bytes([byte]) for byte in self[:])

    def __getitem__(self, index: _Any) -> _Any:
        return self._file.getvalue()[index]

    def __setitem__(self, index: _Any, value: _Any) -> None:
        self._check_writable()
        indices = range(self._length)[index]
        if isinstance(indices, int):
            indices = range(indices, indices + 1)
        elif len(indices) != memoryview(value).nbytes:
            raise IndexError("mmap slice assignment is wrong size")
        with self._file.getbuffer() as view:
            view[index] = value
        if indices:
            start, last = sorted([indices[0], indices[-1]])
            self.flush(start, last + 1 - start)

    def _check_writable(self) -> None:
        if self._access == ACCESS_READ:
            raise TypeError("mmap can't modify a readonly memory map.")

    def flush(self, offset: int = 0, size: int | None = None, /) -> None:
        if self._access == ACCESS_WRITE and self._fd >= 0:
            end = None if size is None else offset + size
            _os.pwrite(self._fd, self[offset:end], self._offset + offset)

    def read(self, n: int | None = None, /) -> bytes:
        return self._file.read(n)

    def read_byte(self) -> int:
        if not (byte := self._file.read(1)):
            raise ValueError("read byte out of range")
        return byte[0]

    def write(self, data: _Buffer, /) -> int:
        self._check_writable()
        start, data = self.tell(), bytes(memoryview(data))
        if start + len(data) > self._length:
            raise ValueError("data out of range")
        self[start : start + len(data)] = data
        self._file.seek(start + len(data))
        return len(data)

    def write_byte(self, byte: int, /) -> None:
        self.write(bytes([byte]))

    def move(self, dest: int, src: int, count: int, /) -> None:
        if min(dest, src, count) < 0 or max(dest, src) + count > self._length:
            raise ValueError("source, destination, or count out of range")
        self[dest : dest + count] = self[src : src + count]

    def seek(self, pos: int, whence: int = 0, /) -> int:
        if whence not in range(3):
            raise ValueError("unknown seek type")
        pos += (0, self.tell(), self._length)[whence]
        if not 0 <= pos <= self._length:
            raise ValueError("seek out of range")
        return self._file.seek(pos)

    def seekable(self) -> bool:
        return True

    def find(self, sub: _Buffer, start: int | None = None, end: int | None = None, /) -> int:
        return self._file.getvalue().find(sub, self.tell() if start is None else start, end)

    def rfind(self, sub: _Buffer, start: int | None = None, end: int | None = None, /) -> int:
        return self._file.getvalue().rfind(sub, self.tell() if start is None else start, end)

    def size(self) -> int:
        return _os.fstat(self._fd).st_size

    def resize(self, size: int, /) -> None:
        if self._access != ACCESS_WRITE:
            raise TypeError("mmap can't resize a readonly or copy-on-write memory map.")
        if self._fd >= 0:
            _os.ftruncate(self._fd, self._offset + size)
        position = self.tell()
        self._file.seek(self._length)
        self._file.write(bytes(max(size - self._length, 0)))
        self._length = self._file.truncate(size)
        self._file.seek(position)

    def madvise(self, option: int, start: int = 0, length: int = 0, /) -> None:
        """Does nothing, because the map is a copy."""
