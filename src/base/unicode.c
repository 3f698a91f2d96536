#include "base/unicode.h"

#include <string.h>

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

int32_t unicode_next(const char **cursor, const char *end)
{
    static const int32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*cursor)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return NOT_UTF8;
    int more = 1 + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    if (end && more > end - *cursor)
        return NOT_UTF8;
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
        width += character_width(unicode_next(&string, NULL));
    return width;
}

bool unicode_is_valid(const char *bytes, size_t length)
{
    for (const char *end = bytes + length; bytes < end;)
        if (unicode_next(&bytes, end) == NOT_UTF8)
            return false;
    return true;
}

size_t unicode_make_printable(char *string)
{
    size_t length = 0;
    for (const char *next = string; *next;) {
        const char *start = next;
        int32_t character = unicode_next(&next, NULL);
        if ((character < ' ' && character != '\n') || (character >= 0x7F && character < 0xA0))
            string[length++] = character == NOT_UTF8 ? '?' : ' ';
        else
            while (start < next)
                string[length++] = *start++;
    }
    string[length] = '\0';
    return length;
}

void unicode_add_valid(Text *text, const char *string)
{
    while (*string) {
        const char *start = string;
        if (unicode_next(&string, NULL) == NOT_UTF8)
            text_add(text, "\xEF\xBF\xBD");
        else
            text_append(text, start, (size_t)(string - start));
    }
}

bool unicode_is_space(int32_t character)
{
    switch (character) {
    case ' ':
    case '\t':
    case '\f':
    case '\v':
    case 0x00A0:
    case 0x1680:
    case 0x202F:
    case 0x205F:
    case 0x2060:
    case 0x3000:
    case 0xFEFF:
        return true;
    default:
        return character >= 0x2000 && character <= 0x200F;
    }
}

int unicode_prime_count(int32_t character)
{
    switch (character) {
    case '\'':
    case 0x00B4:
    case 0x02B9:
    case 0x02BC:
    case 0x2018:
    case 0x2019:
    case 0x2032:
        return 1;
    case 0x02BA:
    case 0x2033:
        return 2;
    case 0x2034:
        return 3;
    default:
        return 0;
    }
}

void unicode_trim(const char **start, const char **end)
{
    for (const char *next = *start; next < *end && unicode_is_space(unicode_next(&next, *end));)
        *start = next;
    while (*start < *end) {
        const char *last = *end - 1;
        while (last > *start && *end - last < LONGEST_CHARACTER && ((unsigned char)*last & 0xC0) == 0x80)
            last--;
        const char *next = last;
        if (!unicode_is_space(unicode_next(&next, *end)) || next != *end)
            return;
        *end = last;
    }
}

/* No prime has fewer bytes than the apostrophes that it becomes. */
void unicode_respell_name(char *name)
{
    const char *at = name, *end = name + strlen(name);
    unicode_trim(&at, &end);
    while (at < end) {
        const char *start = at;
        size_t primes = (size_t)unicode_prime_count(unicode_next(&at, end));
        if (primes)
            memset(name, '\'', primes);
        else
            memmove(name, start, (size_t)(at - start));
        name += primes ? primes : (size_t)(at - start);
    }
    *name = '\0';
}
