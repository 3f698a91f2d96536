/* Users' names are UTF-8 in any script, and paths need not be UTF-8 at all. */
#ifndef WRITE_UNICODE_H
#define WRITE_UNICODE_H

#include "base/text.h"

/* Columns on a terminal, whatever the locale: none for a combining mark, two for a wide letter. */
int unicode_width(const char *string);

bool unicode_is_valid(const char *string);

/* Appends the string, with U+FFFD for each byte that is not UTF-8. */
void unicode_add_valid(Text *text, const char *string);

#endif
