/* What a word processor, a web page or Windows does to a command line. */
#ifndef CLI_PASTED_H
#define CLI_PASTED_H

#include <pfaff.h>

/* A carriage return would become a part of a file's name. `words` ends with NULL. */
pf_status pasted_check(char *const *words, pf_error *error);

/* Adds to an error that shows no place the first character in `words` that only looks like what was meant. */
void pasted_explain(char *const *words, pf_error *error);

#endif
