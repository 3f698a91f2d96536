/* An imported robot as a tree of joints, with welded links merged: what the articulated-body recursion needs. */
#ifndef MECHANISM_TREE_H
#define MECHANISM_TREE_H

typedef struct Tree {
    int first_speed, speed_count; /* its speeds are consecutive */
    int link_count;
    struct TreeLink *links;
} Tree;

#endif
