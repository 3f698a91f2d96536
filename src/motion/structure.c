#include "motion/structure.h"

#include "base/number.h"
#include "motion/explain.h"
#include "motion/plans.h"
#include "runtime/arrays.h"
#include "runtime/solve.h"

/* For a model too large for the general solve. It knows which rows it dropped, but not those they depend on. */
static void read_plan(const Engine *engine, const Unrolled *solve, Structure *structure)
{
    structure->rank = solve->rank;
    for (int i = 0; i < engine->system->row_count; i++)
        if (engine_row_enabled(engine, i))
            structure->roles[i] = solve->kept[i] ? ROW_INDEPENDENT : solve->vanishes[i] ? ROW_EMPTY : ROW_SHARED;
}

static void read_general(Engine *engine, Structure *structure)
{
    General *general = &engine->fallback->general;
    int rows = engine->system->row_count;
    structure->rank = general->space.rank;
    general_clear_blame(general);
    for (int i = 0; i < rows; i++)
        if (!general->space.kept[i] && general->space.length[i] > 0)
            general_blame_dependency(general, &general->space, 0, i);
    for (int i = 0; i < rows; i++)
        if (engine_row_enabled(engine, i))
            structure->roles[i] = general->blamed_rows[i]  ? ROW_SHARED
                                  : general->space.kept[i] ? ROW_INDEPENDENT
                                                           : ROW_EMPTY;
}

pf_status workspace_structure(pf_workspace *workspace, Arena *arena, Structure *structure, pf_error *error)
{
    Engine *engine = &workspace->engine;
    *structure = (Structure){.roles = NEW(arena, RowRole, workspace->system.row_count)};
    TRY(arena_status(arena, error));
    if (workspace->system.row_count == 0)
        return PF_OK;
    if (!engine->fallback)
        TRY(workspace_prepare(workspace, error));
    const CompiledPlan *plan = plans_current(workspace);
    if (!engine->fallback && plan) {
        read_plan(engine, &plan->solve, structure);
        return PF_OK;
    }
    TRY(plans_need_general(workspace, error));
    if (engine_need_modes(engine))
        engine_update_settings(engine);
    Fault fault = fallback_factor(engine);
    if (fault != FAULT_NOT_UNIQUE && fault != FAULT_NEGATIVE_MASS)
        TRY(explain(workspace, fault ? fault : fallback_doubt_rank(engine), error));
    read_general(engine, structure);
    return PF_OK;
}

/* A glance along the motion, this far in time, breaks a row if it leaves this share of the row's terms. */
static const double GLANCE = 1e-7, BROKEN_SHARE = 0.01;

/* The speed residuals and their sizes a moment later, into engine->results and the general solve. */
static void glance_ahead(Engine *engine)
{
    double time = *engine->time;
    array_copy(engine->saved_state, engine->state, engine->state_size);
    array_add(engine->state, GLANCE, engine->rates, engine->state_size);
    *engine->time += GLANCE;
    fallback_load(engine);
    engine_run(engine, KERNEL_RESIDUALS, engine->results);
    array_copy(engine->state, engine->saved_state, engine->state_size);
    *engine->time = time;
}

static pf_status check_empty_rows(pf_workspace *workspace, const Structure *structure, pf_error *error)
{
    Engine *engine = &workspace->engine;
    const Mechanism *mechanism = &workspace->model->mechanism;
    int rows = mechanism->rows.count;
    Listing broken = {0};
    TRY(explain(workspace, engine_need_rates(engine), error));
    glance_ahead(engine);
    for (int i = 0; i < rows; i++)
        if (structure->roles[i] == ROW_EMPTY && mechanism->rows.items[i].level == LEVEL_SPEED &&
            fabs(engine->results[rows + i]) > BROKEN_SHARE * engine->fallback->residual_size[rows + i])
            listing_add(&broken, mechanism->constraints.items[mechanism->rows.items[i].constraint].name);
    if (broken.count == 0)
        return PF_OK;
    return FAIL(error, PF_NO_ANSWER,
                "at t = %s Gauss's principle gives no accelerations: %s has no gradient by the speeds here, yet the "
                "free motion breaks it",
                number_rounded(*engine->time, 9).text, listing_text(&broken));
}

pf_status workspace_check_empty_rows(pf_workspace *workspace, pf_error *error)
{
    if (workspace->system.row_count == 0 || !workspace->engine.fallback)
        return PF_OK;
    Arena arena = {0};
    Structure structure = {0};
    pf_status status = workspace_structure(workspace, &arena, &structure, error);
    if (status == PF_OK)
        status = check_empty_rows(workspace, &structure, error);
    arena_free(&arena);
    return status;
}
