// Pinocchio's centroidal momentum of a free-floating robot. Usage: pinocchio_momentum URDF
// A state is q and v; its answer is P, L about the mass centre, and that centre.
#include "worker.h"

#include <pinocchio/algorithm/centroidal.hpp>
#include <pinocchio/parsers/urdf.hpp>

#include <string>

namespace
{

struct Robot {
    pinocchio::Model model;
    pinocchio::Data data;
};

void names(void *context)
{
    for (const std::string &name : static_cast<Robot *>(context)->model.names)
        say_name(name.c_str());
}

void run(void *context, const double *numbers, size_t count, int answering)
{
    using Values = Eigen::Map<const Eigen::VectorXd>;
    using Argument = Eigen::Ref<const Eigen::VectorXd>; // the packaged library holds its algorithms for this type
    Robot &robot = *static_cast<Robot *>(context);
    const int nq = robot.model.nq, nv = robot.model.nv;
    for (const double *state = numbers; state < numbers + count; state += nq + nv) {
        const Argument q = Values(state, nq), v = Values(state + nq, nv);
        const pinocchio::Force &momentum = pinocchio::computeCentroidalMomentum(robot.model, robot.data, q, v);
        if (answering) {
            say_numbers(momentum.toVector().data(), 6);
            say_numbers(robot.data.com[0].data(), 3);
        }
    }
}

} // namespace

int main(int argc, char **argv)
try {
    if (argc != 2)
        give_up("usage: pinocchio_momentum URDF");
    Robot robot;
    pinocchio::urdf::buildModel(argv[1], pinocchio::JointModelFreeFlyer(), robot.model);
    robot.data = pinocchio::Data(robot.model);
    return serve({&robot, names, run});
} catch (const std::exception &error) {
    give_up(error.what());
}
