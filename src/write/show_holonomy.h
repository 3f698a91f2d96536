/* The answer of holonomy, for a person. */
#ifndef WRITE_SHOW_HOLONOMY_H
#define WRITE_SHOW_HOLONOMY_H

#include "write/answer.h"

void show_holonomy(Text *text, const json_t *root);

#endif
