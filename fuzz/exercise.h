/* Takes a model's text as far as it will go: read, start, evaluate, describe and step. */
#ifndef FUZZ_EXERCISE_H
#define FUZZ_EXERCISE_H

#include "fuzzing.h"

void exercise_model(Input input, bool free_base);

#endif
