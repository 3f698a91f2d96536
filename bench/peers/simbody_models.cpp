#include "simbody_models.hpp"

using namespace SimTK;

namespace
{

const Real g = 9.81;

using Velocities = Array_<SpatialVec, ConstrainedBodyIndex>;
using Speeds = Array_<Real, ConstrainedUIndex>;

Body::Rigid rigid(Real mass, const Vec3 &center, const Inertia &about_center)
{
    return Body::Rigid(MassProperties(mass, center, about_center.shiftFromMassCenter(center, mass)));
}

// x' = r roll' cos(yaw) and y' = r roll' sin(yaw). Simbody has no constraint for a rolling edge, and one on the
// mobilities is the cheapest that it can be given.
class Rolling : public Constraint::Custom::Implementation
{
  public:
    Rolling(SimbodyMatterSubsystem &matter, const MobilizedBody &contact, const MobilizedBody &disc, Real radius)
        : Implementation(matter, 0, 2, 0), planar(addConstrainedMobilizer(contact)),
          axle(addConstrainedMobilizer(disc)), r(radius)
    {
    }

    Implementation *clone() const override
    {
        return new Rolling(*this);
    }

    void calcVelocityErrors(const State &state, const Velocities & /*bodies*/, const Speeds &u,
                            Array_<Real> &errors) const override
    {
        const Vec2 ahead = heading(state);
        const Real roll = getOneU(state, u, axle, MobilizerUIndex(0));
        for (int i = 0; i < 2; i++)
            errors[i] = getOneU(state, u, planar, MobilizerUIndex(1 + i)) - r * roll * ahead[i];
    }

    void calcVelocityDotErrors(const State &state, const Velocities & /*bodies*/, const Speeds &udot,
                               Array_<Real> &errors) const override
    {
        const Vec2 ahead = heading(state), left(-ahead[1], ahead[0]);
        const Real turning =
            getOneUFromState(state, planar, MobilizerUIndex(0)) * getOneUFromState(state, axle, MobilizerUIndex(0));
        const Vec2 rolled = r * (getOneUDot(state, udot, axle, MobilizerUIndex(0)) * ahead + turning * left);
        for (int i = 0; i < 2; i++)
            errors[i] = getOneUDot(state, udot, planar, MobilizerUIndex(1 + i)) - rolled[i];
    }

    void addInVelocityConstraintForces(const State &state, const Array_<Real> &multipliers, Velocities & /*bodies*/,
                                       Speeds &forces) const override
    {
        const Vec2 ahead = heading(state);
        for (int i = 0; i < 2; i++) {
            addInOneMobilityForce(state, planar, MobilizerUIndex(1 + i), multipliers[i], forces);
            addInOneMobilityForce(state, axle, MobilizerUIndex(0), -r * ahead[i] * multipliers[i], forces);
        }
    }

  private:
    Vec2 heading(const State &state) const
    {
        const Real yaw = getOneQFromState(state, planar, MobilizerQIndex(0));
        return {std::cos(yaw), std::sin(yaw)};
    }

    ConstrainedMobilizerIndex planar, axle;
    Real r;
};

MobilizedBody::Pin pinned(MobilizedBody &parent, const Vec2 &at, Real mass, Real inertia, const Vec2 &center)
{
    return {parent, Transform(at.append1(0)), rigid(mass, center.append1(0), Inertia(inertia)), Transform()};
}

// Two rows, where a ball joint would bring a third that is zero.
void join_in_plane(MobilizedBody &one, const Vec2 &on_one, MobilizedBody &other, const Vec2 &on_other)
{
    const Constraint::PointInPlane along_x(one, UnitVec3(XAxis), on_one[0], other, on_other.append1(0));
    const Constraint::PointInPlane along_y(one, UnitVec3(YAxis), on_one[1], other, on_other.append1(0));
}

} // namespace

void build_ball(Mechanism &mechanism)
{
    const Real r = 0.1;
    MobilizedBody &ground = mechanism.matter.updGround();
    const Force::UniformGravity gravity(mechanism.forces, mechanism.matter, Vec3(0, 0, -g));
    MobilizedBody::Free ball(ground, rigid(2, Vec3(0.01, 0.02, -0.015), Inertia(0.006, 0.007, 0.009)));
    const Constraint::SphereOnPlaneContact rolling(ground, Transform(), ball, Vec3(0), r, true);
}

void build_trailers(Mechanism &mechanism, int trailers)
{
    const Real hitch = 1.5;
    MobilizedBody &ground = mechanism.matter.updGround();
    const Force::UniformGravity gravity(mechanism.forces, mechanism.matter, Vec3(0.5, 0, -g));
    MobilizedBody ahead = MobilizedBody::Planar(ground, rigid(900, Vec3(0.8, 0, 0), Inertia(400)));
    const Constraint::NoSlip1D tyres(ahead, Vec3(0), UnitVec3(YAxis), ground, ahead);
    for (int k = 0; k < trailers; k++) {
        ahead = MobilizedBody::Pin(ahead, Transform(), rigid(300, Vec3(0.3, 0, 0), Inertia(100)), Vec3(hitch, 0, 0));
        const Constraint::NoSlip1D trailer_tyres(ahead, Vec3(0), UnitVec3(YAxis), ground, ahead);
    }
}

void build_disc(Mechanism &mechanism)
{
    const Real m = 2, r = 0.3;
    const Rotation z_to_x(Pi / 2, YAxis), z_to_y(-Pi / 2, XAxis); // a pin turns about its z
    const Force::UniformGravity gravity(mechanism.forces, mechanism.matter, Vec3(0, 0, -g));
    MobilizedBody::Planar contact(mechanism.matter.updGround(), Body::Massless());
    MobilizedBody::Pin plane(contact, z_to_x, Body::Massless(), z_to_x);
    const MobilizedBody::Pin disc(plane, Transform(z_to_y, Vec3(0, 0, r)),
                                  rigid(m, Vec3(0), m * r * r * Inertia(0.25, 0.5, 0.25)), z_to_y);
    const Constraint::Custom rolling(new Rolling(mechanism.matter, contact, disc, r));
}

void build_squeezer(Mechanism &mechanism)
{
    const Vec2 A(-0.06934, -0.00227), B(-0.03635, 0.03273), C(0.014, 0.072), E(-0.028, 0);
    MobilizedBody &ground = mechanism.matter.updGround();
    MobilizedBody::Pin k1 = pinned(ground, {0, 0}, 0.04325, 2.194e-6, {0.00092, 0});
    MobilizedBody::Pin k2 = pinned(k1, {0.007, 0}, 0.00365, 4.410e-7, {-0.0115, 0});
    MobilizedBody::Pin k3 = pinned(ground, B, 0.02373, 5.255e-6, {0.01043, -0.01874});
    MobilizedBody::Pin k5 = pinned(ground, A, 0.07050, 1.169e-5, {0.02308, 0.00916});
    MobilizedBody::Pin k4 = pinned(k5, {0.04, 0}, 0.00706, 5.667e-7, {0, 0.01421 - 0.02});
    MobilizedBody::Pin k7 = pinned(ground, A, 0.05498, 1.912e-5, {-0.00449, -0.01228});
    MobilizedBody::Pin k6 = pinned(k7, {0, -0.04}, 0.00706, 5.667e-7, {0.02 - 0.01421, 0});
    join_in_plane(k2, E, k3, {0, -0.035});
    join_in_plane(k2, E, k4, {0, -0.02});
    join_in_plane(k2, E, k6, {0.02, 0});
    const Force::MobilityConstantForce motor(mechanism.forces, k1, 0.033);
    const Force::TwoPointLinearSpring spring(mechanism.forces, k3, Vec3(0.02, -0.018, 0), ground, C.append1(0), 4530,
                                             0.07785);
}
