"""Loses its context while it makes no call. Prints what the error callback hears, and can do."""

import ctypes
import threading

import pyopencl as cl

library = ctypes.CDLL("libOpenCL.so.1")
library.clCreateContext.restype = ctypes.c_void_p
told = threading.Event()


@ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p)
def hear(message, _details, _size, user_data):
    print(message.decode(), user_data, library.clFinish(ctypes.c_void_p(queue.int_ptr)), sep="\n")
    told.set()


device = ctypes.c_void_p(cl.get_platforms()[0].get_devices()[0].int_ptr)
handle = library.clCreateContext(None, 1, ctypes.byref(device), hear, ctypes.c_void_p(42), None)
context = cl.Context.from_int_ptr(handle)
queue = cl.CommandQueue(context)
cl.Program(context, "kernel void idle() {}").build().idle(queue, (1,), None)
assert told.wait(120)
