#ifndef RATE
#define RATE 0.1f
#endif

/* No heat leaves the rod: past either end, a cell is its own neighbour. */
int insulated(int cell)
{
    return clamp(cell, 0, CELLS - 1);
}

float relax(float left, float here, float right)
{
    return here + RATE * (left - 2.0f * here + right);
}
