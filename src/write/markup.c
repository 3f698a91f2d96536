#include "write/markup.h"

#include "base/unicode.h"

#include <string.h>

static const char REPLACEMENT[] = "\xef\xbf\xbd";

static const char *escape_of(char c)
{
    switch (c) {
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '&':
        return "&amp;";
    case '"':
        return "&quot;";
    default:
        return (unsigned char)c < ' ' && c != '\n' && c != '\t' && c != '\r' ? REPLACEMENT : NULL;
    }
}

void markup_add(Text *text, const char *string)
{
    Text valid = {0};
    unicode_add_valid(&valid, string);
    for (const char *c = valid.bytes; c && *c; c++) {
        if (strncmp(c, "\xef\xbf\xbe", 3) == 0 || strncmp(c, "\xef\xbf\xbf", 3) == 0) { /* U+FFFE and U+FFFF */
            text_add(text, REPLACEMENT);
            c += 2;
        } else if (escape_of(*c)) {
            text_add(text, escape_of(*c));
        } else {
            text_append(text, c, 1);
        }
    }
    text->failed |= valid.failed;
    text_free(&valid);
}

void markup_append(Text *text, const char *bytes, size_t length)
{
    Text part = {0};
    text_append(&part, bytes, length);
    markup_add(text, part.bytes ? part.bytes : "");
    text->failed |= part.failed;
    text_free(&part);
}

void markup_element(Text *text, const char *tag, const char *string)
{
    text_printf(text, "<%s>", tag);
    markup_add(text, string);
    text_printf(text, "</%s>", tag);
}

void base64_append(Text *text, const void *bytes, size_t length)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const unsigned char *in = bytes;
    for (size_t at = 0; at < length; at += 3) {
        size_t count = length - at < 3 ? length - at : 3;
        unsigned long bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (i < count ? in[at + i] : 0);
        char group[4] = {'=', '=', '=', '='};
        for (size_t i = 0; i <= count; i++)
            group[i] = digits[bits >> (18 - 6 * i) & 63];
        text_append(text, group, sizeof group);
    }
}
