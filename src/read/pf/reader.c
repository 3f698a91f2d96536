#include "read/pf/reader.h"

#include "read/pf/characters.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_REASON = 1024, MAX_LABEL = 100, MAX_QUOTED = 60 };

/* Where the cursor stays after a failure. There are two, since rules look one token ahead. */
static const Token AFTER_FAILURE[2] = {{.text = ""}, {.text = ""}};

bool reader_adopt(Reader *reader, pf_status status)
{
    if (status != PF_OK && reader->status == PF_OK) {
        reader->status = status;
        reader->token = AFTER_FAILURE;
    }
    return reader->status == PF_OK;
}

bool reader_ok(Reader *reader)
{
    if (reader->status != PF_OK)
        return false;
    if (reader->arena->failed || reader->scratch.failed)
        return reader_adopt(reader, FAIL_NO_MEMORY(reader->error));
    if (reader->graph->failure != GRAPH_SOUND)
        return reader_adopt(reader, graph_status(reader->graph, reader->token->place, reader->error));
    return true;
}

static bool is_digit_at(Place place, int offset)
{
    return offset >= 0 && character_at(place.source->text + offset).kind == CHARACTER_DIGIT;
}

/* Whether the place is the comma of 1,5, the number after it, or the end of that. */
static bool is_at_decimal_comma(Place place)
{
    if (!place.source)
        return false;
    int comma = place.offset;
    if (place.length == 0 || is_digit_at(place, comma))
        while (is_digit_at(place, --comma))
            continue;
    return is_digit_at(place, comma - 1) && place.source->text[comma] == ',' && is_digit_at(place, comma + 1);
}

Value reader_fail(Reader *reader, Place place, const char *format, ...)
{
    /* Exhausted memory makes zeros of everything, which would be blamed on the text. A missing rate is the text's. */
    bool is_first = reader->graph->failure == GRAPH_NO_RATE ? reader->status == PF_OK : reader_ok(reader);
    if (is_first) {
        char reason[MAX_REASON];
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(reason, sizeof reason, format, arguments);
        va_end(arguments);
        const char *hint = is_at_decimal_comma(place) ? "; if the comma marks decimals, write a point" : "";
        const Token *call = reader->frame.call;
        reader_adopt(reader, call ? FAIL_AT(reader->error, place, "%s%s (in the call of '%s' on line %d)", reason, hint,
                                            call->text, call->line)
                                  : FAIL_AT(reader->error, place, "%s%s", reason, hint));
    }
    return value_of_scalar(EXPR_ZERO);
}

bool reader_spend(Reader *reader, long steps)
{
    if (reader->status != PF_OK)
        return false;
    reader->steps += steps;
    if (reader->steps > MAX_STEPS && reader->read_again_for.source)
        reader_fail(reader, reader->read_again_for,
                    "too many rates and totals are used before they are given: reading the model again for them takes "
                    "more than %d steps; give each first",
                    MAX_STEPS);
    else if (reader->steps > MAX_STEPS)
        reader_fail(reader, reader->token->place,
                    "the model is too large: its loops, functions and matrices take more than %d steps to write out",
                    MAX_STEPS);
    return reader_ok(reader);
}

const char *reader_printf(Reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length >= 0 && reader_spend(reader, length / 8) ? NEW(reader->arena, char, length + 1) : NULL;
    if (!text)
        return "";
    va_start(arguments, format);
    (void)vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

const Token *advance(Reader *reader)
{
    const Token *token = reader->token;
    if (token->kind != TOKEN_END_OF_TEXT)
        reader->token++;
    /* A long name costs its length to look up. */
    reader->steps += 1 + token->place.length / 16;
    if (reader->steps > MAX_STEPS)
        reader_spend(reader, 0);
    return token;
}

void jump_to(Reader *reader, const Token *token)
{
    if (reader->status == PF_OK)
        reader->token = token;
}

bool accept(Reader *reader, TokenKind kind)
{
    return next_is(reader, kind) && advance(reader);
}

bool accept_word(Reader *reader, const char *word)
{
    return token_is_word(reader->token, word) && advance(reader);
}

const Token *expect(Reader *reader, TokenKind kind, const char *wanted)
{
    if (!next_is(reader, kind))
        fail_expected(reader, wanted);
    return advance(reader);
}

static bool looks_like_a_product(const Token *token)
{
    if (token->kind != TOKEN_NAME && token->kind != TOKEN_NUMBER && token->kind != TOKEN_OPEN)
        return false;
    TokenKind before = token[-1].kind;
    return before == TOKEN_NUMBER || before == TOKEN_PRIME || before == TOKEN_CLOSE;
}

void fail_expected(Reader *reader, const char *wanted)
{
    const Token *token = reader->token;
    Place place = token->place;
    if (token_ends_statement(token))
        reader_fail(reader, place, "expected %s, but the statement ends here", wanted);
    else if (place.length > MAX_QUOTED)
        reader_fail(reader, place, "expected %s", wanted);
    else
        reader_fail(reader, place, "expected %s, but found '%.*s'%s", wanted, place.length,
                    place.source->text + place.offset,
                    token != reader->first_token && looks_like_a_product(token) ? "; is an operator missing?" : "");
}

Place place_since(const Reader *reader, const Token *first)
{
    Place place = first->place;
    if (reader->status == PF_OK && reader->token > first)
        place.length = reader->token[-1].place.offset + reader->token[-1].place.length - place.offset;
    return place;
}

const char *loop_label(Reader *reader)
{
    const char *label = "";
    for (int i = 0; i < reader->locals.count && reader->locals.items[i].is_loop_variable; i++) {
        const Local *local = &reader->locals.items[i];
        label = reader_printf(reader, "%s%s%s = %d", label, i == 0 ? " (" : ", ", local->name,
                              (int)reader->graph->nodes[local->value.small[0]].value);
    }
    return label[0] ? reader_printf(reader, "%s)", label) : label;
}

const char *label_since(Reader *reader, const char *prefix, const Token *first)
{
    if (!reader_ok(reader))
        return "";
    char text[MAX_LABEL];
    int length = 0;
    int end = first->place.offset;
    const Token *token = first;
    for (; token < reader->token && length + 1 + token->place.length < MAX_LABEL; token++) {
        Place place = token->place;
        if (place.offset < end)
            continue; /* the second half of a double prime */
        if (place.offset > end)
            text[length++] = ' ';
        memcpy(text + length, place.source->text + place.offset, (size_t)place.length);
        length += place.length;
        end = place.offset + place.length;
    }
    text[length] = '\0';
    return reader_printf(reader, "%s%s%s%s", prefix, text, token < reader->token ? " ..." : "", loop_label(reader));
}
