# stdout: "EROFS EROFS EROFS\n"
import errno
import json
import os


def get_error(action, *args):
    try:
        action(*args)
    except OSError as error:
        return errno.errorcode[error.errno]


print(
    get_error(open, json.__file__, "w"),
    get_error(os.remove, json.__file__),
    get_error(open, "/usr/new", "w"),
)
