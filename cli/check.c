/* pfaff check */
#include "command.h"

static pf_status run(Session *session)
{
    TRY(pf_start(session->workspace, session->error));
    return pf_check(session->workspace, &session->answer, session->error);
}

const Command check_command = {
    .name = "check",
    .summary = "what the model is: coordinates, constraints, redundancy, degrees of freedom",
    .usage = "MODEL [options]",
    .description = "Reads the model, finds its initial state, and lists its coordinates and its constraints by level.\n"
                   "Says which constraints are redundant there, and whether the motion is determined.\n",
    .run = run,
};
