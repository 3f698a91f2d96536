/* Vectors and matrices of three dimensions, as expressions. */
#ifndef EXPR_VECTOR_H
#define EXPR_VECTOR_H

#include "expr/graph.h"

typedef struct Vec3 {
    Expr at[3];
} Vec3;

typedef struct Mat3 {
    Expr at[3][3]; /* by rows */
} Mat3;

Vec3 vec3_constant(Graph *graph, const double values[3]);
Vec3 vec3_add(Graph *graph, Vec3 a, Vec3 b);
Vec3 vec3_sub(Graph *graph, Vec3 a, Vec3 b);
Vec3 vec3_scale(Graph *graph, Expr factor, Vec3 a);
Vec3 vec3_cross(Graph *graph, Vec3 a, Vec3 b);
Expr vec3_dot(Graph *graph, Vec3 a, Vec3 b);
Vec3 vec3_rate(Graph *graph, Vec3 a);

Mat3 mat3_identity(void);
Mat3 mat3_constant(Graph *graph, const double by_rows[9]);
Mat3 mat3_transpose(Mat3 a);
Mat3 mat3_mul(Graph *graph, Mat3 a, Mat3 b);
Vec3 mat3_apply(Graph *graph, Mat3 a, Vec3 v);

#endif
