#include "read/encoding.h"

#include <stdint.h>
#include <string.h>

enum { HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00, REPLACEMENT = 0xFFFD };

static bool starts_with(const char *bytes, size_t length, const char *mark, size_t mark_length)
{
    return length >= mark_length && memcmp(bytes, mark, mark_length) == 0;
}

Encoding encoding_detect(const char *bytes, size_t length, size_t *mark_length)
{
    *mark_length = 0;
    if (starts_with(bytes, length, "\xFF\xFE\0\0", 4) || starts_with(bytes, length, "\0\0\xFE\xFF", 4))
        return ENCODING_UTF32;
    if (starts_with(bytes, length, "\xEF\xBB\xBF", 3)) {
        *mark_length = 3;
        return ENCODING_BYTES;
    }
    if (starts_with(bytes, length, "\xFF\xFE", 2) || starts_with(bytes, length, "\xFE\xFF", 2)) {
        *mark_length = 2;
        return bytes[0] == '\xFF' ? ENCODING_UTF16_LITTLE : ENCODING_UTF16_BIG;
    }
    if (length >= 4 && bytes[0] && !bytes[1] && bytes[2] && !bytes[3])
        return ENCODING_UTF16_LITTLE;
    if (length >= 4 && !bytes[0] && bytes[1] && !bytes[2] && bytes[3])
        return ENCODING_UTF16_BIG;
    return ENCODING_BYTES;
}

static size_t encode(uint32_t character, char *out)
{
    static const uint32_t lead[] = {0x00, 0xC0, 0xE0, 0xF0};
    size_t following = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    for (size_t i = following; i > 0; i--, character >>= 6)
        out[i] = (char)(0x80 | (character & 0x3F));
    out[0] = (char)(lead[following] | character);
    return following + 1;
}

static uint32_t unit_at(const char *bytes, Encoding encoding)
{
    uint32_t first = (unsigned char)bytes[0];
    uint32_t second = (unsigned char)bytes[1];
    return encoding == ENCODING_UTF16_BIG ? first << 8 | second : second << 8 | first;
}

static bool is_surrogate(uint32_t unit, uint32_t half)
{
    return unit >> 10 == half >> 10;
}

size_t utf8_from_utf16(const char *bytes, size_t length, Encoding encoding, char *out, size_t *used)
{
    size_t at = 0;
    size_t written = 0;
    for (; at + 2 <= length; at += 2) {
        uint32_t character = unit_at(bytes + at, encoding);
        if (is_surrogate(character, HIGH_SURROGATE)) {
            if (at + 4 > length)
                break;
            uint32_t low = unit_at(bytes + at + 2, encoding);
            bool paired = is_surrogate(low, LOW_SURROGATE);
            character = paired ? 0x10000 + ((character - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE) : REPLACEMENT;
            at += paired ? 2 : 0;
        } else if (is_surrogate(character, LOW_SURROGATE)) {
            character = REPLACEMENT;
        }
        written += encode(character, out + written);
    }
    *used = at;
    return written;
}

size_t utf8_from_windows(const char *bytes, size_t length, char *out)
{
    /* From 0x80 on, where Latin-1 has control characters. */
    static const uint16_t OWN[32] = {0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021,
                                     0x02C6, 0x2030, 0x0160, 0x2039, 0x0152, 0x008D, 0x017D, 0x008F,
                                     0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
                                     0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};
    size_t written = 0;
    for (size_t i = 0; i < length; i++) {
        uint32_t byte = (unsigned char)bytes[i];
        written += encode(byte >= 0x80 && byte < 0xA0 ? OWN[byte - 0x80] : byte, out + written);
    }
    return written;
}
