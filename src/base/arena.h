/* Memory that is freed all at once. A failure sticks, so that several allocations need only one check. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/error.h"

#include <stdbool.h>

/* Start from {0}. */
typedef struct Arena {
    struct ArenaBlock *blocks;
    char *next;
    size_t left, total;
    bool failed;
} Arena;

/* Zeroed and aligned to 32 bytes. NULL only on failure, also for a count of 0. */
void *arena_alloc(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
char *arena_string(Arena *arena, const char *text, size_t length);
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
void arena_free(Arena *arena);

#define NEW(arena, Type, count) ((Type *)arena_alloc(arena, (size_t)(count), sizeof(Type)))

static inline pf_status arena_status(const Arena *arena, pf_error *error)
{
    return arena->failed ? FAIL_NO_MEMORY(error) : PF_OK;
}

/* A growing array in an arena. Start from {0}. */
#define LIST(Type)                                                                                                     \
    struct {                                                                                                           \
        Type *items;                                                                                                   \
        int count, capacity;                                                                                           \
    }

bool arena_reserve(Arena *arena, void *items_address, int count, int *capacity, size_t size);

/* Appends a value, or is false and leaves the arena failed. */
#define PUSH(arena, list, ...)                                                                                         \
    (arena_reserve(arena, &(list).items, (list).count, &(list).capacity, sizeof *(list).items) &&                      \
     ((list).items[(list).count] = (__VA_ARGS__), ++(list).count))

/* Makes `to` a copy of a list, with items of its own. A failure is the arena's. */
#define COPY_LIST(arena, to, from)                                                                                     \
    ((to).items = arena_copy(arena, (from).items, (size_t)(from).count, sizeof *(from).items),                         \
     (to).count = (to).capacity = (from).count)

#endif
