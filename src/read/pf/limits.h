/* How large a model's text may be. docs/language.md states each of these. */
#ifndef READ_PF_LIMITS_H
#define READ_PF_LIMITS_H

enum {
    MAX_TEXT_BYTES = 16 << 20,
    MAX_TOKENS = 2000000,
    MAX_NESTING = 200, /* brackets, signs, powers and calls together: the parser recurses on them */
    MAX_LOOP_NESTING = 32,
    MAX_FUNCTION_PARAMETERS = 64,
    MAX_WHOLE = 1000000,    /* the size of a `const`, an index or a loop's bound */
    MAX_ELEMENTS = 1000000, /* of one matrix */
    MAX_MEMBER_NAME = 256,  /* bytes in a name with its indices */
    MAX_TABLE_CELLS = 4000000,
    MAX_OPERATIONS = 4000000, /* half of what a graph holds: the equations need the rest */

    /* A step is a token read, each time that a loop or call passes it, or an operation on a matrix element. This
     * bounds time and memory whatever the text does. What the model keeps (a name, a row) costs more. */
    MAX_STEPS = 10000000, /* in one pass over the text */
    MAX_STEPS_BEFORE_LAST_PASS = 15000000,
    STEPS_PER_ITEM = 20,
    STEPS_PER_FILE = 1000,
    BYTES_PER_STEP = 8 /* of an imported file */
};

#endif
