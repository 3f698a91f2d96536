/* The model's own functions: `let f(a, b) = e`. */
#include "read/pf/builtins.h"

#include <string.h>

static bool is_known_name(const Reader *reader, const char *name)
{
    if (find_local(reader, name) || find_visible(reader, name) || builtin_find(name))
        return true;
    return scope_find(reader->scope, SPACE_BODIES, name) || scope_find(reader->scope, SPACE_CONSTRAINTS, name) ||
           (!reader->mechanism && scope_find(reader->scope, SPACE_OUTPUTS, name));
}

/* Passes a token where an operand is due, and says whether one is still due. */
static bool skim_operand(Reader *reader)
{
    const Token *token = reader->token;
    if (token->kind == TOKEN_NAME && !is_known_name(reader, token->text)) {
        if (!accept_word(reader, "not"))
            fail_unknown_name(reader, SPACE_VALUES, token);
        return true;
    }
    if (accept(reader, TOKEN_NAME) || accept(reader, TOKEN_NUMBER))
        return false;
    if (token->kind == TOKEN_CLOSE && token[-1].kind == TOKEN_OPEN && advance(reader))
        return false;
    if (token_nesting(token) <= 0 && token->kind != TOKEN_PLUS && token->kind != TOKEN_MINUS)
        fail_expected(reader, "an expression");
    advance(reader);
    return true;
}

/* The same after an operand. */
static bool skim_operator(Reader *reader)
{
    const Token *token = reader->token;
    bool is_postfix = token->kind == TOKEN_PRIME || token->kind == TOKEN_MEMBER || token_nesting(token) < 0;
    bool is_infix = (token->kind >= TOKEN_OPEN && token->kind <= TOKEN_GREATER_EQUAL) || token->kind == TOKEN_COMMA ||
                    token_is_word(token, "and") || token_is_word(token, "or");
    if (!is_postfix && !is_infix)
        fail_expected(reader, "an operator");
    advance(reader);
    return is_infix;
}

void skim_expression(Reader *reader)
{
    int depth = 0;
    bool operand_is_due = true;
    while (reader->status == PF_OK) {
        const Token *token = reader->token;
        bool could_end = token_ends_statement(token) || token->kind == TOKEN_COMMA || token_nesting(token) < 0;
        if (could_end && depth == 0 && !operand_is_due)
            return;
        depth += token_nesting(token);
        operand_is_due = operand_is_due ? skim_operand(reader) : skim_operator(reader);
    }
}

/* A parameter may hide any name but `pi` and `deg`: path(t) is how a textbook writes it. */
static void parse_parameter(Reader *reader, int first_parameter)
{
    const Token *name = expect(reader, TOKEN_NAME, "a parameter's name");
    const Local *earlier = find_local(reader, name->text);
    if (earlier && earlier - reader->locals.items >= first_parameter)
        reader_fail(reader, name->place, "'%s' is declared twice", name->text);
    if (strcmp(name->text, "pi") == 0 || strcmp(name->text, "deg") == 0)
        reader_fail(reader, name->place, "'%s' is reserved; choose another name", name->text);
    if (reader->locals.count - first_parameter == MAX_FUNCTION_PARAMETERS)
        reader_fail(reader, name->place, "a function has at most %d parameters", MAX_FUNCTION_PARAMETERS);
    (void)PUSH(&reader->scratch, reader->locals, (Local){.name = name->text});
}

/* function = "(" [NAME ("," NAME)*] ")" "=" expression */
Function parse_function(Reader *reader)
{
    int outer = reader->locals.count;
    Function function = {.loop_variable_count = outer};
    if (outer > 0 && reader_spend(reader, (long)outer * STEPS_PER_ITEM))
        function.loop_variables = arena_copy(reader->arena, reader->locals.items, (size_t)outer, sizeof(Local));
    expect(reader, TOKEN_OPEN, "'('");
    function.parameters = reader->token;
    if (!next_is(reader, TOKEN_CLOSE)) {
        do
            parse_parameter(reader, outer);
        while (accept(reader, TOKEN_COMMA));
    }
    function.parameter_count = reader->locals.count - outer;
    expect(reader, TOKEN_CLOSE, "',' or ')'");
    expect(reader, TOKEN_EQUALS, "'='");
    function.body = reader->token;
    skim_expression(reader);
    reader->locals.count = outer;
    return function;
}

static void bind_arguments(Reader *reader, const Function *function, int first_argument)
{
    for (int i = 0; i < function->loop_variable_count; i++) {
        Local local = {function->loop_variables[i].name, function->loop_variables[i].value, false};
        (void)PUSH(&reader->scratch, reader->locals, local);
    }
    for (int i = 0; i < function->parameter_count; i++) {
        Local local = {function->parameters[2 * (size_t)i].text, reader->arguments.items[first_argument + i].value,
                       false};
        (void)PUSH(&reader->scratch, reader->locals, local);
    }
}

Value call_function(Reader *reader, const Symbol *symbol, const Token *name)
{
    const Function *function = &symbol->function;
    int position = (int)(symbol - reader->scope->spaces[SPACE_VALUES].symbols.items);
    if (position >= reader->frame.visible) /* a later member of a family */
        return reader_fail(reader, place_since(reader, name),
                           "a function can call only those declared before it, and '%s' is not one", symbol->name);
    int first = parse_arguments(reader);
    int count = reader->arguments.count - first;
    reader->arguments.count = first;
    if (!require_argument_count(reader, name, count, function->parameter_count, function->parameter_count) ||
        !reader_spend(reader, function->loop_variable_count))
        return value_of_scalar(EXPR_ZERO);

    Frame caller = reader->frame;
    const Token *after = reader->token;
    reader->frame =
        (Frame){.first_local = reader->locals.count, .visible = position, .call = caller.call ? caller.call : name};
    bind_arguments(reader, function, first);
    jump_to(reader, function->body);
    Value value = parse_argument(reader).value;
    if (!next_is(reader, TOKEN_COMMA) && !token_ends_statement(reader->token))
        fail_expected(reader, "an operator");

    reader->locals.count = reader->frame.first_local;
    reader->frame = caller;
    jump_to(reader, after);
    return value;
}
