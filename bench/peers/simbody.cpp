// Simbody's side. Usage: simbody evaluate|merson|feldberg|bdf ball|disc|squeezer|TRAILERS
//   evaluate       a state is q and u; its answer is u'
//   an integrator  the numbers are the final time, the accuracy, q and u; the answer is the final q and u, and the
//                  largest constraint residual at the end of a step
#include "simbody_models.hpp"
#include "worker.h"

#include <memory>
#include <string>

using namespace SimTK;

namespace
{

struct Side {
    Mechanism mechanism;
    State state;
    std::string job;
};

void set_state(State &state, const double *values)
{
    std::copy_n(values, state.getNQ(), &state.updQ()[0]);
    std::copy_n(values + state.getNQ(), state.getNU(), &state.updU()[0]);
}

void say(const Vector &values)
{
    say_numbers(&values[0], values.size());
}

void evaluate(void *context, const double *numbers, size_t count, int answering)
{
    Side &side = *static_cast<Side *>(context);
    for (const double *values = numbers; values < numbers + count; values += side.state.getNY()) {
        set_state(side.state, values);
        side.mechanism.system.realize(side.state, Stage::Acceleration);
        if (answering)
            say(side.state.getUDot());
    }
}

std::unique_ptr<Integrator> make_integrator(const std::string &name, const System &system)
{
    if (name == "merson")
        return std::make_unique<RungeKuttaMersonIntegrator>(system);
    if (name == "feldberg")
        return std::make_unique<RungeKuttaFeldbergIntegrator>(system);
    if (name == "bdf") // CPodes's Adams method fails on these constraints at every accuracy
        return std::make_unique<CPodesIntegrator>(system);
    give_up("unknown integrator");
}

void simulate(void *context, const double *numbers, size_t /*count*/, int answering)
{
    Side &side = *static_cast<Side *>(context);
    const double to = numbers[0];
    set_state(side.state, numbers + 2);
    const std::unique_ptr<Integrator> integrator = make_integrator(side.job, side.mechanism.system);
    integrator->setAccuracy(numbers[1]);
    integrator->setReturnEveryInternalStep(answering != 0);
    integrator->initialize(side.state);
    double residual = 0;
    while (integrator->getTime() < to) {
        integrator->stepTo(to);
        const State &state = integrator->getState();
        side.mechanism.system.realize(state, Stage::Velocity);
        residual = std::max(residual, state.getYErr().normInf());
    }
    if (answering) {
        say(integrator->getState().getY());
        say_numbers(&residual, 1);
    }
}

void build(Mechanism &mechanism, const std::string &name)
{
    if (name == "ball")
        build_ball(mechanism);
    else if (name == "disc")
        build_disc(mechanism);
    else if (name == "squeezer")
        build_squeezer(mechanism);
    else
        build_trailers(mechanism, std::stoi(name));
}

} // namespace

int main(int argc, char **argv)
try {
    if (argc != 3)
        give_up("usage: simbody JOB MODEL");
    Side side;
    side.job = argv[1];
    build(side.mechanism, argv[2]);
    side.mechanism.forces.setNumberOfThreads(1); // its pool of threads costs more than such small models gain
    side.state = side.mechanism.system.realizeTopology();
    return serve({&side, nullptr, side.job == "evaluate" ? evaluate : simulate});
} catch (const std::exception &error) {
    give_up(error.what());
}
