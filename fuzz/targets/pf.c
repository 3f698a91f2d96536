/* The model language. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    exercise_model((Input){"input.pf", (const char *)bytes, length}, false);
    return 0;
}
