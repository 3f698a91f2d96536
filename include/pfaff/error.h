/* How calls fail. Every call that can fail returns a pf_status and, unless `error` is NULL, explains itself there. */
#ifndef PFAFF_ERROR_H
#define PFAFF_ERROR_H

#ifdef __cplusplus
#define PF_LINKAGE extern "C"
#else
#define PF_LINKAGE
#endif
#ifdef __GNUC__
#define PF_API PF_LINKAGE __attribute__((visibility("default")))
#else
#define PF_API PF_LINKAGE
#endif

typedef enum pf_status {
    PF_OK = 0,
    PF_NO_ANSWER = 1, /* the mechanics has none: contradictory constraints, a blow-up, ... */
    PF_BAD_INPUT = 2, /* a bad model, file, name or argument, or one past a stated limit */
    PF_NO_MEMORY = 3,
    PF_CANNOT_WRITE = 4,
    PF_INTERRUPTED = 5 /* a callback asked to stop */
} pf_status;

/* The caller owns it, so that reporting a failure never allocates. */
typedef struct pf_error {
    pf_status status;
    int line, column;   /* counted from 1; 0 when the fault has no place in a file */
    char file[1024];    /* empty when the fault has no place in a file */
    char message[4096]; /* ready to print: the place, "error:", the reason, and the line with a caret */
} pf_error;

#endif
