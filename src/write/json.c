#include "write/json.h"

/* A list or record whose closing bracket is still to come. */
typedef struct Open {
    json_t *json;
    void *member; /* the next one of a record */
    size_t done;
    bool on_one_line;
} Open;

static void write_string(Text *text, const char *string)
{
    text_add(text, "\"");
    for (const char *c = string; *c; c++) {
        if (*c == '"' || *c == '\\')
            text_printf(text, "\\%c", *c);
        else if (*c == '\n')
            text_add(text, "\\n");
        else if ((unsigned char)*c < ' ')
            text_printf(text, "\\u%04x", (unsigned)*c);
        else
            text_append(text, c, 1);
    }
    text_add(text, "\"");
}

static void write_scalar(Text *text, const json_t *json)
{
    if (json_is_string(json))
        write_string(text, json_string_value(json));
    else if (json_is_real(json))
        text_add_number(text, json_real_value(json));
    else if (json_is_integer(json))
        text_printf(text, "%" JSON_INTEGER_FORMAT, json_integer_value(json));
    else if (json_is_boolean(json))
        text_add(text, json_is_true(json) ? "true" : "false");
    else
        text_add(text, "null");
}

static bool is_branch(const json_t *json)
{
    return json_is_array(json) || json_is_object(json);
}

static Open open_branch(Text *text, json_t *json)
{
    text_add(text, json_is_array(json) ? "[" : "{");
    bool on_one_line = json_is_array(json) ? !is_branch(json_array_get(json, 0)) : json_object_size(json) == 0;
    return (Open){json, json_object_iter(json), 0, on_one_line};
}

static void new_line(Text *text, int depth)
{
    text_printf(text, "\n%*s", 2 * depth, "");
}

/* Writes what stands before the next value and gives that value, or closes the branch and gives NULL. */
static json_t *next_value(Text *text, Open *open, int depth)
{
    json_t *value = open->member ? json_object_iter_value(open->member) : json_array_get(open->json, open->done);
    if (value && open->done++ > 0)
        text_add(text, open->on_one_line ? ", " : ",");
    if (!open->on_one_line)
        new_line(text, value ? depth : depth - 1);
    if (!value) {
        text_add(text, json_is_array(open->json) ? "]" : "}");
    } else if (open->member) {
        write_string(text, json_object_iter_key(open->member));
        text_add(text, ": ");
        open->member = json_object_iter_next(open->json, open->member);
    }
    return value;
}

void write_json(Text *text, const json_t *root)
{
    Open stack[ANSWER_MAX_DEPTH];
    int depth = 0;
    stack[depth++] = open_branch(text, (json_t *)root);
    while (depth > 0) {
        json_t *value = next_value(text, &stack[depth - 1], depth);
        if (!value)
            depth--;
        else if (is_branch(value) && depth < ANSWER_MAX_DEPTH)
            stack[depth++] = open_branch(text, value);
        else
            write_scalar(text, value);
    }
    text_add(text, "\n");
}
