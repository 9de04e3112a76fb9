# stdout: "b'abc' False 0 1 64\n"
import os
import tempfile

for function in (open, os.stat, os.listdir, os.mkdir, os.chdir, os.remove):
    try:
        function("")
    except FileNotFoundError:
        continue
    raise AssertionError(function)
os.write(os.open("file", 0o1101), b"ab")
os.write(os.open("file", os.O_WRONLY | os.O_APPEND), b"c")
os.close(os.open("file", os.O_CREAT))
try:
    open("file", "w", opener=lambda path, flags: os.open(path, flags | os.O_EXCL))
    raise AssertionError("O_EXCL is ignored")
except FileExistsError:
    pass
with tempfile.NamedTemporaryFile("w+") as scratch:
    scratch.write("text")
print(os.read(os.open("file", 0), 9), os.path.exists(""), os.O_RDONLY, os.O_WRONLY, os.O_CREAT)
