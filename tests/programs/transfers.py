"""transfers.py images|maps|svm: moves data through pyopencl in one way, and checks the result."""

import sys
from typing import Any

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void blur(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = read_imagef(from, sampler, at) + read_imagef(from, sampler, at + (int2)(1, 0));
    write_imagef(to, at, sum / 3.0f);
}
kernel void wave(global float *x) { size_t i = get_global_id(0); x[i] = sin(x[i]) + 2.0f; }
"""

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build()
numbers: Any = np.arange(1024, dtype=np.float32)


def images() -> None:
    pixels = numbers.reshape(16, 16, 4)
    layout = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
    source = cl.create_image(context, flags, layout, shape=(16, 16), hostbuf=pixels)
    target = cl.create_image(context, cl.mem_flags.WRITE_ONLY, layout, shape=(16, 16))
    sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)
    program.blur(queue, (16, 16), None, source, sampler, target)
    blurred = np.empty_like(pixels)
    cl.enqueue_copy(queue, blurred, target, origin=(0, 0), region=(16, 16))
    assert np.allclose(blurred[:, :-1], (pixels[:, :-1] + pixels[:, 1:]) / 3)


def mapped(buffer: cl.Buffer, flags: Any) -> Any:
    return cl.enqueue_map_buffer(queue, buffer, flags, 0, numbers.shape, numbers.dtype)[0]


def maps() -> None:
    buffer = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=np.zeros_like(numbers))
    view = mapped(buffer, cl.map_flags.WRITE)
    with view.base:
        view[:] = numbers
    program.wave(queue, numbers.shape, None, buffer)
    view = mapped(buffer, cl.map_flags.READ)
    with view.base:
        assert np.allclose(view, np.sin(numbers) + 2)


def svm() -> None:
    shared = cl.SVM(cl.csvm_empty(context, numbers.shape, numbers.dtype))
    with shared.map_rw(queue) as view:
        view[:] = numbers
    program.wave(queue, numbers.shape, None, shared)
    with shared.map_ro(queue) as view:
        assert np.allclose(view, np.sin(numbers) + 2)


{"images": images, "maps": maps, "svm": svm}[sys.argv[1]]()
queue.finish()
