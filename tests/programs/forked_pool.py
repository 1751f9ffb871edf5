"""Lists the platforms, and then works in processes that multiprocessing forks."""

import multiprocessing

import pyopencl as cl


def build(number: int) -> int:
    context = cl.Context(cl.get_platforms()[0].get_devices())
    queue = cl.CommandQueue(context)
    source = f"kernel void k(global char *o) {{ *o = {number}; }}"
    buffer = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, 1)
    cl.Program(context, source).build().k(queue, (1,), None, buffer)
    result = bytearray(1)
    cl.enqueue_copy(queue, result, buffer)
    return result[0]


cl.get_platforms()
with multiprocessing.get_context("fork").Pool(2) as pool:
    print("result:", sum(pool.map_async(build, [20, 22]).get(timeout=120)))
