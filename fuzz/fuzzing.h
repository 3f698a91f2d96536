/* What the fuzz targets share. A broken promise aborts, which makes libFuzzer keep the input. */
#ifndef FUZZ_FUZZING_H
#define FUZZ_FUZZING_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* Each target defines it, and gives 0. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

/* The bytes under test, as a file. */
typedef struct Input {
    const char *path;
    const char *bytes;
    size_t length;
} Input;

_Noreturn void broken(const char *promise, const char *evidence);

static inline void require(bool kept, const char *promise, const char *evidence)
{
    if (!kept)
        broken(promise, evidence);
}

/* A descriptor from which to read the bytes. */
int memory_file(const char *bytes, size_t length);

/* For people to read: UTF-8, without the characters that command a terminal. */
void require_printable(const char *text);

/* Whether `status` is PF_OK. A failure must be explained, and a place in the input must lie inside it. */
bool succeeds(pf_status status, const pf_error *error, const Input *input);

#endif
