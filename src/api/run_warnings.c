#include "api/run_warnings.h"

#include "base/number.h"
#include "motion/model.h"
#include "motion/workspace.h"

/* Only constraints take impacts. Where a pose has a corner the speeds are kept, so the body's velocity jumps. */
static void warn_of_switches_in_poses(Branch root, const pf_workspace *workspace)
{
    const Mechanism *mechanism = &workspace->model->mechanism;
    const Graph *graph = &workspace->graph;
    Uses switching = USES_SWITCH;
    for (int i = 0; i < mechanism->inputs.count; i++)
        if (expr_uses(graph, workspace->definitions[mechanism->parameters.count + i]) & USES_SWITCH)
            switching |= USES(VAR_INPUT);
    for (int i = 0; i < mechanism->bodies.count; i++) {
        const Body *body = &mechanism->bodies.items[i];
        Uses uses = 0;
        for (int k = 0; k < 9; k++)
            uses |= expr_uses(graph, body->center.at[k / 3]) | expr_uses(graph, body->rotation.matrix.at[k / 3][k % 3]);
        if (uses & switching) {
            put_warning(root,
                        "the pose of the body '%s' holds a switch or a table. If its path has a corner, the impact "
                        "there is missing from this motion; a constraint would take it",
                        body->name);
            return;
        }
    }
}

void put_run_warnings(Branch root, const pf_workspace *workspace, const RunSummary *summary)
{
    const Mechanism *mechanism = &workspace->model->mechanism;
    if (summary->snap > 0)
        put_warning(root, "an event found the constraint '%s' off by %s, and moved the coordinates to meet it",
                    mechanism->constraints.items[mechanism->rows.items[summary->snapped_row].constraint].name,
                    number_rounded(summary->snap, 3).text);
    if (summary->switches > 0)
        warn_of_switches_in_poses(root, workspace);
}
