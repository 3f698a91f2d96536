// The models of bench/models, as Simbody's.
#ifndef BENCH_SIMBODY_MODELS_HPP
#define BENCH_SIMBODY_MODELS_HPP

#include <Simbody.h>

struct Mechanism {
    SimTK::MultibodySystem system;
    SimTK::SimbodyMatterSubsystem matter{system};
    SimTK::GeneralForceSubsystem forces{system};
};

// q is the quaternion and the sphere's centre; u is the angular and the linear velocity, in world axes.
void build_ball(Mechanism &mechanism);

// q is the cart's heading, its x and y, and each trailer's angle to the one ahead.
void build_trailers(Mechanism &mechanism, int trailers);

// q is yaw, x, y, lean and roll.
void build_disc(Mechanism &mechanism);

// q is beta, Theta, gamma, delta, Phi, epsilon and Omega.
void build_squeezer(Mechanism &mechanism);

#endif
