/* Writes a file whole or not at all: to a temporary beside it, which then takes its name. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/error.h"

#include <stdbool.h>

typedef struct OutputFile OutputFile;

/* Finds a path that cannot be written now, before the work is done. Symbolic links are followed, and an existing
 * file keeps its mode. What cannot be replaced is written directly: a device, a pipe, or "-" for standard output. */
pf_status file_create(const char *path, OutputFile **file, pf_error *error);

/* Whether file_create would write this path directly, having no file to put in its place. */
bool file_is_direct(const char *path);

/* Moves the temporary to PATH.partial at once, so that a kill leaves no other name behind. The caller must know that
 * nobody else is writing PATH. */
pf_status file_take_partial_name(OutputFile *file, pf_error *error);

/* Buffered. A file that is kept after a failure ends where one of these calls ended, so pass whole records. */
pf_status file_write(OutputFile *file, const void *bytes, size_t length, pf_error *error);

/* Writes what is buffered. A failure is reported by the next write, or by file_commit. */
void file_flush(OutputFile *file);

/* Gives the finished file its name. */
pf_status file_commit(OutputFile *file, pf_error *error);

/* Instead, or when that failed: keeps what was written as PATH.partial, and gives that name, which lives as long as
 * `file`. NULL when nothing was kept. */
const char *file_keep_partial(OutputFile *file);

/* Removes the temporary, unless it was committed or kept. Takes NULL. */
void file_free(OutputFile *file);

/* All of the above, for bytes that are at hand. */
pf_status file_write_whole(const char *path, const void *bytes, size_t length, pf_error *error);

#endif
