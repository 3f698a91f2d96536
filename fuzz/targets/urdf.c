/* A URDF that stands alone. Its base is free when its length is odd, so that every input is a plain file. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    exercise_model((Input){"input.urdf", (const char *)bytes, length}, length % 2);
    return 0;
}
