/* The encodings that text files come in, turned into UTF-8. */
#ifndef READ_ENCODING_H
#define READ_ENCODING_H

#include <stdbool.h>
#include <stddef.h>

typedef enum Encoding { ENCODING_BYTES, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG, ENCODING_UTF32 } Encoding;

/* The most bytes of UTF-8 that a byte of Windows-1252, or two of UTF-16, become. */
enum { UTF8_GROWTH = 3 };

/* From a file's first four bytes: its byte order mark, or else the zeros that UTF-16 puts beside ASCII. */
Encoding encoding_detect(const char *bytes, size_t length, size_t *mark_length);

/* Converts whole characters, and gives the bytes written. `used` stops short of one that is cut off. */
size_t utf8_from_utf16(const char *bytes, size_t length, Encoding encoding, char *out, size_t *used);

/* From Windows-1252, which includes Latin-1. Gives the bytes written. */
size_t utf8_from_windows(const char *bytes, size_t length, char *out);

#endif
