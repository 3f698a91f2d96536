/* Runs the user's C compiler, without a shell. */
#ifndef WRITE_EXPORT_COMPILER_H
#define WRITE_EXPORT_COMPILER_H

#include "base/arena.h"
#include "base/text.h"

typedef struct NamedText {
    const char *name;
    const Text *text;
} NamedText;

/* Compiles the first of `files`, which may include the others, to a shared library. The command is $CC or cc; then our
 * flags and `define`; then $CFLAGS. Both variables are split at spaces. */
pf_status compile_shared_library(const NamedText *files, int count, const char *define, Arena *arena, Text *library,
                                 pf_error *error);

#endif
