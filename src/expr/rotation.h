/* Rotations that carry their angular velocity, composed factor by factor: far fewer operations than R'R^T. */
#ifndef EXPR_ROTATION_H
#define EXPR_ROTATION_H

#include "expr/vector.h"

typedef struct Rotation {
    Mat3 matrix; /* takes body axes to world axes */
    Vec3 spin;   /* angular velocity, in body axes */
} Rotation;

Rotation rotation_identity(void);
Rotation rotation_about(Graph *graph, Vec3 unit_axis, Expr angle);
Mat3 rotation_matrix_about(Graph *graph, Vec3 unit_axis, Expr angle); /* needs no rates */

/* From (w, x, y, z) and the body rates. Defines the rates of the quaternion and of the matrix. */
Rotation rotation_of_quaternion(Graph *graph, const Expr quaternion[4], Vec3 spin);

/* For a matrix whose factors are unknown. */
Rotation rotation_of_matrix(Graph *graph, Mat3 matrix);
Rotation rotation_compose(Graph *graph, Rotation outer, Rotation inner);
Rotation rotation_inverse(Graph *graph, Rotation rotation);

/* The unit quaternion (w, x, y, z) with w >= 0. */
void rotation_quaternion(Graph *graph, Mat3 matrix, Expr quaternion[4]);

/* Axis times angle, with two smooth rates through the angle 0. */
Vec3 rotation_vector(Graph *graph, Rotation rotation);

#endif
