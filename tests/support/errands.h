/* Errands: small uses of the public interface that together call all of it, for tests that repeat them in hard
 * conditions and compare what comes out. */
#ifndef SUPPORT_ERRANDS_H
#define SUPPORT_ERRANDS_H

#include "base/text.h"
#include "pfaff.h"

enum { TRIP_MOST_NUMBERS = 4096, TRIP_PATH_SIZE = 256 };

/* To be set as CC. */
#define ERRAND_COMPILER "tests/support/files/cc"

typedef struct Trip Trip;

typedef struct Errand {
    const char *name;
    pf_status (*run)(Trip *trip); /* it allocates nothing of its own, and does not assert */
    const char *model;            /* its text, or the path of a .pf or .urdf file */
    const char *words;            /* these three mean what `run` takes them to */
    double number;
    int choice;
    bool starts_threads, works_on_copy;
    pf_status status; /* with which it should end */
} Errand;

extern const Errand ERRANDS[];
extern const int ERRAND_COUNT;

/* One doing of an errand. */
struct Trip {
    const Errand *errand;
    const pf_model *model;
    pf_workspace *workspace;
    const char *folder; /* an empty one, for what is written */
    int threads;

    pf_error error;
    pf_answer *answer;
    double numbers[TRIP_MOST_NUMBERS];
    int number_count;
    char path[TRIP_PATH_SIZE];
};

pf_status errand_open_model(const Errand *errand, pf_model **model, pf_error *error);

/* Opens a model of its own and evaluates it. Its `choice` is the back end. */
pf_status errand_from_scratch(Trip *trip);

/* Replaces `answer` and `files` by what the trip gave and wrote, with a line for each file, and frees its answer. */
void trip_collect(Trip *trip, pf_status status, Text *answer, Text *files);

/* Frees its workspace and empties its folder. */
void trip_tidy(Trip *trip);

/* In TMPDIR. */
bool trip_make_folder(char folder[TRIP_PATH_SIZE]);

#endif
