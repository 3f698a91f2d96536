/* What each character of UTF-8 text means to the language. */
#ifndef READ_PF_CHARACTERS_H
#define READ_PF_CHARACTERS_H

#include <stddef.h>
#include <stdint.h>

typedef enum CharacterKind {
    CHARACTER_INVALID, /* a byte that is not UTF-8 */
    CHARACTER_CONTROL,
    CHARACTER_SPACE,
    CHARACTER_LINE_END,
    CHARACTER_LETTER,
    CHARACTER_DIGIT,
    CHARACTER_MINUS,
    CHARACTER_PRIME,
    CHARACTER_SUPERSCRIPT,
    CHARACTER_SYMBOL
} CharacterKind;

typedef struct Character {
    CharacterKind kind;
    uint32_t code;
    int length; /* in bytes, at least 1 */
} Character;

/* `text` ends in NUL. */
Character character_at(const char *text);

/* What to write in place of a symbol that the language lacks, or NULL. */
const char *character_advice(Character symbol);

#endif
