/* Cuts text into tokens and statements. */
#ifndef READ_PF_TOKENS_H
#define READ_PF_TOKENS_H

#include "base/arena.h"

typedef enum TokenKind {
    TOKEN_END_OF_TEXT,
    TOKEN_END_OF_STATEMENT,
    TOKEN_NAME,
    TOKEN_MEMBER, /* the .wx of R[2].wx */
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_PRIME,
    TOKEN_CLOSE,
    TOKEN_CLOSE_SQUARE,
    TOKEN_OPEN,
    TOKEN_OPEN_SQUARE,
    /* A line that ends in one of the rest goes on. */
    TOKEN_PLUS,
    TOKEN_MINUS,
    TOKEN_TIMES,
    TOKEN_DIVIDE,
    TOKEN_POWER,
    TOKEN_LESS,
    TOKEN_LESS_EQUAL,
    TOKEN_GREATER,
    TOKEN_GREATER_EQUAL,
    TOKEN_EQUALS,
    TOKEN_COMMA,
    TOKEN_COLON,
    TOKEN_RANGE
} TokenKind;

typedef struct Token {
    TokenKind kind;
    bool is_quoted; /* a name in backquotes, which is never a keyword */
    int line;
    Place place;
    const char *text; /* of a name, member or string, without quotes; else "" */
    double number;
} Token;

/* Reads from byte `start` on. Brackets are balanced, no statement is empty, and each has its end token. */
pf_status tokenize(Arena *arena, const Source *source, int start, const Token **tokens, pf_error *error);

bool token_is_word(const Token *token, const char *word);

static inline bool token_is_comparison(const Token *token)
{
    return token->kind >= TOKEN_LESS && token->kind <= TOKEN_GREATER_EQUAL;
}

static inline bool token_ends_statement(const Token *token)
{
    return token->kind <= TOKEN_END_OF_STATEMENT;
}

/* 1 for a bracket that opens, -1 for one that closes, else 0. */
static inline int token_nesting(const Token *token)
{
    if (token->kind == TOKEN_OPEN || token->kind == TOKEN_OPEN_SQUARE)
        return 1;
    return token->kind == TOKEN_CLOSE || token->kind == TOKEN_CLOSE_SQUARE ? -1 : 0;
}

/* The first token of the next statement, or the end of the text. */
const Token *token_next_statement(const Token *token);

#endif
