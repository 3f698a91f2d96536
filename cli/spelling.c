#include "spelling.h"

#include <string.h>

enum { LONGEST_WORD = 32, SHORTEST_PREFIX = 3 };

static int least(int a, int b)
{
    return a < b ? a : b;
}

/* Letters inserted, dropped, changed or swapped with a neighbour. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int d[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                d[i][j] = i + j;
                continue;
            }
            d[i][j] = least(least(d[i - 1][j], d[i][j - 1]) + 1, d[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                d[i][j] = least(d[i][j], d[i - 2][j - 2] + 1);
        }
    }
    return d[a_length][b_length];
}

Spelling spelling_of(const char *word, size_t length)
{
    return (Spelling){word, length, NULL, 0};
}

void spelling_consider(Spelling *spelling, const char *candidate)
{
    size_t dashes = strspn(spelling->word, "-");
    const char *typed = spelling->word + dashes;
    const char *meant = candidate + strspn(candidate, "-");
    if (spelling->length - dashes > LONGEST_WORD || strlen(meant) > LONGEST_WORD)
        return;
    int typed_length = (int)(spelling->length - dashes), meant_length = (int)strlen(meant);
    int distance = edit_distance(typed, typed_length, meant, meant_length);
    int common = least(typed_length, meant_length);
    if (common >= SHORTEST_PREFIX && strncmp(typed, meant, (size_t)common) == 0) /* sim, --tolerance */
        distance = least(distance, 1);
    if (distance <= (typed_length + 1) / 3 && (!spelling->nearest || distance < spelling->distance)) {
        spelling->nearest = candidate;
        spelling->distance = distance;
    }
}
