/* What each operation does to numbers. */
#include "expr/graph.h"

#include <math.h>

double op_apply(Op op, double a, double b, double c)
{
    switch (op) {
    case OP_NEG:
        return -a;
    case OP_SQRT:
        return sqrt(a);
    case OP_SIN:
        return sin(a);
    case OP_COS:
        return cos(a);
    case OP_TAN:
        return tan(a);
    case OP_ASIN:
        return asin(a);
    case OP_ACOS:
        return acos(a);
    case OP_ATAN:
        return atan(a);
    case OP_SINH:
        return sinh(a);
    case OP_COSH:
        return cosh(a);
    case OP_TANH:
        return tanh(a);
    case OP_EXP:
        return exp(a);
    case OP_LOG:
        return log(a);
    case OP_ABS:
        return fabs(a);
    case OP_FLOOR:
        return floor(a);
    case OP_SWITCH:
        return a;
    case OP_ADD:
        return a + b;
    case OP_SUB:
        return a - b;
    case OP_MUL:
        return a * b;
    case OP_DIV:
        return a / b;
    case OP_POW:
        return pow(a, b);
    case OP_ATAN2:
        return atan2(a, b);
    case OP_MIN:
        return a < b ? a : b;
    case OP_MAX:
        return a > b ? a : b;
    case OP_LESS:
        return isunordered(a, b) ? NAN : (double)(a < b);
    case OP_LESS_EQUAL:
        return isunordered(a, b) ? NAN : (double)(a <= b);
    case OP_SELECT:
        return isnan(a) ? a : a != 0 ? b : c;
    default:
        return NAN;
    }
}

double array_segment(const DataArray *array, double x)
{
    int low = 0, high = array->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (array->values[middle] <= x)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

double array_lookup(const DataArray *array, double index)
{
    return index >= 0 && index < array->count ? array->values[(int)index] : NAN;
}
