/* How large a model's text may be. docs/limits.md states each of these, and none may ever be lowered. */
#ifndef READ_PF_LIMITS_H
#define READ_PF_LIMITS_H

enum {
    MAX_TEXT_BYTES = 16 << 20,
    MAX_TOKENS = 2000000,
    MAX_NESTING = 200, /* brackets, signs, powers and calls together: the parser recurses on them */
    MAX_LOOP_NESTING = 32,
    MAX_FUNCTION_PARAMETERS = 64,
    MAX_FAMILY_INDICES = 8,
    MAX_WHOLE = 1000000,    /* the size of a `const`, an index or a loop's bound */
    MAX_ELEMENTS = 1000000, /* of one matrix */
    MAX_NAME_BYTES = 255,   /* with its indices */
    MAX_NUMBER_BYTES = 400,

    /* A step is a token read, each time that a loop or call passes it, or an operation on a matrix element. This
     * bounds time and memory whatever the text does. What the model keeps (a name, a row) costs more. Raising a cost
     * lowers the limit. */
    MAX_STEPS = 5000000, /* in all passes over the text */
    STEPS_PER_ITEM = 20,
    STEPS_PER_FILE = 1000,
    BYTES_PER_STEP = 4 /* of an imported file */
};

#endif
