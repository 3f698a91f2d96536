/* MuJoCo's forward dynamics, with only the stages that the accelerations need. Usage: mujoco_forward URDF
 * A state is qpos, qvel and the torques; its answer is qacc. */
#include "worker.h"

#include <mujoco/mujoco.h>

typedef struct Robot {
    mjModel *model;
    mjData *data;
} Robot;

static void names(void *context)
{
    const mjModel *model = ((Robot *)context)->model;
    for (int joint = 0; joint < model->njnt; joint++)
        say_name(mj_id2name(model, mjOBJ_JOINT, joint));
}

static void run(void *context, const double *numbers, size_t count, int answering)
{
    const mjModel *model = ((Robot *)context)->model;
    mjData *data = ((Robot *)context)->data;
    int nq = (int)model->nq, nv = (int)model->nv;
    for (const double *state = numbers; state < numbers + count; state += nq + 2 * nv) {
        mju_copy(data->qpos, state, nq);
        mju_copy(data->qvel, state + nq, nv);
        mj_kinematics(model, data);
        mj_comPos(model, data);
        mj_crb(model, data);
        mj_factorM(model, data);
        mj_comVel(model, data);
        mj_rne(model, data, 0, data->qfrc_bias);
        mju_sub(data->qfrc_smooth, state + nq + nv, data->qfrc_bias, nv);
        mj_solveM(model, data, data->qacc, data->qfrc_smooth, 1);
        if (answering)
            say_numbers(data->qacc, (size_t)nv);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2)
        give_up("usage: mujoco_forward URDF");
    char error[1000];
    Robot robot = {mj_loadXML(argv[1], NULL, error, sizeof error), NULL};
    if (!robot.model)
        give_up(error);
    robot.data = mj_makeData(robot.model);
    return serve((Job){&robot, names, run});
}
