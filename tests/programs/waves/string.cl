// One step of a wave on a string. The application chooses the medium.
#include MEDIUM

kernel void advance(global const float *now, global float *before)
{
    int i = get_global_id(0) + 1;
    before[i] = 2 * now[i] - before[i] + stiffness() * (now[i - 1] - 2 * now[i] + now[i + 1]);
}
