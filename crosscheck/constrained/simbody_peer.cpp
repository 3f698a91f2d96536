// Simbody's side. Usage: simbody_peer FILE DURATION
// It builds the mechanism that peer.py has described in FILE, moves its speeds onto the constraints, and follows its
// motion. For the start and for the end it prints a line each of: q; u; u'; M; G; and each constraint's force.
#include "simbody_disc.hpp"

#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

using namespace SimTK;

namespace
{

// The comparison is to 1e-9, so a state must be this near its constraints, and a step this near the truth.
const Real ON_CONSTRAINTS = 1e-13, ACCURACY = 1e-12;

// sum of (linear[i] x[i] + square[i] x[i]^2) - constant
class Quadric : public Function
{
  public:
    Quadric(const Vec2 &of_x, const Vec2 &of_square, Real value) : linear(of_x), square(of_square), constant(value)
    {
    }

    Real calcValue(const Vector &x) const override
    {
        return (linear[0] + square[0] * x[0]) * x[0] + (linear[1] + square[1] * x[1]) * x[1] - constant;
    }

    Real calcDerivative(const Array_<int> &by, const Vector &x) const override
    {
        if (by.size() == 1)
            return linear[by[0]] + 2 * square[by[0]] * x[by[0]];
        return by[0] == by[1] ? 2 * square[by[0]] : 0;
    }

    int getArgumentSize() const override
    {
        return 2;
    }

    int getMaxDerivativeOrder() const override
    {
        return 2;
    }

  private:
    Vec2 linear, square;
    Real constant;
};

// Each call takes the next numbers of the file. Braces around arguments make C++ read them from left to right.
class Reader
{
  public:
    explicit Reader(const char *path) : file(path)
    {
    }

    bool has_word(std::string &word)
    {
        return static_cast<bool>(file >> word);
    }

    Real number()
    {
        Real value = 0;
        if (!(file >> value))
            throw std::runtime_error("the description lacks a number");
        return value;
    }

    Vec3 vector()
    {
        return Vec3{number(), number(), number()};
    }

    UnitVec3 direction()
    {
        return UnitVec3(vector());
    }

    Transform frame()
    {
        Mat44 matrix;
        for (int i = 0; i < 16; i++)
            matrix(i / 4, i % 4) = number();
        return {Rotation(matrix.getSubMat<3, 3>(0, 0), true), matrix.col(3).getSubVec<3>(0)};
    }

    void append(std::vector<Real> &values)
    {
        for (int count = static_cast<int>(number()); count > 0; count--)
            values.push_back(number());
    }

  private:
    std::ifstream file;
};

class Mechanism
{
  public:
    explicit Mechanism(const char *path) : in(path)
    {
        for (std::string word; in.has_word(word);) {
            if (word == "body")
                add_body();
            else if (word == "constraint")
                add_constraint();
            else
                add_force(word);
        }
    }

    State start()
    {
        State state = system.realizeTopology();
        system.realizeModel(state);
        state.updQ() = Vector(static_cast<int>(q.size()), q.data());
        state.updU() = Vector(static_cast<int>(u.size()), u.data());
        return state;
    }

    State after(const State &start, Real duration) const
    {
        RungeKuttaFeldbergIntegrator integrator(system);
        integrator.setAccuracy(ACCURACY);
        integrator.setConstraintTolerance(ACCURACY);
        integrator.setProjectEveryStep(true);
        integrator.setAllowInterpolation(false);
        integrator.setInternalStepLimit(20000);
        integrator.initialize(start);
        while (integrator.getTime() < duration)
            if (integrator.stepTo(duration) == Integrator::ReachedStepLimit)
                throw std::runtime_error("too many steps");
        return integrator.getState();
    }

    void project_and_print(State &state) const
    {
        system.project(state, ON_CONSTRAINTS);
        system.realize(state, Stage::Acceleration);
        Matrix M, G, efforts(matter.getNumConstraints(), state.getNU());
        matter.calcM(state, M);
        matter.calcG(state, G);
        for (ConstraintIndex i(0); i < matter.getNumConstraints(); ++i) {
            const Constraint &constraint = matter.getConstraint(i);
            Vector own(state.getNMultipliers(), 0.0);
            constraint.setMyPartInConstraintSpaceVector(state, constraint.getMultipliersAsVector(state), own);
            own *= -1; // its multipliers stand beside M u', and not beside the applied forces
            const Vector force = ~G * own;
            for (int k = 0; k < force.size(); k++)
                efforts(i, k) = force[k];
        }
        for (const Matrix &values :
             {Matrix(state.getQ()), Matrix(state.getU()), Matrix(state.getUDot()), M, G, efforts}) {
            for (int i = 0; i < values.nelt(); i++)
                std::cout << values(i / values.ncol(), i % values.ncol()) << ' ';
            std::cout << '\n';
        }
    }

  private:
    MobilizedBody &body()
    {
        return matter.updMobilizedBody(MobilizedBodyIndex(static_cast<int>(in.number())));
    }

    void add_body()
    {
        std::string joint;
        in.has_word(joint);
        MobilizedBody &parent = body();
        const Transform mount = in.frame(), same;
        const Real mass = in.number();
        const Vec3 center = in.vector();
        const Inertia central{in.vector(), in.vector()};
        const Body::Rigid rigid(MassProperties(mass, center, central.shiftFromMassCenter(center, mass)));
        if (joint == "weld")
            MobilizedBody::Weld{parent, mount, rigid, same};
        else if (joint == "pin")
            MobilizedBody::Pin{parent, mount, rigid, same};
        else if (joint == "slider")
            MobilizedBody::Slider{parent, mount, rigid, same};
        else if (joint == "ball")
            MobilizedBody::Ball{parent, mount, rigid, same};
        else
            MobilizedBody::Free{parent, mount, rigid, same};
        in.append(q);
        in.append(u);
    }

    void add_force(const std::string &kind)
    {
        if (kind == "gravity") {
            Force::UniformGravity{forces, matter, in.vector()};
        } else if (kind == "effort") {
            Force::MobilityConstantForce{forces, body(), MobilizerUIndex(0), in.number()};
        } else if (kind == "spring") {
            Force::TwoPointLinearSpring{forces, body(), in.vector(), body(), in.vector(), in.number(), in.number()};
        } else if (kind == "push") {
            const MobilizedBody &pushed = body();
            const Force::ConstantForce force{forces, pushed, in.vector(), in.vector()};
            const Force::ConstantTorque torque{forces, pushed, in.vector()};
        } else {
            throw std::runtime_error("unknown force " + kind);
        }
    }

    void add_constraint()
    {
        std::string kind;
        in.has_word(kind);
        MobilizedBody &a = body();
        MobilizedBody &b = body();
        if (kind == "ball")
            Constraint::Ball{a, in.vector(), b, in.vector()};
        else if (kind == "weld")
            Constraint::Weld{a, in.frame(), b, in.frame()};
        else if (kind == "rod")
            Constraint::Rod{a, in.vector(), b, in.vector(), in.number()};
        else if (kind == "plane")
            Constraint::PointInPlane{a, in.direction(), in.number(), b, in.vector()};
        else if (kind == "line")
            Constraint::PointOnLine{a, in.direction(), in.vector(), b, in.vector()};
        else if (kind == "angle")
            Constraint::ConstantAngle{a, in.direction(), b, in.direction(), in.number()};
        else if (kind == "skate")
            Constraint::NoSlip1D{b, in.vector(), in.direction(), a, b};
        else if (kind == "sphere_on_plane")
            Constraint::SphereOnPlaneContact{a, in.frame(), b, in.vector(), in.number(), in.number() != 0};
        else if (kind == "sphere_on_sphere")
            Constraint::SphereOnSphereContact{a,           in.vector(), in.number(),     b,
                                              in.vector(), in.number(), in.number() != 0};
        else if (kind == "disc")
            Constraint::Custom{
                new RollingDisc{a, in.frame(), b, in.vector(), in.vector(), in.number(), in.number() != 0}};
        else
            add_joint_constraint(kind, a, b);
    }

    void add_joint_constraint(const std::string &kind, MobilizedBody &a, MobilizedBody &b)
    {
        const std::vector<MobilizedBodyIndex> both{a.getMobilizedBodyIndex(), b.getMobilizedBodyIndex()};
        const std::vector<MobilizerQIndex> positions(2, MobilizerQIndex(0));
        const std::vector<MobilizerUIndex> speeds(2, MobilizerUIndex(0));
        const Real first = in.number();
        const Vec2 none(0);
        if (kind == "gear")
            Constraint::CoordinateCoupler{matter, new Quadric({1, -first}, none, in.number()), both, positions};
        else if (kind == "belt")
            Constraint::SpeedCoupler{matter, new Quadric({1, -first}, none, 0), both, speeds};
        else if (kind == "cone")
            Constraint::SpeedCoupler{matter, new Quadric(none, {1, first}, in.number()), both, speeds};
        else if (kind == "speed")
            Constraint::ConstantSpeed{b, first};
        else if (kind == "acceleration")
            Constraint::ConstantAcceleration{b, first};
        else if (kind == "shake")
            Constraint::PrescribedMotion{matter, new Function::Sinusoid{first, in.number(), in.number()}, both[1],
                                         positions[1]};
        else
            throw std::runtime_error("unknown constraint " + kind);
    }

    Reader in;
    MultibodySystem system;
    SimbodyMatterSubsystem matter{system};
    GeneralForceSubsystem forces{system};
    std::vector<Real> q, u;
};

} // namespace

int main(int count, char **arguments)
{
    try {
        if (count != 3)
            throw std::runtime_error("usage: simbody_peer FILE DURATION");
        std::cout.precision(17);
        Mechanism mechanism(arguments[1]);
        State start = mechanism.start();
        mechanism.project_and_print(start);
        State end = mechanism.after(start, std::stod(arguments[2]));
        mechanism.project_and_print(end);
        return 0;
    } catch (const std::exception &failure) {
        std::cerr << failure.what() << '\n';
        return 1;
    }
}
