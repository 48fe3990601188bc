"""Which EGL device to draw on. Run as a script, since asking loads the GPU's driver."""

import ctypes
from typing import NamedTuple

_EGL_EXTENSIONS, _EGL_CUDA_DEVICE_NV = 0x3055, 0x323A
_MAX_DEVICES = 64


class Device(NamedTuple):
    cuda_ordinal: int | None
    """Among those that CUDA_VISIBLE_DEVICES leaves."""
    in_software: bool


def best_index(devices: list[Device]) -> int | None:
    """CUDA's first device, since EGL lists all of a node's GPUs, and in an order of its own."""

    def rank(index: int) -> tuple[bool, bool, int]:
        ordinal = devices[index].cuda_ordinal
        return devices[index].in_software, ordinal is None, ordinal or 0

    return min(range(len(devices)), key=rank, default=None)


def listed_devices() -> list[Device]:
    address_of = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
    address_of.restype, handle, number = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int
    list_devices, text_of, attribute_of = (
        ctypes.CFUNCTYPE(*signature)(address_of(name))
        for name, signature in (
            (b"eglQueryDevicesEXT", (number, number, handle, handle)),
            (b"eglQueryDeviceStringEXT", (ctypes.c_char_p, handle, number)),
            (b"eglQueryDeviceAttribEXT", (number, handle, number, handle)),
        )
    )
    handles, count, ordinal, devices = (handle * _MAX_DEVICES)(), number(), ctypes.c_ssize_t(), []
    list_devices(_MAX_DEVICES, handles, ctypes.byref(count))
    for each in handles[: count.value]:
        extensions = text_of(each, _EGL_EXTENSIONS) or b""
        is_cuda = b"EGL_NV_device_cuda" in extensions and attribute_of(
            each, _EGL_CUDA_DEVICE_NV, ctypes.byref(ordinal)
        )
        devices.append(Device(ordinal.value if is_cuda else None, b"device_software" in extensions))
    return devices


if __name__ == "__main__":
    print(best_index(listed_devices()))
