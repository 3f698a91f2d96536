/* A controller is designed on a nominal model, and drives a plant with other masses: a lift and its counterweight.
 * Each millisecond it reads the plant's state and gives a motor force. Nothing in that loop allocates. */
#include <pfaff.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char LIFT[] = "param m_car = 600, m_weight = 500, g = 9.81, w = 8\n"
                           "input motor = 0\n"
                           "coord car, weight\n"
                           "kinetic (m_car*car'^2 + m_weight*weight'^2)/2\n"
                           "potential g*(m_car*car + m_weight*weight)\n"
                           "force car = motor\n"
                           "constraint rope: car + weight = 0\n"
                           "track ride(kp = w^2, kd = 2*w): car = 3*(1 - (1 + 2*t)*exp(-2*t))\n"
                           "actuate car\n";

static pf_error error;

static void must(pf_status status)
{
    if (status != PF_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static int index_of(const pf_model *model, const char *name)
{
    int index;
    must(pf_find(model, name, NULL, &index, &error));
    return index;
}

static void measure(pf_workspace *plant, pf_workspace *controller)
{
    const pf_kind measured[] = {PF_TIME, PF_COORDINATE, PF_SPEED};
    for (int i = 0; i < 3; i++) {
        double values[2];
        must(pf_get(plant, measured[i], values, &error));
        must(pf_set(controller, measured[i], values, &error));
    }
}

int main(void)
{
    pf_model *model;
    pf_workspace *controller, *plant;
    must(pf_model_parse(LIFT, "lift.pf", NULL, &model, &error));
    must(pf_workspace_new(model, PF_BACKEND_AUTO, &controller, &error));
    must(pf_workspace_new(model, PF_BACKEND_AUTO, &plant, &error));
    must(pf_start(controller, &error));

    /* The plant carries passengers, and feels only the motor, not the requirement. */
    must(pf_assign(plant, "m_car=760", &error));
    must(pf_start(plant, &error));
    must(pf_set_one(plant, PF_ENABLED, index_of(model, "enabled.ride"), 0, &error));
    must(pf_prepare(plant, &error));

    const int control = index_of(model, "control.car"), motor = index_of(model, "motor");
    for (int tick = 0; tick < 15000; tick++) {
        double force;
        measure(plant, controller);
        must(pf_get_one(controller, PF_CONTROL, control, &force, &error));
        must(pf_set_one(plant, PF_INPUT, motor, force, &error));
        must(pf_step(plant, 0.001, &error));
    }

    /* At rest the feedback, (m_car + m_weight) w^2 times the error, carries the 160 kg that the model lacks. */
    const double expected = 3 - 160 * 9.81 / (1100 * 8 * 8);
    double height;
    must(pf_get_one(plant, PF_COORDINATE, index_of(model, "car"), &height, &error));
    printf("asked for 3 m, the car stops at %.6f m; theory says %.6f m\n", height, expected);

    pf_workspace_free(plant);
    pf_workspace_free(controller);
    pf_model_free(model);
    return fabs(height - expected) <= 1e-8 ? EXIT_SUCCESS : EXIT_FAILURE;
}
