#include "write/unicode.h"

#include <stdint.h>

enum { NOT_UTF8 = -1 };

typedef struct Range {
    int32_t first, last;
    int width;
} Range;

/* The main blocks whose characters are not one column wide. */
static const Range unusual_widths[] = {
    {0x0300, 0x036F, 0}, {0x1100, 0x115F, 2}, {0x1AB0, 0x1AFF, 0},   {0x1DC0, 0x1DFF, 0},   {0x200B, 0x200F, 0},
    {0x20D0, 0x20FF, 0}, {0x2E80, 0xA4CF, 2}, {0xAC00, 0xD7A3, 2},   {0xF900, 0xFAFF, 2},   {0xFE00, 0xFE0F, 0},
    {0xFE20, 0xFE2F, 0}, {0xFF01, 0xFF60, 2}, {0x1F300, 0x1FAFF, 2}, {0x20000, 0x3FFFD, 2},
};

/* Steps over one character, or over one byte that starts none. */
static int32_t next_character(const char **cursor)
{
    static const int32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*cursor)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return NOT_UTF8;
    int more = 1 + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    int32_t character = bytes[0] & (0x3F >> more);
    for (int i = 1; i <= more; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return NOT_UTF8;
        character = character << 6 | (bytes[i] & 0x3F);
    }
    if (character < least[more] || character > 0x10FFFF || (character >= 0xD800 && character <= 0xDFFF))
        return NOT_UTF8;
    *cursor += more;
    return character;
}

static int character_width(int32_t character)
{
    for (size_t i = 0; i < sizeof unusual_widths / sizeof *unusual_widths; i++)
        if (character <= unusual_widths[i].last)
            return character >= unusual_widths[i].first ? unusual_widths[i].width : 1;
    return 1;
}

int unicode_width(const char *string)
{
    int width = 0;
    while (*string)
        width += character_width(next_character(&string));
    return width;
}

bool unicode_is_valid(const char *string)
{
    while (*string)
        if (next_character(&string) == NOT_UTF8)
            return false;
    return true;
}

void unicode_add_valid(Text *text, const char *string)
{
    while (*string) {
        const char *start = string;
        if (next_character(&string) == NOT_UTF8)
            text_add(text, "\xEF\xBF\xBD");
        else
            text_append(text, start, (size_t)(string - start));
    }
}
