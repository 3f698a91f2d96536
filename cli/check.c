/* pfaff check */
#include "command.h"

static const Option check_options[] = {
    {"--equations", NULL, "print the constraints, M, F, A and b as formulas instead", 0}, {0}};

static pf_status run(Session *session)
{
    if (argument(&session->arguments, "--equations")) {
        pf_export_options options = pf_export_defaults();
        options.kind = PF_EXPORT_TEXT;
        return pf_export(session->workspace, &options, &session->answer, session->error);
    }
    TRY(pf_start(session->workspace, session->error));
    return pf_check(session->workspace, &session->answer, session->error);
}

const Command check_command = {
    .name = "check",
    .summary = "what the model is: coordinates, constraints, redundancy, degrees of freedom",
    .usage = "MODEL [options]",
    .description = "Reads the model, finds its initial state, and lists its coordinates and its constraints by level.\n"
                   "Says which constraints are redundant there, and whether the motion is determined.\n",
    .options = {check_options},
    .run = run,
};
