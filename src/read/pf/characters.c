#include "read/pf/characters.h"

#include "base/unicode.h"

typedef struct Range {
    uint32_t first, last;
    CharacterKind kind;
} Range;

/* Beyond ASCII, spaces and primes, the first range that holds a character decides, and what none holds is a letter. So
 * every script has names, with its accents and subscripts, and without Unicode's tables. What cannot be seen counts as
 * a control. */
static const Range RANGES[] = {
    {0x0080, 0x009F, CHARACTER_CONTROL},     {0x00AD, 0x00AD, CHARACTER_CONTROL},
    {0x00B2, 0x00B3, CHARACTER_SUPERSCRIPT}, {0x00B5, 0x00B5, CHARACTER_LETTER},
    {0x00B9, 0x00B9, CHARACTER_SUPERSCRIPT}, {0x00A1, 0x00BF, CHARACTER_SYMBOL},
    {0x00D7, 0x00D7, CHARACTER_SYMBOL},      {0x00F7, 0x00F7, CHARACTER_SYMBOL},
    {0x02B0, 0x02B8, CHARACTER_SUPERSCRIPT}, {0x02C2, 0x02DF, CHARACTER_SYMBOL},
    {0x02E0, 0x02E4, CHARACTER_SUPERSCRIPT}, {0x034F, 0x034F, CHARACTER_CONTROL},
    {0x061C, 0x061C, CHARACTER_CONTROL},     {0x115F, 0x1160, CHARACTER_CONTROL},
    {0x180B, 0x180F, CHARACTER_CONTROL},     {0x1D2C, 0x1D61, CHARACTER_SUPERSCRIPT},
    {0x2028, 0x202E, CHARACTER_CONTROL},     {0x2061, 0x206F, CHARACTER_CONTROL},
    {0x2010, 0x205E, CHARACTER_SYMBOL},      {0x2070, 0x207F, CHARACTER_SUPERSCRIPT},
    {0x20A0, 0x20CF, CHARACTER_SYMBOL},      {0x2212, 0x2212, CHARACTER_MINUS},
    {0x2150, 0x2BFF, CHARACTER_SYMBOL},      {0x2E00, 0x2E7F, CHARACTER_SYMBOL},
    {0x3001, 0x3004, CHARACTER_SYMBOL},      {0x3008, 0x3020, CHARACTER_SYMBOL},
    {0x3164, 0x3164, CHARACTER_CONTROL},     {0xE000, 0xF8FF, CHARACTER_SYMBOL},
    {0xFE00, 0xFE0F, CHARACTER_CONTROL},     {0xFE10, 0xFE1F, CHARACTER_SYMBOL},
    {0xFE30, 0xFE6F, CHARACTER_SYMBOL},      {0xFF00, 0xFF20, CHARACTER_SYMBOL},
    {0xFF3B, 0xFF40, CHARACTER_SYMBOL},      {0xFF5B, 0xFF65, CHARACTER_SYMBOL},
    {0xFFA0, 0xFFA0, CHARACTER_CONTROL},     {0xFFE0, 0xFFFF, CHARACTER_SYMBOL},
    {0x1F000, 0x1FBFF, CHARACTER_SYMBOL},    {0xE0000, 0x10FFFF, CHARACTER_CONTROL},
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

static CharacterKind kind_of(uint32_t code)
{
    if (unicode_is_space((int32_t)code))
        return CHARACTER_SPACE;
    if (unicode_prime_count((int32_t)code) > 0)
        return CHARACTER_PRIME;
    for (size_t i = 0; i < sizeof RANGES / sizeof *RANGES; i++)
        if (code >= RANGES[i].first && code <= RANGES[i].last)
            return RANGES[i].kind;
    return CHARACTER_LETTER;
}

Character character_at(const char *text)
{
    unsigned char first = (unsigned char)text[0];
    if (first < 0x80)
        return (Character){ascii_kind(first), first, 1};
    const char *next = text;
    int32_t code = unicode_next(&next, NULL);
    if (code == NOT_UTF8)
        return (Character){CHARACTER_INVALID, first, 1};
    return (Character){kind_of((uint32_t)code), (uint32_t)code, (int)(next - text)};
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
        {0x2028, 0x2029, "end the line with the Enter key"},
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
