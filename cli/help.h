/* The pages of --help, made from the tables that the parser reads. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "command.h"

#include <stdio.h>

void help_program(FILE *stream);

/* `tables` ends with NULL. */
void help_command(const Command *command, const Option *const *tables);

#endif
