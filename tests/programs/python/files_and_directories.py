# stdout: "[('.', ['b']), ('./b', ['c']), ('./b/c', [])]\none two\n['solution.py']\n"
import os
import shutil

os.makedirs("a/c")
with open("a/c/note", "w") as file:
    file.write("one")
with open("a/c/note", "a") as file:
    file.write(" two")
os.rename("a", "b")
print([(path, directories) for path, directories, _ in os.walk(".")])
with open("/work/b/../b/c/note") as file:
    print(file.read())
shutil.rmtree("b")
print(os.listdir())
