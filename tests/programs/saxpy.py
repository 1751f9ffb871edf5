"""A small pyopencl program. Its wheel brings a loader of its own, under another name."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
x = cl_array.to_device(queue, np.arange(1000, dtype=np.float32))
print("result:", int((2 * x + x).get().sum()))
