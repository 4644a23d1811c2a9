"""Reads one upload in the empty folder that is named. The order comes on standard input."""

import os
import resource
import sys

from labelfuse.features.uploads.order import Order
from labelfuse.features.uploads.reading import read_upload

MOST_MEMORY_BYTES = 4 * 2**30
"""A small Parquet file can stand for any number of rows."""

if __name__ == "__main__":
    os.chdir(sys.argv[1])
    os.nice(10)
    if resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY_BYTES, resource.RLIM_INFINITY))
    order = Order.model_validate_json(sys.stdin.buffer.read())
    sys.stdout.buffer.write(read_upload(order).model_dump_json().encode())
