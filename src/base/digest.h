/* A 64-bit summary of data, to notice that it has changed by accident. It is no defence against design. */
#ifndef BASE_DIGEST_H
#define BASE_DIGEST_H

#include "base/draws.h"

#include <string.h>

static inline uint64_t digest_word(uint64_t digest, uint64_t word)
{
    Draws mixer = {digest};
    mixer.state = draw_bits(&mixer) ^ word;
    return draw_bits(&mixer);
}

static inline uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t length)
{
    for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (length - at >= sizeof word)
            memcpy(&word, (const char *)bytes + at, sizeof word);
        else
            memcpy(&word, (const char *)bytes + at, length - at);
        digest = draw_bits(&(Draws){digest ^ word});
    }
    return digest_word(digest, length);
}

static inline uint64_t digest_string(uint64_t digest, const char *string)
{
    return digest_bytes(digest, string, strlen(string));
}

static inline uint64_t digest_numbers(uint64_t digest, const double *numbers, size_t count)
{
    return digest_bytes(digest, numbers, count * sizeof *numbers);
}

#endif
