#include "equations/symmetric.h"

enum { FIRST_SLOTS = 64 };

bool symmetric_init(Symmetric *matrix, Arena *arena, int size)
{
    *matrix = (Symmetric){.arena = arena,
                          .size = size,
                          .diagonal = NEW(arena, Expr, size),
                          .removed = NEW(arena, bool, size),
                          .first = NEW(arena, int, size),
                          .slots = NEW(arena, int, FIRST_SLOTS),
                          .slot_count = FIRST_SLOTS};
    return matrix->diagonal && matrix->removed && matrix->first && matrix->slots &&
           PUSH(arena, matrix->links, (Link){.value = EXPR_ZERO});
}

/* The slot that holds a link, or the empty one where it belongs. */
static int *find_slot(const Symmetric *matrix, int low, int high)
{
    uint64_t hash = (((uint64_t)low << 32) | (uint64_t)high) * 0x9E3779B97F4A7C15U;
    for (uint32_t at = (uint32_t)(hash >> 32) ^ (uint32_t)hash;; at++) {
        int *slot = &matrix->slots[at & (uint32_t)(matrix->slot_count - 1)];
        const Link *link = &matrix->links.items[*slot];
        if (!*slot || (link->ends[0] == low && link->ends[1] == high))
            return slot;
    }
}

static bool make_room(Symmetric *matrix)
{
    if (2 * matrix->links.count < matrix->slot_count)
        return true;
    int *slots = NEW(matrix->arena, int, 4 * (size_t)matrix->slot_count);
    if (!slots)
        return false;
    matrix->slots = slots;
    matrix->slot_count *= 4;
    for (int at = 1; at < matrix->links.count; at++)
        *find_slot(matrix, matrix->links.items[at].ends[0], matrix->links.items[at].ends[1]) = at;
    return true;
}

void symmetric_add(Symmetric *matrix, Graph *graph, int i, int j, Expr value)
{
    if (i == j)
        matrix->diagonal[i] = expr_add(graph, matrix->diagonal[i], value);
    if (i == j || value == EXPR_ZERO || !make_room(matrix))
        return;
    int low = i < j ? i : j, high = i < j ? j : i;
    int *slot = find_slot(matrix, low, high);
    if (*slot) {
        matrix->links.items[*slot].value = expr_add(graph, matrix->links.items[*slot].value, value);
        return;
    }
    Link link = {.ends = {low, high}, .next = {matrix->first[low], matrix->first[high]}, .value = value};
    if (PUSH(matrix->arena, matrix->links, link))
        *slot = matrix->first[low] = matrix->first[high] = matrix->links.count - 1;
}

static int side_of(const Link *link, int node)
{
    return link->ends[1] == node;
}

SparseRow symmetric_row(const Symmetric *matrix, int node)
{
    const Link *links = matrix->links.items;
    int count = 0;
    for (int at = matrix->first[node]; at; at = links[at].next[side_of(&links[at], node)])
        count += !matrix->removed[links[at].ends[!side_of(&links[at], node)]];
    SparseRow row = sparse_reserve(matrix->arena, count);
    for (int at = matrix->first[node]; at; at = links[at].next[side_of(&links[at], node)]) {
        int other = links[at].ends[!side_of(&links[at], node)];
        if (!matrix->removed[other])
            sparse_append(&row, other, links[at].value);
    }
    return row;
}
