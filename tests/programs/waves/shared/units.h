#define METRE 1.0f
