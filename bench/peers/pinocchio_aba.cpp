// Pinocchio's articulated-body algorithm. Usage: pinocchio_aba URDF fixed|free local|world
// A state is q, v and the torques; its answer is the acceleration.
#include "worker.h"

#include <pinocchio/algorithm/aba.hpp>
#include <pinocchio/parsers/urdf.hpp>

#include <string>

namespace
{

struct Robot {
    pinocchio::Model model;
    pinocchio::Data data;
    pinocchio::Convention convention;
};

void names(void *context)
{
    for (const std::string &name : static_cast<Robot *>(context)->model.names)
        say_name(name.c_str());
}

void run(void *context, const double *numbers, size_t count, int answering)
{
    using Values = Eigen::Map<const Eigen::VectorXd>;
    using Argument = Eigen::Ref<const Eigen::VectorXd>; // the packaged library holds aba for this type
    Robot &robot = *static_cast<Robot *>(context);
    const int nq = robot.model.nq, nv = robot.model.nv;
    for (const double *state = numbers; state < numbers + count; state += nq + 2 * nv) {
        const Argument q = Values(state, nq), v = Values(state + nq, nv), torques = Values(state + nq + nv, nv);
        pinocchio::aba(robot.model, robot.data, q, v, torques, robot.convention);
        if (answering)
            say_numbers(robot.data.ddq.data(), nv);
    }
}

} // namespace

int main(int argc, char **argv)
try {
    if (argc != 4)
        give_up("usage: pinocchio_aba URDF fixed|free local|world");
    Robot robot;
    if (std::string(argv[2]) == "free")
        pinocchio::urdf::buildModel(argv[1], pinocchio::JointModelFreeFlyer(), robot.model);
    else
        pinocchio::urdf::buildModel(argv[1], robot.model);
    robot.data = pinocchio::Data(robot.model);
    robot.convention = std::string(argv[3]) == "world" ? pinocchio::Convention::WORLD : pinocchio::Convention::LOCAL;
    return serve({&robot, names, run});
} catch (const std::exception &error) {
    give_up(error.what());
}
