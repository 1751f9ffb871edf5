#include "..\Shared\UNITS.H"

inline float stiffness(void) { return 0.25f * METRE; }
