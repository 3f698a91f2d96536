/* Guesses which command or option a misspelt word was meant to be. */
#ifndef CLI_SPELLING_H
#define CLI_SPELLING_H

#include <stddef.h>

typedef struct Spelling {
    const char *word;
    size_t length;
    const char *nearest; /* NULL while no candidate is near enough */
    int distance;
} Spelling;

Spelling spelling_of(const char *word, size_t length);
void spelling_consider(Spelling *spelling, const char *candidate);

#endif
