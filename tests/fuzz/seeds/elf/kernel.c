// tools/sanitize compiles this into the first input.
#include <math.h>

float kernel(float x) { return expf(x); }
