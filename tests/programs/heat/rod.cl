#include "stencil.h"

kernel void diffuse(global const float *before, global float *after)
{
    int cell = get_global_id(0);
    float left = before[insulated(cell - 1)];
    float right = before[insulated(cell + 1)];
    after[cell] = relax(left, before[cell], right);
}
