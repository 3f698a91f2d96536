/* An answer's tree as JSON text. Jansson's own writer would give 0.1 as 0.10000000000000001, and a line to each
 * entry of a matrix. */
#ifndef WRITE_JSON_H
#define WRITE_JSON_H

#include "write/answer.h"

/* The tree is at most ANSWER_MAX_DEPTH deep. The text ends in a newline. */
void write_json(Text *text, const json_t *root);

#endif
