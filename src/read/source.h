/* Brings a user's text into memory. */
#ifndef READ_SOURCE_H
#define READ_SOURCE_H

#include "base/arena.h"

/* UTF-16 becomes UTF-8, and a byte order mark is dropped; other bytes stay. A file that is missing or too large is
 * blamed on `asked_at`, which may be no place. */
pf_status source_load(Arena *arena, const char *path, Place asked_at, const Source **source, pf_error *error);
pf_status source_from_text(Arena *arena, const char *path, const char *text, const Source **source, pf_error *error);

/* True for a .urdf path, or text that starts as XML does. */
bool source_is_urdf(const Source *source);

#endif
