"""Work for blocks, where another process can import it."""

import os
import time

from utterkin.foundations.errors import DataError


def whose(block, offset):
    time.sleep(0.002)
    return os.getpid(), block + offset


def dying(block, parent):
    return block if os.getpid() == parent else os._exit(1)


def printing(block, parent):
    if os.getpid() != parent:
        print("noise", flush=True)
    return block


def failing(block, first):
    if block >= first:
        raise DataError(f"block {block}")
    return block
