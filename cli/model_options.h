/* The options that every command on a model takes, and the session that they open. */
#ifndef CLI_MODEL_OPTIONS_H
#define CLI_MODEL_OPTIONS_H

#include "command.h"

extern const Option model_options[];

/* Opens the operand, makes its workspace and applies each --set in turn. */
pf_status open_model(Session *session);

#endif
