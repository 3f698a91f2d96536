/* Sums over the whole mechanism. `graph` is the mechanism's, or a copy of it. */
#ifndef MECHANISM_TOTALS_H
#define MECHANISM_TOTALS_H

#include "mechanism/mechanism.h"

Expr total_mass(Graph *graph, const Mechanism *mechanism);
Vec3 total_mass_center(Graph *graph, const Mechanism *mechanism);
Vec3 total_momentum(Graph *graph, const Mechanism *mechanism);
Vec3 total_angular_momentum(Graph *graph, const Mechanism *mechanism); /* about the world origin */

/* One body's share of the Lagrangian, with gravity. */
Expr body_lagrangian(Graph *graph, const Mechanism *mechanism, const Body *body);

/* The energy function of the whole Lagrangian, bodies and gravity included. */
Expr total_energy(Graph *graph, const Mechanism *mechanism);

#endif
