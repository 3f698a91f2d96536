#include "expr/vector.h"

#include "expr/derive.h"

Vec3 vec3_constant(Graph *graph, const double values[3])
{
    Vec3 result;
    for (int i = 0; i < 3; i++)
        result.at[i] = expr_constant(graph, values[i]);
    return result;
}

Vec3 vec3_add(Graph *graph, Vec3 a, Vec3 b)
{
    for (int i = 0; i < 3; i++)
        a.at[i] = expr_add(graph, a.at[i], b.at[i]);
    return a;
}

Vec3 vec3_sub(Graph *graph, Vec3 a, Vec3 b)
{
    for (int i = 0; i < 3; i++)
        a.at[i] = expr_sub(graph, a.at[i], b.at[i]);
    return a;
}

Vec3 vec3_scale(Graph *graph, Expr factor, Vec3 a)
{
    for (int i = 0; i < 3; i++)
        a.at[i] = expr_mul(graph, factor, a.at[i]);
    return a;
}

Vec3 vec3_cross(Graph *graph, Vec3 a, Vec3 b)
{
    Vec3 result;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        result.at[i] = expr_sub_product(graph, expr_mul(graph, a.at[j], b.at[k]), a.at[k], b.at[j]);
    }
    return result;
}

Expr vec3_dot(Graph *graph, Vec3 a, Vec3 b)
{
    Expr sum = EXPR_ZERO;
    for (int i = 0; i < 3; i++)
        sum = expr_add_product(graph, sum, a.at[i], b.at[i]);
    return sum;
}

Vec3 vec3_rate(Graph *graph, Vec3 a)
{
    for (int i = 0; i < 3; i++)
        a.at[i] = expr_rate(graph, a.at[i]);
    return a;
}

Mat3 mat3_identity(void)
{
    return (Mat3){{{EXPR_ONE, 0, 0}, {0, EXPR_ONE, 0}, {0, 0, EXPR_ONE}}};
}

Mat3 mat3_constant(Graph *graph, const double by_rows[9])
{
    Mat3 result;
    for (int i = 0; i < 9; i++)
        result.at[i / 3][i % 3] = expr_constant(graph, by_rows[i]);
    return result;
}

Mat3 mat3_transpose(Mat3 a)
{
    Mat3 result;
    for (int i = 0; i < 9; i++)
        result.at[i / 3][i % 3] = a.at[i % 3][i / 3];
    return result;
}

Vec3 mat3_apply(Graph *graph, Mat3 a, Vec3 v)
{
    Vec3 result;
    for (int i = 0; i < 3; i++)
        result.at[i] = vec3_dot(graph, (Vec3){{a.at[i][0], a.at[i][1], a.at[i][2]}}, v);
    return result;
}

Mat3 mat3_mul(Graph *graph, Mat3 a, Mat3 b)
{
    for (int j = 0; j < 3; j++) {
        Vec3 column = mat3_apply(graph, a, (Vec3){{b.at[0][j], b.at[1][j], b.at[2][j]}});
        for (int i = 0; i < 3; i++)
            b.at[i][j] = column.at[i];
    }
    return b;
}
