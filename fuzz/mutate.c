/* Changes a text by words and lines. A change of bytes nearly always ends at the first syntax error; these mostly
 * leave a model that can be read, and so reach the equations and the solver. */
#include "base/draws.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* libFuzzer has the first, and calls the others. */
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t length, const uint8_t *other, size_t other_length,
                                 uint8_t *out, size_t room, unsigned seed);

enum { LONGEST_PIECE = 1024 };

static const char *const NUMBERS[] = {"0",
                                      "1",
                                      "2",
                                      "3",
                                      "7",
                                      "20",
                                      "-1",
                                      "0.5",
                                      "1e-8",
                                      "1e8",
                                      "1e-16",
                                      "1e16",
                                      "1e-160",
                                      "1e160",
                                      "1e308",
                                      "-1e308",
                                      "5e-324",
                                      "1e-308",
                                      "300",
                                      "2147483648",
                                      "1.5707963267948966",
                                      "3.141592653589793"};

/* What stands before and after an operand. */
static const char *const WRAPPINGS[][2] = {
    {"sqrt(", ")"},      {"abs(", ")"},    {"sign(", ")"},      {"floor(", ")"},
    {"log(", ")"},       {"exp(", ")"},    {"tan(", ")"},       {"acos(", ")"},
    {"sin(t*", ")"},     {"norm(", ")"},   {"unit(", ")"},      {"inverse(", ")"},
    {"min(t, ", ")"},    {"mod(t, ", ")"}, {"atan2(0, ", ")"},  {"if(t > 0.01, 0, ", ")"},
    {"diff(", ", t)"},   {"(1/", ")"},     {"(", ")'"},         {"(", ")^2"},
    {"(", ")^0.5"},      {"(0*", ")"},     {"(t - ", ")"},      {"[", ", 0, 1]"},
    {"(energy()*", ")"}, {"rotx(", ")"},   {"transpose(", ")"}, {"reaction(", ")"},
    {"(1e200*", ")"},    {"(1e-200*", ")"}};

typedef struct Piece {
    const uint8_t *start;
    size_t length;
} Piece;

typedef enum Unit { NUMBER, NAME, LINE } Unit;

static size_t draw_index(Draws *draws, size_t count)
{
    return draw_bits(draws) % count;
}

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_within(Unit unit, uint8_t byte)
{
    bool is_letter = (byte | ' ') >= 'a' && (byte | ' ') <= 'z';
    return unit == LINE ? byte != '\n' : is_letter || is_digit(byte) || byte == '_' || byte == '.' || byte >= 0x80;
}

/* Each is as likely, but for those in comments. Empty when the text has none. */
static Piece draw_piece(Draws *draws, Piece text, Unit unit)
{
    Piece chosen = {text.start, 0};
    size_t seen = 0;
    bool in_comment = false;
    for (size_t at = 0, end = 0; at<text.length; at = end> at ? end : at + 1) {
        in_comment = text.start[at] == '#' || (in_comment && text.start[at] != '\n');
        for (end = at; end < text.length && is_within(unit, text.start[end]);)
            end++;
        bool fits = unit == LINE || is_digit(text.start[at]) == (unit == NUMBER);
        if (end > at && fits && !in_comment && draw_index(draws, ++seen) == 0)
            chosen = (Piece){text.start + at, end - at + (unit == LINE && end < text.length)};
    }
    return chosen;
}

/* Gives the new length, which is the old one when there is no room. `new` may lie in the text. */
static size_t replace(uint8_t *bytes, size_t length, size_t room, Piece old, Piece new)
{
    uint8_t kept[LONGEST_PIECE];
    if (new.length > sizeof kept || length - old.length + new.length > room)
        return length;
    size_t at = (size_t)(old.start - bytes);
    memcpy(kept, new.start, new.length);
    memmove(bytes + at + new.length, bytes + at + old.length, length - at - old.length);
    memcpy(bytes + at, kept, new.length);
    return length - old.length + new.length;
}

static Piece piece_of(const char *string)
{
    return (Piece){(const uint8_t *)string, strlen(string)};
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed)
{
    Draws draws = {seed};
    Piece text = {bytes, length};
    Piece number = draw_piece(&draws, text, NUMBER), name = draw_piece(&draws, text, NAME);
    Piece line = draw_piece(&draws, text, LINE), operand = draw_index(&draws, 2) ? number : name;
    bool is_xml = length > 0 && bytes[0] == '<';
    switch (draw_index(&draws, 10)) {
    case 0:
    case 1:
        return replace(bytes, length, room, number,
                       piece_of(NUMBERS[draw_index(&draws, sizeof NUMBERS / sizeof *NUMBERS)]));
    case 2:
        return replace(bytes, length, room, line, piece_of(""));
    case 3:
        return replace(bytes, length, room, (Piece){line.start, 0}, draw_piece(&draws, text, LINE));
    case 4:
        return replace(bytes, length, room, is_xml ? name : operand, draw_piece(&draws, text, NAME));
    case 5:
    case 6: {
        if (is_xml)
            return replace(bytes, length, room, number, draw_piece(&draws, text, NUMBER));
        const char *const *around = WRAPPINGS[draw_index(&draws, sizeof WRAPPINGS / sizeof *WRAPPINGS)];
        length = replace(bytes, length, room, (Piece){operand.start + operand.length, 0}, piece_of(around[1]));
        return replace(bytes, length, room, (Piece){operand.start, 0}, piece_of(around[0]));
    }
    default:
        return LLVMFuzzerMutate(bytes, length, room);
    }
}

/* Takes a word or a line from the other text. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t length, const uint8_t *other, size_t other_length,
                                 uint8_t *out, size_t room, unsigned seed)
{
    if (length > room)
        return 0;
    Draws draws = {seed};
    memcpy(out, bytes, length);
    Unit unit = draw_index(&draws, 4) ? LINE : NAME;
    Piece place = draw_piece(&draws, (Piece){out, length}, unit);
    if (unit == LINE)
        place = (Piece){place.start + place.length, 0};
    return replace(out, length, room, place, draw_piece(&draws, (Piece){other, other_length}, unit));
}
