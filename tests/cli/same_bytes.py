"""Usage: same_bytes.py FILE FILE

Fails unless the files have the same bytes. It skips what is a hole in both, which cmp would read.
"""

import errno
import os
import sys

BLOCK = 1 << 16


def next_data(file, offset, size):
    try:
        return os.lseek(file, offset, os.SEEK_DATA)
    except OSError as error:
        if error.errno != errno.ENXIO:
            raise
        return size


def main(*paths):
    a, b = (os.open(path, os.O_RDONLY) for path in paths)
    size = os.fstat(a).st_size
    if os.fstat(b).st_size != size:
        sys.exit(f"{' and '.join(paths)} differ in size")
    for file in a, b:
        # Reading ahead would fill the page cache with the holes' zeros.
        os.posix_fadvise(file, 0, 0, os.POSIX_FADV_RANDOM)
    offset = 0
    while (offset := min(next_data(a, offset, size), next_data(b, offset, size))) < size:
        if os.pread(a, BLOCK, offset) != os.pread(b, BLOCK, offset):
            sys.exit(f"{' and '.join(paths)} differ in the {BLOCK} bytes from {offset}")
        offset += BLOCK


if __name__ == "__main__":
    main(*sys.argv[1:])
