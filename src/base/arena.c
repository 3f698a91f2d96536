#include "base/arena.h"

#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef __has_feature         /* clang's way to tell of a sanitizer */
#define __has_feature(name) 0 /* NOLINT(bugprone-reserved-identifier) */
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 32 };
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
enum { RED_ZONE = 0 };
#endif

/* Tests turn it off, so that each allocation can fail. */
#ifndef ARENA_SHARES_BLOCKS
#define ARENA_SHARES_BLOCKS 1
#endif

enum { ALIGNMENT = 32, SMALLEST_BLOCK = 8192, LARGEST_SHARED_BLOCK = 1 << 20 };

struct ArenaBlock {
    struct ArenaBlock *next;
};

static char *add_block(Arena *arena, size_t bytes)
{
    struct ArenaBlock *block = calloc(1, sizeof *block + ALIGNMENT + bytes);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    arena->total += bytes;
    char *start = (char *)(block + 1);
    start += (ALIGNMENT - (uintptr_t)start % ALIGNMENT) % ALIGNMENT;
    ASAN_POISON_MEMORY_REGION(start, bytes);
    return start;
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    if (size && count > SIZE_MAX / 4 / size) {
        arena->failed = true;
        return NULL;
    }
    size_t bytes = (count * size + (count * size == 0) + RED_ZONE + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    size_t block_size = !ARENA_SHARES_BLOCKS                  ? 0
                        : arena->total < SMALLEST_BLOCK       ? SMALLEST_BLOCK
                        : arena->total > LARGEST_SHARED_BLOCK ? LARGEST_SHARED_BLOCK
                                                              : arena->total;
    char *items = NULL;
    if (bytes > arena->left && bytes > block_size / 4) {
        items = add_block(arena, bytes);
    } else {
        if (bytes > arena->left) {
            arena->next = add_block(arena, block_size);
            arena->left = arena->next ? block_size : 0;
        }
        if (!arena->next)
            return NULL;
        items = arena->next;
        arena->next += bytes;
        arena->left -= bytes;
    }
    if (items)
        ASAN_UNPOISON_MEMORY_REGION(items, count * size);
    return items;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_alloc(arena, count, size);
    if (copy && count)
        memcpy(copy, items, count * size);
    return copy;
}

char *arena_string(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);
    if (copy && length)
        memcpy(copy, text, length);
    return copy;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = arena_alloc(arena, length < 0 ? SIZE_MAX : (size_t)length + 1, 1);
    if (text) {
        va_start(arguments, format);
        (void)vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

void arena_free(Arena *arena)
{
    for (struct ArenaBlock *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (Arena){0};
}

bool arena_reserve(Arena *arena, void *items_address, int count, int *capacity, size_t size)
{
    if (count < *capacity)
        return true;
    if (count > INT_MAX / 2) {
        arena->failed = true;
        return false;
    }
    int grown = count < 4 ? 4 : 2 * count;
    void *items = arena_alloc(arena, (size_t)grown, size);
    if (!items)
        return false;
    if (count) {
        void *old = NULL;
        memcpy(&old, items_address, sizeof old);
        memcpy(items, old, (size_t)count * size);
    }
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return true;
}
