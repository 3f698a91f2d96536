#include "pasted.h"

#include "arguments.h"

#include <stdio.h>
#include <string.h>

pf_status pasted_check(char *const *words, pf_error *error)
{
    for (; *words; words++) {
        const char *last = strrchr(*words, '\r');
        if (last && !last[1])
            return USAGE_ERROR(error, "'%.*s' ends in a carriage return; save the script with LF line ends, not CR LF",
                               (int)(last - *words), *words);
    }
    return PF_OK;
}

void pasted_explain(char *const *words, pf_error *error)
{
    static const char SPACE[] = "a non-breaking space; type a plain one";
    static const char DASH[] = "a typeset dash; type - for a minus, and -- before an option";
    static const char QUOTE[] = "a curly quote, which the shell does not take for one; type a straight one";
    static const char *const IMPOSTORS[][2] = {{"\u00A0", SPACE}, {"\u202F", SPACE}, {"\u2011", DASH},
                                               {"\u2013", DASH},  {"\u2014", DASH},  {"\u2212", DASH},
                                               {"\u2018", QUOTE}, {"\u201C", QUOTE}};
    for (; error->status == PF_BAD_INPUT && error->line == 0 && *words; words++) {
        for (size_t i = 0; i < sizeof IMPOSTORS / sizeof *IMPOSTORS; i++) {
            if (!strstr(*words, IMPOSTORS[i][0]))
                continue;
            size_t length = strlen(error->message);
            snprintf(error->message + length, sizeof error->message - length, "\nnote: the command line has %s",
                     IMPOSTORS[i][1]);
            return;
        }
    }
}
