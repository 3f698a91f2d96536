/* Signals that would end the program in the middle of a file. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <stdbool.h>

/* Makes a closed pipe and a limit on file size failed writes, like a full disk. It comes before any thread starts. */
void signals_begin(void);

/* From here on SIGINT, SIGTERM and SIGHUP only ask for a stop. One that is not heeded in some seconds kills, as does a
 * second Ctrl-C. */
void signals_catch_stops(void);

bool signals_ask_for_stop(void);

/* After a failed write: dies quietly of SIGPIPE if a reader went away, as other programs in a pipeline do. */
void signals_pass_closed_pipe_on(void);

/* Dies of the signal that asked for a stop, if any, so that the shell stops a script too. */
void signals_pass_stop_on(void);

#endif
