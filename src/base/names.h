/* A hash table from names to numbers. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/arena.h"

enum { NAME_ABSENT = -1 };

/* Start from {0}. */
typedef struct NameTable {
    struct NameEntry *entries;
    int count, capacity;
} NameTable;

int names_find(const NameTable *table, const char *name);

/* The same, but a name that is absent is tried again as `unicode_respell_name` gives it: x′ finds x'. */
int names_find_pasted(const NameTable *table, const char *name);

/* Adds or replaces. `name` is not copied, and must live as long as the table. False when the arena fails. */
bool names_put(NameTable *table, Arena *arena, const char *name, int value);

/* The name in the table that `name` is most likely a misspelling of, or NULL. */
const char *names_nearest(const NameTable *table, const char *name);

#endif
