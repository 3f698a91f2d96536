// The one constraint that Simbody lacks.
#ifndef CROSSCHECK_SIMBODY_DISC_HPP
#define CROSSCHECK_SIMBODY_DISC_HPP

#include <Simbody.h>

// A thin disc that rolls on the plane z = 0 of a frame of the floor. With n the plane's normal, k the disc's axis and
// c its centre, the lowest point of the rim is
//
//   P = c - r d,   d = m / |m|,   m = n - (n.k) k
//
// The row on positions is P's height. The two on speeds are the slip along the plane's x and y: the velocity of the
// disc's matter at P, less the floor's. Where the joints keep the height already, its row is left out: Simbody
// would take the rounding in it for a constraint.
class RollingDisc : public SimTK::Constraint::Custom::Implementation
{
    using Real = SimTK::Real;
    using Vec3 = SimTK::Vec3;
    using State = SimTK::State;
    using Reals = SimTK::Array_<Real>;
    using Poses = SimTK::Array_<SimTK::Transform, SimTK::ConstrainedBodyIndex>;
    using Spatials = SimTK::Array_<SimTK::SpatialVec, SimTK::ConstrainedBodyIndex>;
    using Positions = SimTK::Array_<Real, SimTK::ConstrainedQIndex>;
    using Speeds = SimTK::Array_<Real, SimTK::ConstrainedUIndex>;

  public:
    RollingDisc(SimTK::MobilizedBody &floor_body, const SimTK::Transform &plane_frame, SimTK::MobilizedBody &disc_body,
                const Vec3 &disc_center, const Vec3 &disc_axis, Real radius, bool is_held_up)
        : Implementation(floor_body.updMatterSubsystem(), is_held_up ? 0 : 1, 2, 0),
          floor(addConstrainedBody(floor_body)), disc(addConstrainedBody(disc_body)), plane(plane_frame),
          center(disc_center), axis(disc_axis), r(radius)
    {
    }

    Implementation *clone() const override
    {
        return new RollingDisc(*this);
    }

    void calcPositionErrors(const State & /*state*/, const Poses &poses, const Positions & /*q*/,
                            Reals &errors) const override
    {
        errors[0] = contact(poses[floor], poses[disc]).height;
    }

    void calcPositionDotErrors(const State &state, const Spatials &velocities, const Positions & /*rates*/,
                               Reals &errors) const override
    {
        errors[0] = slip(state, velocities)[2];
    }

    void calcPositionDotDotErrors(const State &state, const Spatials &accelerations, const Positions & /*rates*/,
                                  Reals &errors) const override
    {
        errors[0] = slip_rate(state, accelerations)[2];
    }

    void addInPositionConstraintForces(const State &state, const Reals &multipliers, Spatials &forces,
                                       Positions & /*efforts*/) const override
    {
        push(state, Vec3(0, 0, multipliers[0]), forces);
    }

    void calcVelocityErrors(const State &state, const Spatials &velocities, const Speeds & /*u*/,
                            Reals &errors) const override
    {
        std::copy_n(&slip(state, velocities)[0], 2, errors.begin());
    }

    void calcVelocityDotErrors(const State &state, const Spatials &accelerations, const Speeds & /*rates*/,
                               Reals &errors) const override
    {
        std::copy_n(&slip_rate(state, accelerations)[0], 2, errors.begin());
    }

    void addInVelocityConstraintForces(const State &state, const Reals &multipliers, Spatials &forces,
                                       Speeds & /*efforts*/) const override
    {
        push(state, Vec3(multipliers[0], multipliers[1], 0), forces);
    }

  private:
    struct Contact {
        SimTK::Rotation axes; // of the plane
        Vec3 k, m, from_floor, from_disc;
        Real height;
    };

    Contact contact(const SimTK::Transform &floor_pose, const SimTK::Transform &disc_pose) const
    {
        const SimTK::Transform frame = floor_pose * plane;
        const Vec3 &n = frame.z().asVec3();
        const Vec3 k = disc_pose.R() * axis, m = n - dot(n, k) * k;
        const Vec3 P = disc_pose * center - r * m / m.norm();
        return {frame.R(), k, m, P - floor_pose.p(), P - disc_pose.p(), dot(n, P - frame.p())};
    }

    Contact contact(const State &state) const
    {
        return contact(getBodyTransformFromState(state, floor), getBodyTransformFromState(state, disc));
    }

    static Vec3 difference(const Contact &at, const SimTK::SpatialVec &of_floor, const SimTK::SpatialVec &of_disc)
    {
        return of_disc[1] + of_disc[0] % at.from_disc - of_floor[1] - of_floor[0] % at.from_floor;
    }

    Vec3 slip(const State &state, const Spatials &velocities) const
    {
        const Contact at = contact(state);
        return ~at.axes * difference(at, velocities[floor], velocities[disc]);
    }

    Vec3 slip_rate(const State &state, const Spatials &accelerations) const
    {
        const Contact at = contact(state);
        const SimTK::SpatialVec &F = getBodyVelocityFromState(state, floor), &D = getBodyVelocityFromState(state, disc);
        const Vec3 n(at.axes.z()), n_rate = F[0] % n, k_rate = D[0] % at.k, d = at.m / at.m.norm();
        const Vec3 m_rate = n_rate - (dot(n_rate, at.k) + dot(n, k_rate)) * at.k - dot(n, at.k) * k_rate;
        const Vec3 d_rate = (m_rate - dot(d, m_rate) * d) / at.m.norm();
        const Vec3 P_rate = D[1] + D[0] % (at.from_disc + r * d) - r * d_rate;
        const Vec3 rate =
            difference(at, accelerations[floor], accelerations[disc]) + D[0] % (P_rate - D[1]) - F[0] % (P_rate - F[1]);
        return ~at.axes * (rate - F[0] % difference(at, F, D));
    }

    void push(const State &state, const Vec3 &in_plane_axes, Spatials &forces) const
    {
        const Contact at = contact(state);
        const Vec3 force = at.axes * in_plane_axes;
        forces[disc] += SimTK::SpatialVec(at.from_disc % force, force);
        forces[floor] -= SimTK::SpatialVec(at.from_floor % force, force);
    }

    SimTK::ConstrainedBodyIndex floor, disc;
    SimTK::Transform plane;
    Vec3 center, axis;
    Real r;
};

#endif
