"""A job that needs nothing of CUDA but the driver's own library.

It prints how many cards it can reach. With `hold` or `work` it then takes 1 GiB of the first,
until a file `gate` appears, and with `work` keeps that card busy.
"""

import ctypes
import sys
import time
from pathlib import Path

SPIN = b"""
.version 7.0
.target sm_52
.address_size 64
.visible .entry spin()
{
    .reg .pred waits;
    .reg .u64 now, end;
    mov.u64 end, %clock64;
    add.u64 end, end, 100000000;
again:
    mov.u64 now, %clock64;
    setp.lt.u64 waits, now, end;
    @waits bra again;
    ret;
}
"""
cuda = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    status = getattr(cuda, name)(*arguments)
    assert status == 0, (name, status)


def made_by(name, *arguments):
    result = ctypes.c_void_p()
    call(name, ctypes.byref(result), *arguments)
    return result


cards = 0 if cuda.cuInit(0) else made_by("cuDeviceGetCount").value or 0
if sys.argv[1:]:
    call("cuCtxSetCurrent", made_by("cuDevicePrimaryCtxRetain", 0))
    made_by("cuMemAlloc_v2", ctypes.c_size_t(1 << 30))
    spin = made_by("cuModuleGetFunction", made_by("cuModuleLoadData", SPIN), b"spin")
print(cards, flush=True)
while sys.argv[1:] and not Path("gate").exists():
    if sys.argv[1] == "work":
        call("cuLaunchKernel", spin, 1, 1, 1, 1, 1, 1, 0, None, None, None)
        call("cuCtxSynchronize")
    else:
        time.sleep(0.05)
