/* What an expression stands for, and the algebra on it. An operation that does not fit its operands fails the reader
 * at `place`, and gives the scalar zero. */
#ifndef READ_PF_VALUE_H
#define READ_PF_VALUE_H

#include "expr/rotation.h"

typedef struct Reader Reader;

typedef enum Form { FORM_SCALAR, FORM_VECTOR, FORM_ROW, FORM_MATRIX, FORM_CONDITION } Form;

enum { SMALL_VALUE = 9 };

typedef struct Value {
    Form form;
    int rows, columns;
    Expr small[SMALL_VALUE]; /* the elements by rows, if they fit */
    Expr *large;             /* or else these, which copies share */
    bool is_rotation;        /* made of rotations alone, so that `spin` is known */
    bool is_attitude;        /* an `attitude` itself, and then `spin` holds its speeds */
    Vec3 spin;
} Value;

static inline int value_count(const Value *value)
{
    return value->rows * value->columns;
}

static inline const Expr *value_elements(const Value *value)
{
    return value->large ? value->large : value->small;
}

/* These two ignore a place that the value lacks, as a value that failed does. */
static inline Expr value_at(const Value *value, int index)
{
    return index < value_count(value) ? value_elements(value)[index] : EXPR_ZERO;
}

static inline void value_set(Value *value, int index, Expr element)
{
    if (index < value_count(value))
        (value->large ? value->large : value->small)[index] = element;
}

static inline Value value_of_scalar(Expr e)
{
    return (Value){.form = FORM_SCALAR, .rows = 1, .columns = 1, .small = {e}};
}

Value value_of_condition(Expr holds);
Value value_of_vec3(Vec3 vector);
Value value_of_mat3(Mat3 matrix);
Value value_of_rotation(Rotation rotation);
Value value_zeros(Reader *reader, Form form, int rows, int columns);
Uses value_uses(const Graph *graph, const Value *value);

/* "a scalar", "a vector of 3", "a 2 by 3 matrix": for messages. */
typedef struct ShapeText {
    char text[48];
} ShapeText;

ShapeText value_shape(const Value *value);

/* Each fails the reader with "`what` must be ..." unless the value has that form. */
bool require_numeric(Reader *reader, const Value *value, Place place, const char *what);
bool require_vector(Reader *reader, const Value *value, Place place, const char *what);
Expr as_scalar(Reader *reader, const Value *value, Place place, const char *what);
Expr as_condition(Reader *reader, const Value *value, Place place, const char *what);
int as_whole(Reader *reader, const Value *value, Place place, const char *what);
Vec3 as_vec3(Reader *reader, const Value *value, Place place, const char *what);
Mat3 as_mat3(Reader *reader, const Value *value, Place place, const char *what);

/* Judges only a constant. */
void require_not_negative(Reader *reader, Expr e, Place place, const char *what);

/* A matrix that is not made of rotations is tested once the model is whole. */
Rotation as_rotation(Reader *reader, const Value *value, Place place, const char *what);

/* Gives both sides of an equation one shape, by repeating a scalar. */
bool match_sides(Reader *reader, Value *left, Value *right, Place place);

/* `op` is OP_ADD or OP_SUB. */
Value value_sum(Reader *reader, Op op, const Value *a, const Value *b, Place place);
Value value_negative(Reader *reader, const Value *a, Place place);
Value value_product(Reader *reader, const Value *a, const Value *b, Place place);
Value value_quotient(Reader *reader, const Value *a, const Value *b, Place place);
Value value_transpose(Reader *reader, const Value *a);
Value value_inverse(Reader *reader, const Value *a, Place place);
Value value_rate(Reader *reader, const Value *a, Place place);

#endif
