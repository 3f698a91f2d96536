#include "arguments.h"

#include "spelling.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void set_error(pf_error *error, pf_status status, const char *format, ...)
{
    *error = (pf_error){.status = status, .message = "error: "};
    size_t length = strlen(error->message);
    va_list values;
    va_start(values, format);
    vsnprintf(error->message + length, sizeof error->message - length, format, values);
    va_end(values);
}

/* `length` is that of the word's name, without any value joined to it. */
static pf_status find_option(const Option *const *tables, const char *word, size_t length, const Option **found,
                             pf_error *error)
{
    Spelling spelling = spelling_of(word, strcspn(word, "="));
    for (; *tables; tables++) {
        for (const Option *option = *tables; option->name; option++) {
            bool is_short = word[1] == option->letter && (option->value || !word[2]);
            if (is_short || (strlen(option->name) == length && strncmp(option->name, word, length) == 0)) {
                *found = option;
                return PF_OK;
            }
            spelling_consider(&spelling, option->name);
        }
    }
    if (spelling.nearest)
        return USAGE_ERROR(error, "unknown option '%.*s'; did you mean '%s'?", (int)spelling.length, word,
                           spelling.nearest);
    return USAGE_ERROR(error, "unknown option '%.*s'; --help lists the options", (int)spelling.length, word);
}

/* Reads the option at words[*at], and moves on when its value is the next word. */
static pf_status parse_option(const Option *const *tables, char *const *words, int word_count, int *at,
                              Argument *parsed, pf_error *error)
{
    const char *word = words[*at];
    size_t length = word[1] == '-' ? strcspn(word, "=") : 2;
    const Option *option = NULL;
    TRY(find_option(tables, word, length, &option, error));
    *parsed = (Argument){option, word + length + (word[length] == '=')};
    if (!option->value)
        return word[length] ? USAGE_ERROR(error, "%s takes no value", option->name) : PF_OK;
    if (word[length])
        return PF_OK;
    /* One dash may start a value, as in --gravity -9.81,0,0 or -o -; two mean that the value was forgotten. */
    if (*at + 1 == word_count || strncmp(words[*at + 1], "--", 2) == 0)
        return USAGE_ERROR(error, "%s needs a value: %s %s", word, word, option->value);
    parsed->value = words[++*at];
    return PF_OK;
}

pf_status arguments_parse(Arguments *arguments, const Option *const *tables, char *const *words, int word_count,
                          pf_error *error)
{
    *arguments = (Arguments){.items = calloc((size_t)word_count + 1, sizeof(Argument))};
    if (!arguments->items) {
        set_error(error, PF_NO_MEMORY, "out of memory");
        return PF_NO_MEMORY;
    }
    bool options_ended = false;
    for (int at = 0; at < word_count; at++) {
        const char *word = words[at];
        if (!options_ended && strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (!options_ended && word[0] == '-' && word[1]) {
            TRY(parse_option(tables, words, word_count, &at, &arguments->items[arguments->count], error));
            arguments->count++;
        } else if (arguments->operand) {
            return USAGE_ERROR(error, "unexpected '%s' after '%s'%s", word, arguments->operand,
                               strchr(word, '=') ? "; each assignment needs its own --set" : "");
        } else {
            arguments->operand = word;
        }
    }
    return PF_OK;
}

void arguments_free(Arguments *arguments)
{
    free(arguments->items);
    *arguments = (Arguments){0};
}

const char *argument(const Arguments *arguments, const char *name)
{
    for (int i = arguments->count - 1; i >= 0; i--)
        if (strcmp(arguments->items[i].option->name, name) == 0)
            return arguments->items[i].value;
    return NULL;
}

const char *argument_at(const Arguments *arguments, const char *name, int index)
{
    for (int i = 0; i < arguments->count; i++)
        if (strcmp(arguments->items[i].option->name, name) == 0 && index-- == 0)
            return arguments->items[i].value;
    return NULL;
}

pf_status argument_choice(const Arguments *arguments, const char *name, const char *choices, int *choice,
                          pf_error *error)
{
    const char *value = argument(arguments, name);
    if (!value)
        return PF_OK;
    const char *candidate = choices;
    for (int i = 0; *candidate; i++) {
        size_t length = strcspn(candidate, "|");
        if (strlen(value) == length && strncmp(value, candidate, length) == 0) {
            *choice = i;
            return PF_OK;
        }
        candidate += length + (candidate[length] == '|');
    }
    return USAGE_ERROR(error, "%s takes %s, not '%s'", name, choices, value);
}
