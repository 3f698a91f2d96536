/* The robot of ../capture.pf under a flight program that sees only noisy measurements. Its monitor tells when the
 * target is grasped and when it is lost, and the program switches controllers. It also catches outside forces. */
#include <pfaff.h>

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_VALUES = 32, PATIENCE = 5 };

static const double TICK = 0.01;  /* s */
static const double NOISE = 1e-6; /* the largest error of any measurement */

typedef struct Scenario {
    const char *title;
    double duration;
    double latch_fails, push_begins, tow_begins; /* times, or 0 for never */
} Scenario;

typedef struct Outcome {
    double grasped, lost, outside_force;  /* when the monitor first said so, or 0 */
    double contact, momentum_change, gap; /* of the true motion */
} Outcome;

typedef struct Flight {
    const pf_model *model;
    pf_workspace *robot, *sensors;
    pf_monitor *monitor, *truth;
    int grip, lock, linear, angular; /* watches */
    uint32_t random;
} Flight;

static pf_error error;

static void must(pf_status status)
{
    if (status != PF_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static void set(const Flight *flight, const char *name, double value)
{
    pf_kind kind;
    int index;
    must(pf_find(flight->model, name, &kind, &index, &error));
    must(pf_set_one(flight->robot, kind, index, value, &error));
}

static double get(const Flight *flight, const char *name)
{
    pf_kind kind;
    int index;
    double value;
    must(pf_find(flight->model, name, &kind, &index, &error));
    must(pf_get_one(flight->robot, kind, index, &value, &error));
    return value;
}

static Flight begin(const pf_model *model)
{
    static const char *const constants[] = {"momentum", "angular_momentum"};
    Flight flight = {.model = model};
    must(pf_workspace_new(model, PF_BACKEND_AUTO, &flight.robot, &error));
    must(pf_workspace_new(model, PF_BACKEND_AUTO, &flight.sensors, &error));
    set(&flight, "automatic", 0);
    must(pf_start(flight.robot, &error));

    /* Tolerances stand above what noise can add: to a velocity, and to the momentum of 1860 kg some metres out. */
    must(pf_monitor_new(flight.sensors, constants, 2, &flight.monitor, &error));
    must(pf_monitor_set_tolerance(flight.monitor, NULL, 100 * NOISE, &error));
    must(pf_monitor_set_tolerance(flight.monitor, "momentum", 0.01, &error));
    must(pf_monitor_set_tolerance(flight.monitor, "angular_momentum", 0.05, &error));
    must(pf_monitor_set_hysteresis(flight.monitor, NULL, PATIENCE, 0.5, &error));
    must(pf_monitor_find(flight.monitor, "grip", &flight.grip, &error));
    must(pf_monitor_find(flight.monitor, "lock", &flight.lock, &error));
    must(pf_monitor_find(flight.monitor, "momentum", &flight.linear, &error));
    must(pf_monitor_find(flight.monitor, "angular_momentum", &flight.angular, &error));

    /* A second monitor sees the motion without noise. */
    must(pf_monitor_new(flight.robot, constants, 2, &flight.truth, &error));
    return flight;
}

static void end(Flight *flight)
{
    pf_monitor_free(flight->truth);
    pf_monitor_free(flight->monitor);
    pf_workspace_free(flight->sensors);
    pf_workspace_free(flight->robot);
}

static void measure(Flight *flight)
{
    for (pf_kind kind = PF_TIME; kind <= PF_SPEED; kind++) {
        double values[MOST_VALUES];
        must(pf_get(flight->robot, kind, values, &error));
        for (int i = 0; kind != PF_TIME && i < pf_count(flight->model, kind); i++) {
            flight->random = flight->random * 1664525U + 1013904223U;
            values[i] += NOISE * (flight->random / 0x1p31 - 1);
        }
        must(pf_set(flight->sensors, kind, values, &error));
    }
}

/* The constraints that hold tell which contact is made. */
static void react(Flight *flight, double time, Outcome *outcome)
{
    const pf_monitor *monitor = flight->monitor;
    bool holds = !pf_monitor_violated(monitor, flight->grip) && !pf_monitor_violated(monitor, flight->lock);
    if (holds && outcome->grasped == 0) {
        printf("  %5.2f s  grasped: braking the arm\n", outcome->grasped = time);
        set(flight, "enabled.approach", 0);
        set(flight, "enabled.aim", 0);
        set(flight, "enabled.brake", 1);
    } else if (!holds && outcome->grasped > 0 && outcome->lost == 0) {
        printf("  %5.2f s  lost: backing away\n", outcome->lost = time);
        set(flight, "enabled.brake", 0);
        set(flight, "enabled.retreat", 1);
        set(flight, "enabled.face", 1);
    }
    if ((pf_monitor_violated(monitor, flight->linear) || pf_monitor_violated(monitor, flight->angular)) &&
        outcome->outside_force == 0)
        printf("  %5.2f s  momentum is not kept: an outside force acts\n", outcome->outside_force = time);
}

static bool is_due(double time, long tick)
{
    return time > 0 && tick == lround(time / TICK);
}

/* What happens to the robot, unknown to the flight program. */
static void disturb(const Flight *flight, const Scenario *scenario, long tick)
{
    if (is_due(scenario->latch_fails, tick)) {
        set(flight, "enabled.grip", 0);
        set(flight, "enabled.lock", 0);
    }
    if (is_due(scenario->push_begins, tick))
        set(flight, "push", 10);
    if (is_due(scenario->tow_begins, tick))
        set(flight, "enabled.tow", 1);
}

static Outcome fly(const pf_model *model, Scenario scenario)
{
    Flight flight = begin(model);
    Outcome outcome = {0};
    printf("%s\n", scenario.title);
    for (long tick = 0; tick <= lround(scenario.duration / TICK); tick++) {
        int changes;
        measure(&flight);
        must(pf_monitor_step(flight.monitor, &changes, &error));
        if (changes > 0)
            react(&flight, get(&flight, "t"), &outcome);

        must(pf_monitor_step(flight.truth, NULL, &error));
        double change =
            fmax(pf_monitor_size(flight.truth, flight.linear), pf_monitor_size(flight.truth, flight.angular));
        outcome.momentum_change = fmax(outcome.momentum_change, change);
        if (get(&flight, "phase") == 0)
            outcome.contact = get(&flight, "t");

        disturb(&flight, &scenario, tick);
        must(pf_step(flight.robot, TICK, &error));
        if (pf_prepare_would_pay(flight.robot)) /* the only call here that allocates, and it can wait */
            must(pf_prepare(flight.robot, &error));
    }
    outcome.gap = get(&flight, "gap");
    printf("  the momenta changed by at most %.1e\n", outcome.momentum_change);
    end(&flight);
    return outcome;
}

/* The monitor waits PATIENCE ticks, and a slip needs a few more to grow past its tolerance. */
static bool soon_after(double seen, double happened)
{
    return seen >= happened + (PATIENCE - 0.5) * TICK && seen <= happened + 4 * PATIENCE * TICK;
}

int main(int argc, char **argv)
{
    pf_model *model;
    must(pf_model_open(argc > 1 ? argv[1] : "examples/capture.pf", NULL, &model, &error));
    if (pf_count(model, PF_COORDINATE) > MOST_VALUES)
        return EXIT_FAILURE;

    Outcome slip = fly(model, (Scenario){"The latch fails at 7 s", .duration = 22, .latch_fails = 7});
    Outcome push = fly(model, (Scenario){"The hand is pushed with 10 N from 8 s", .duration = 9, .push_begins = 8});
    Outcome tow = fly(model, (Scenario){"The target is held to a velocity from 8 s", .duration = 9, .tow_begins = 8});
    pf_model_free(model);

    bool as_expected = soon_after(slip.grasped, slip.contact) && soon_after(slip.lost, 7) && slip.outside_force == 0 &&
                       slip.momentum_change < 1e-6 && fabs(slip.gap - 0.3) < 1e-4;
    as_expected &= soon_after(push.outside_force, 8) && push.lost == 0 && push.momentum_change >= 10;
    as_expected &= soon_after(tow.outside_force, 8) && tow.lost == 0;
    return as_expected ? EXIT_SUCCESS : EXIT_FAILURE;
}
