/* The text of src/runtime and of the templates beside this file, which the build puts into the library. */
#ifndef WRITE_EXPORT_EMBEDDED_H
#define WRITE_EXPORT_EMBEDDED_H

typedef struct EmbeddedFile {
    const char *path; /* from src */
    const char *text;
} EmbeddedFile;

/* Ends with NULLs. */
extern const EmbeddedFile EMBEDDED_FILES[];

#endif
