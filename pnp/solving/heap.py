"""Return freed memory to the operating system."""

import ctypes
import platform


def release_free_memory() -> None:
    """Glibc keeps freed blocks of up to 32 MB, as a tile's are. A large image would leave a gigabyte of them."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
