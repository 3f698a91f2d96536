/* Parses a command's words against its tables of options. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include <pfaff.h>

#include <stdbool.h>

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        pf_status tried_ = (call);                                                                                     \
        if (tried_ != PF_OK)                                                                                           \
            return tried_;                                                                                             \
    } while (0)

/* A table of these ends with {0}. */
typedef struct Option {
    const char *name;  /* "--output" */
    const char *value; /* what --help calls its value; NULL for a flag */
    const char *help;
    char letter; /* 'o' for -o, or 0 */
} Option;

typedef struct Argument {
    const Option *option;
    const char *value; /* "" for a flag */
} Argument;

typedef struct Arguments {
    const char *operand; /* the one word that is no option, or NULL */
    Argument *items;
    int count;
} Arguments;

/* Takes --name value, --name=value, -o value and -ovalue; after -- every word is an operand. `tables` ends with NULL.
 */
pf_status arguments_parse(Arguments *arguments, const Option *const *tables, char *const *words, int word_count,
                          pf_error *error);
void arguments_free(Arguments *arguments);

/* The last value that an option was given, or NULL. */
const char *argument(const Arguments *arguments, const char *name);

/* For an option that may be repeated: each of its values in turn, then NULL. */
const char *argument_at(const Arguments *arguments, const char *name, int index);

/* The place of the option's value in `choices`, such as "fixed|free". Leaves *choice as it was when it is absent. */
pf_status argument_choice(const Arguments *arguments, const char *name, const char *choices, int *choice,
                          pf_error *error);

void set_error(pf_error *error, pf_status status, const char *format, ...) __attribute__((format(printf, 3, 4)));
#define USAGE_ERROR(error, ...) (set_error(error, PF_BAD_INPUT, __VA_ARGS__), PF_BAD_INPUT)

#endif
