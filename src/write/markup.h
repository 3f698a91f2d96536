/* Users' text inside XML and HTML. */
#ifndef WRITE_MARKUP_H
#define WRITE_MARKUP_H

#include "base/text.h"

/* Safe between tags and in a quoted attribute. What XML forbids, and what is not UTF-8, becomes U+FFFD. */
void markup_add(Text *text, const char *string);
void markup_append(Text *text, const char *bytes, size_t length);

/* <tag>string</tag> */
void markup_element(Text *text, const char *tag, const char *string);

/* RFC 4648. */
void base64_append(Text *text, const void *bytes, size_t length);

#endif
