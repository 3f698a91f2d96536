/* What the commands share. Each is pf_COMMAND(workspace, options, &answer, &error), with options that start from
 * pf_COMMAND_defaults(). Its answer is a tree with the keys of the JSON form, which also prints itself for a person.
 *
 * A command that works from the workspace's present state first calls pf_start, unless the workspace was started,
 * prepared or given a state since pf_workspace_new or pf_assign. */
#ifndef PFAFF_ANSWER_H
#define PFAFF_ANSWER_H

#include "error.h"

typedef struct pf_answer pf_answer;
typedef struct pf_item pf_item; /* a place in the tree; it lives as long as the answer */

typedef enum pf_item_type {
    PF_ITEM_NONE = 0,
    PF_ITEM_BOOLEAN = 1,
    PF_ITEM_INTEGER = 2,
    PF_ITEM_NUMBER = 3,
    PF_ITEM_STRING = 4,
    PF_ITEM_LIST = 5,
    PF_ITEM_RECORD = 6
} pf_item_type;

typedef enum pf_format {
    PF_FORMAT_TEXT = 0,
    PF_FORMAT_JSON = 1,
    PF_FORMAT_SVG = 2 /* a picture; PF_BAD_INPUT for an answer that has none */
} pf_format;

/* Called often, on the caller's thread, with the share of the work that is done, or 0 if that is not known. Return
 * nonzero to stop the work. */
typedef int (*pf_progress_callback)(void *context, double fraction);

PF_API void pf_answer_free(pf_answer *answer);

/* The text belongs to the answer, and lasts until the next call on it. */
PF_API pf_status pf_answer_format(pf_answer *answer, pf_format format, const char **text, pf_error *error);

/* The same text as a file, written whole or not at all; "-" is standard output. */
PF_API pf_status pf_answer_write(pf_answer *answer, pf_format format, const char *path, pf_error *error);

/* A failure as an answer, for callers who pass JSON on: "error" has its status, message and place. */
PF_API pf_status pf_answer_from_error(const pf_error *error, pf_answer **answer);

/* What is absent is NULL, and each of these takes NULL, so that calls chain. */
PF_API const pf_item *pf_answer_root(const pf_answer *answer);
PF_API pf_item_type pf_item_type_of(const pf_item *item);
PF_API int pf_item_count(const pf_item *list_or_record);
PF_API const pf_item *pf_item_at(const pf_item *list, int index);
PF_API const pf_item *pf_item_get(const pf_item *record, const char *key);
PF_API const char *pf_item_next_key(const pf_item *record, const char *key); /* NULL gives the first key */
PF_API double pf_item_number(const pf_item *item);                           /* NaN unless numeric or boolean */
PF_API const char *pf_item_string(const pf_item *item);

#endif
