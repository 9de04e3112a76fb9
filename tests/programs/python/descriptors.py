# stdout: "b'1 2\\n' b'3 4\\n' 8 6 [b'1', b'2', b'3', b'4']\n['1', '2', '3', '4'] b'1 2\\n3 4\\n'\nb'Aside'\nb'packed'\ncopied\n"
# stdin: "1 2\n3 4\n"
import io
import mmap
import os
import re
import shutil
import sys
import tempfile
import zlib

view = mmap.mmap(0, 0, access=mmap.ACCESS_READ)
print(view.readline(), view[4:], len(view), view.find(b"4"), re.findall(rb"\d", view))
print(open("/dev/stdin").read().split(), os.read(0, os.fstat(0).st_size), flush=True)
saved = os.dup(1)
with tempfile.TemporaryFile() as scratch:
    os.dup2(scratch.fileno(), 1)
    os.write(1, b"aside")
    os.dup2(saved, 1)
    with mmap.mmap(scratch.fileno(), 0) as shared:
        shared[:1] = b"A"
    scratch.seek(0)
    print(scratch.read())
with tempfile.TemporaryDirectory() as directory:
    with open(f"{directory}/a", "wb") as file:
        file.write(zlib.compress(b"packed"))
    print(zlib.decompress(open(shutil.copy(f"{directory}/a", f"{directory}/b"), "rb").read()))
sys.stdout.flush()
sys.stdout = io.TextIOWrapper(os.fdopen(os.dup(1), "wb"))
print("copied")
