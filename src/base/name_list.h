/* Names as users give them in options: in lists with commas between, and by their family. */
#ifndef BASE_NAME_LIST_H
#define BASE_NAME_LIST_H

#include "base/arena.h"

/* Copies the next name of "a, b[1,2]", and moves past it. NULL at the end, or when the arena fails. */
const char *name_list_next(const char **list, Arena *arena);

/* Whether `name` is `family` itself or one of its members, as P[2] is of P. */
bool name_is_in_family(const char *name, const char *family);

#endif
