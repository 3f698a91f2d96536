/* Cuts arrays from one block of memory, so that the runtime never allocates. */
#ifndef RUNTIME_CARVER_H
#define RUNTIME_CARVER_H

#include <stddef.h>

/* Carve once with no memory to learn the size, and again with a zeroed block of that size. */
typedef struct Carver {
    double *memory;
    size_t used; /* in doubles */
} Carver;

static inline void *carve(Carver *carver, size_t count, size_t size)
{
    double *items = carver->memory ? carver->memory + carver->used : NULL;
    carver->used += (count * size + sizeof(double) - 1) / sizeof(double);
    return items;
}

#define CARVE(carver, Type, count) ((Type *)carve(carver, (size_t)(count), sizeof(Type)))

#endif
