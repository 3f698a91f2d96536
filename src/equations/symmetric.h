/* A sparse symmetric matrix of expressions that fills in as it is eliminated. Private to src/equations. */
#ifndef EQUATIONS_SYMMETRIC_H
#define EQUATIONS_SYMMETRIC_H

#include "equations/sparse.h"

typedef struct Link {
    int ends[2];
    int next[2]; /* the next link of each end; links count from 1 */
    Expr value;
} Link;

typedef struct Symmetric {
    Arena *arena;
    int size;
    Expr *diagonal;
    bool *removed;

    int *first; /* each node's first link */
    LIST(Link) links;
    int *slots, slot_count; /* a hash table of the links */
} Symmetric;

bool symmetric_init(Symmetric *matrix, Arena *arena, int size);

/* Adds to the entries (i, j) and (j, i), or to the one when i is j. A failure is the arena's. */
void symmetric_add(Symmetric *matrix, Graph *graph, int i, int j, Expr value);

/* A node's nonzero entries with the others that remain, in no order. */
SparseRow symmetric_row(const Symmetric *matrix, int node);

#endif
