#include "read/pf/characters.h"

#include <stdbool.h>

typedef struct Range {
    uint32_t first, last;
    CharacterKind kind;
} Range;

/* Beyond ASCII, the first range that holds a character decides, and what none holds is a letter. So every script
 * has names, with its accents and subscripts, and without Unicode's tables. */
static const Range RANGES[] = {
    {0x0080, 0x009F, CHARACTER_CONTROL},     {0x00A0, 0x00A0, CHARACTER_SPACE},
    {0x00B2, 0x00B3, CHARACTER_SUPERSCRIPT}, {0x00B4, 0x00B4, CHARACTER_PRIME},
    {0x00B5, 0x00B5, CHARACTER_LETTER},      {0x00B9, 0x00B9, CHARACTER_SUPERSCRIPT},
    {0x00A1, 0x00BF, CHARACTER_SYMBOL},      {0x00D7, 0x00D7, CHARACTER_SYMBOL},
    {0x00F7, 0x00F7, CHARACTER_SYMBOL},      {0x02B0, 0x02B8, CHARACTER_SUPERSCRIPT},
    {0x02B9, 0x02BA, CHARACTER_PRIME},       {0x02BC, 0x02BC, CHARACTER_PRIME},
    {0x02C2, 0x02DF, CHARACTER_SYMBOL},      {0x02E0, 0x02E4, CHARACTER_SUPERSCRIPT},
    {0x1680, 0x1680, CHARACTER_SPACE},       {0x1D2C, 0x1D61, CHARACTER_SUPERSCRIPT},
    {0x2000, 0x200F, CHARACTER_SPACE},       {0x2018, 0x2019, CHARACTER_PRIME},
    {0x2028, 0x2029, CHARACTER_CONTROL},     {0x202A, 0x202E, CHARACTER_CONTROL},
    {0x202F, 0x202F, CHARACTER_SPACE},       {0x2032, 0x2034, CHARACTER_PRIME},
    {0x205F, 0x2060, CHARACTER_SPACE},       {0x2061, 0x206F, CHARACTER_CONTROL},
    {0x2010, 0x205E, CHARACTER_SYMBOL},      {0x2070, 0x207F, CHARACTER_SUPERSCRIPT},
    {0x20A0, 0x20CF, CHARACTER_SYMBOL},      {0x2212, 0x2212, CHARACTER_MINUS},
    {0x2150, 0x2BFF, CHARACTER_SYMBOL},      {0x2E00, 0x2E7F, CHARACTER_SYMBOL},
    {0x3000, 0x3000, CHARACTER_SPACE},       {0x3001, 0x3004, CHARACTER_SYMBOL},
    {0x3008, 0x3020, CHARACTER_SYMBOL},      {0xE000, 0xF8FF, CHARACTER_SYMBOL},
    {0xFE10, 0xFE1F, CHARACTER_SYMBOL},      {0xFE30, 0xFE6F, CHARACTER_SYMBOL},
    {0xFEFF, 0xFEFF, CHARACTER_SPACE},       {0xFF00, 0xFF20, CHARACTER_SYMBOL},
    {0xFF3B, 0xFF40, CHARACTER_SYMBOL},      {0xFF5B, 0xFF65, CHARACTER_SYMBOL},
    {0xFFE0, 0xFFFF, CHARACTER_SYMBOL},      {0x1F000, 0x1FBFF, CHARACTER_SYMBOL},
};

static CharacterKind ascii_kind(unsigned char c)
{
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_')
        return CHARACTER_LETTER;
    if (c >= '0' && c <= '9')
        return CHARACTER_DIGIT;
    switch (c) {
    case ' ':
    case '\t':
    case '\f':
    case '\v':
        return CHARACTER_SPACE;
    case '\n':
    case '\r':
        return CHARACTER_LINE_END;
    case '-':
        return CHARACTER_MINUS;
    case '\'':
        return CHARACTER_PRIME;
    default:
        return c < ' ' || c == 0x7F ? CHARACTER_CONTROL : CHARACTER_SYMBOL;
    }
}

Character character_at(const char *text)
{
    static const uint32_t least_code[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return (Character){ascii_kind(bytes[0]), bytes[0], 1};

    Character invalid = {CHARACTER_INVALID, bytes[0], 1};
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return invalid;
    int length = 2 + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    uint32_t code = bytes[0] & (0x7FU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return invalid;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    if (code < least_code[length] || code > 0x10FFFF || is_surrogate)
        return invalid;

    for (size_t i = 0; i < sizeof RANGES / sizeof *RANGES; i++)
        if (code >= RANGES[i].first && code <= RANGES[i].last)
            return (Character){RANGES[i].kind, code, length};
    return (Character){CHARACTER_LETTER, code, length};
}

int character_prime_count(Character prime)
{
    if (prime.code == 0x2034)
        return 3;
    return prime.code == 0x2033 || prime.code == 0x02BA ? 2 : 1;
}

const char *character_advice(Character symbol)
{
    static const struct {
        uint32_t first, last;
        const char *advice;
    } ADVICE[] = {
        {'!', '!', "conditions use < > <= >= and or not"},
        {'%', '%', "write mod(a, b) for a remainder, and # before a comment"},
        {'&', '&', "write 'and'"},
        {'|', '|', "write 'or', or abs(x)"},
        {';', ';', "write one statement a line, and a matrix as [[a, b], [c, d]]"},
        {'@', '@', "write * for the matrix product"},
        {'\\', '\\', "a statement goes on when its line ends in an operator or a comma"},
        {'{', '}', "write round or square brackets"},
        {0x00B0, 0x00B0, "write *deg"},
        {0x00B7, 0x00B7, "write *, or dot(a, b)"},
        {0x00D7, 0x00D7, "write *, or cross(a, b)"},
        {0x00F7, 0x00F7, "write /"},
        {0x2010, 0x2015, "write - for a minus sign"},
        {0x201C, 0x201E, "write \" around a path, and '' for a second derivative"},
        {0x2217, 0x2219, "write *"},
        {0x221A, 0x221A, "write sqrt(x)"},
        {0x2264, 0x2265, "write <= or >="},
        {0x22C5, 0x22C5, "write *, or dot(a, b)"},
    };
    for (size_t i = 0; i < sizeof ADVICE / sizeof *ADVICE; i++)
        if (symbol.code >= ADVICE[i].first && symbol.code <= ADVICE[i].last)
            return ADVICE[i].advice;
    return NULL;
}
