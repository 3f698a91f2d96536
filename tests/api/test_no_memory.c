/* Whichever request for memory is refused, alone or with all later ones, a call says PF_NO_MEMORY or does just what it
 * does with memory to spare. It leaks nothing, prints nothing, and leaves no file that passes for whole.
 *
 * Each request is tried that comes by a new way: by three nested calls that have not yet led to one. With
 * PFAFF_EVERY_REQUEST set, all are. An argument chooses the errands with that word in their name. */
#include "base/digest.h"
#include "support/errands.h"
#include "support/scarcity/scarcity.h"
#include "write/answer.h"

#include <cmocka.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_REQUESTS = 1 << 18,
    NESTED_CALLS = 3,
    KNOWN_CALLERS = 1 << 16,
    DESCRIPTORS_COUNTED = 32,
    MOST_FAULTS_SHOWN = 20
};

typedef struct Outcome {
    pf_status status;
    long requests;
    Text answer, files;
} Outcome;

/* One way to make requests, and what it gives when none is refused. */
typedef struct Trial {
    Trip trip;
    pf_status (*run)(Trip *trip);
    pf_answer *answer; /* to be formatted, or NULL */
    pf_format format;
    Outcome expected, when_started; /* the latter after pf_start */
} Trial;

static const char *chosen_word = "";
static bool tries_every_request, is_chosen[MOST_REQUESTS];
static char folder[TRIP_PATH_SIZE], temporaries[TRIP_PATH_SIZE];
static FILE *printed, *real_stdout, *real_stderr;
static long trial_count, shortage_count, fault_count, retries, recoveries;

static void outcome_free(Outcome *outcome)
{
    text_free(&outcome->answer);
    text_free(&outcome->files);
}

static int open_descriptors(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < DESCRIPTORS_COUNTED; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

static void open_workspace(Trip *trip)
{
    trip->workspace = NULL;
    if (trip->model)
        assert_int_equal(pf_workspace_new(trip->model, PF_BACKEND_AUTO, &trip->workspace, NULL), PF_OK);
}

static pf_status write_answer(Trip *trip)
{
    const Trial *trial = (Trial *)trip;
    assert_true(snprintf(trip->path, sizeof trip->path, "%s/answer", folder) < TRIP_PATH_SIZE);
    return pf_answer_write(trial->answer, trial->format, trip->path, &trip->error);
}

/* Ends any scarcity. */
static Outcome attempt(Trial *trial)
{
    stdout = stderr = printed;
    long before = scarcity_requests();
    Outcome outcome = {.status = trial->run(&trial->trip)};
    outcome.requests = scarcity_requests() - before;
    scarcity_end();
    stdout = real_stdout;
    stderr = real_stderr;
    trip_collect(&trial->trip, outcome.status, &outcome.answer, &outcome.files);
    return outcome;
}

static bool holds(const char *line, size_t length, const char *words)
{
    return memmem(line, length, words, strlen(words)) != NULL;
}

/* What a failed command keeps of its work is named for what it is. */
static bool has_only_whole_files(const Outcome *outcome, const Outcome *expected)
{
    for (const char *line = outcome->files.bytes, *end = NULL; (end = strchr(line + 1, '\n')); line = end) {
        size_t length = (size_t)(end + 1 - line);
        if (!memmem(expected->files.bytes, expected->files.length, line, length) &&
            !holds(line, length, ".partial\n") && !holds(line, length, ".resume\n"))
            return false;
    }
    return true;
}

static const char *judge(const Trial *trial, const Outcome *outcome)
{
    const Outcome *expected = &trial->expected;
    if (outcome->status == PF_NO_MEMORY) {
        if (trial->trip.error.status != PF_NO_MEMORY || !strstr(outcome->answer.bytes, "memory"))
            return "the error does not say why";
        return has_only_whole_files(outcome, expected) ? NULL : "a broken file is left";
    }
    if (strcmp(outcome->answer.bytes, expected->answer.bytes) != 0)
        return "the answer is another";
    return strcmp(outcome->files.bytes, expected->files.bytes) == 0 ? NULL : "the files are others";
}

static void complain(const Trial *trial, long granted, bool lasts, const char *fault, const Outcome *outcome)
{
    if (fault_count++ >= MOST_FAULTS_SHOWN)
        return;
    print_error("%s, refusing request %ld%s: %s\n", trial->trip.errand->name, granted, lasts ? " and on" : "", fault);
    if (outcome) {
        size_t same = 0;
        while (outcome->answer.bytes[same] && outcome->answer.bytes[same] == trial->expected.answer.bytes[same])
            same++;
        print_error("%.300s%s", outcome->answer.bytes + (same < 60 ? 0 : same - 60), outcome->files.bytes);
    }
    scarcity_print_refusal();
}

/* Each line of `wanted` is in `text`, but for those that count work, of which less may be left to do. */
static bool has_lines(const Text *text, const Text *wanted)
{
    for (const char *line = wanted->bytes, *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
        size_t length = (size_t)(end + 1 - line);
        if (!memmem(text->bytes, text->length, line, length) && !holds(line, length, "\"evaluations\"") &&
            !holds(line, length, "\"resumed\"") && !holds(line, length, "\"runs_by_rank\""))
            return false;
    }
    return true;
}

/* The workspace may go on refusing, but must not crash or give another answer. A sweep resumes from what it left. */
static void try_again(Trial *trial, long granted)
{
    Trip *trip = &trial->trip;
    const Outcome *expected = trip->workspace ? &trial->when_started : &trial->expected;
    pf_status status = trip->workspace ? pf_start(trip->workspace, NULL) : PF_OK;
    retries++;
    if (status == PF_NO_MEMORY)
        return;
    Outcome outcome = attempt(trial);
    recoveries += outcome.status != PF_NO_MEMORY;
    if (outcome.status != PF_NO_MEMORY &&
        !(has_lines(&outcome.answer, &expected->answer) && has_lines(&outcome.files, &expected->files)))
        complain(trial, granted, false, "the next call goes wrong", &outcome);
    outcome_free(&outcome);
}

static bool leaves_something_to_use(const Trial *trial)
{
    return trial->answer || (trial->trip.workspace && !trial->trip.errand->works_on_copy);
}

/* An answer holds the text that it last gave. */
static long held_for(const Trial *trial)
{
    return scarcity_held() - (trial->answer && trial->answer->text.bytes);
}

static void refuse(Trial *trial, long granted, bool lasts)
{
    long held = held_for(trial), printed_before = ftell(printed);
    int descriptors = open_descriptors();
    open_workspace(&trial->trip);
    trial->trip.error = (pf_error){0};
    trial_count++;
    scarcity_begin(granted, lasts);
    Outcome outcome = attempt(trial);
    shortage_count += outcome.status == PF_NO_MEMORY;
    const char *fault = judge(trial, &outcome);
    if (fault)
        complain(trial, granted, lasts, fault, &outcome);
    else if (outcome.status == PF_NO_MEMORY && !lasts && leaves_something_to_use(trial))
        try_again(trial, granted);
    outcome_free(&outcome);
    trip_tidy(&trial->trip);
    if (held_for(trial) != held || open_descriptors() != descriptors)
        complain(trial, granted, lasts, "something leaks", NULL);
    if (ftell(printed) != printed_before)
        complain(trial, granted, lasts, "something is printed", NULL);
}

/* True the first time that it is given this number. */
static bool is_news(uint64_t digest)
{
    static _Atomic uint64_t known[KNOWN_CALLERS];
    size_t slot = digest % KNOWN_CALLERS;
    while (known[slot] && known[slot] != digest)
        slot = (slot + 1) % KNOWN_CALLERS;
    bool is_new = !known[slot];
    known[slot] = digest;
    return is_new;
}

static void choose_new_ways(long request, void *const *calls, int count)
{
    bool is_new = false;
    for (int i = 0; i + NESTED_CALLS <= count; i++)
        is_new |= is_news(digest_bytes(0, calls + i, NESTED_CALLS * sizeof *calls));
    if (request < MOST_REQUESTS)
        is_chosen[request] = is_new;
}

static void refuse_in_turn(Trial *trial)
{
    open_workspace(&trial->trip);
    scarcity_trace(choose_new_ways);
    trial->expected = attempt(trial);
    trip_tidy(&trial->trip);
    if (trial->trip.model) {
        open_workspace(&trial->trip);
        (void)pf_start(trial->trip.workspace, NULL);
        trial->when_started = attempt(trial);
        trip_tidy(&trial->trip);
    }
    long count = trial->expected.requests;
    assert_in_range(count, 0, MOST_REQUESTS);
    for (long i = 0; i < count; i++) {
        if (is_chosen[i] || tries_every_request) {
            refuse(trial, i, false);
            refuse(trial, i, true);
        }
    }
    outcome_free(&trial->expected);
    outcome_free(&trial->when_started);
}

static void refuse_in_formats(const Errand *errand, pf_answer *answer)
{
    for (pf_format format = PF_FORMAT_TEXT; format <= PF_FORMAT_SVG; format++) {
        Trial trial = {{errand, .folder = folder}, write_answer, answer, .format = format};
        refuse_in_turn(&trial);
    }
}

static void refuse_in_errand(const Errand *errand, int threads)
{
    if (!strstr(errand->name, chosen_word))
        return;
    pf_model *model = NULL;
    if (errand->run != errand_from_scratch)
        assert_int_equal(errand_open_model(errand, &model, NULL), PF_OK);
    Trial trial = {{errand, model, .folder = folder, .threads = threads}, .run = errand->run};
    open_workspace(&trial.trip);
    pf_status status = errand->run(&trial.trip);
    if (status != errand->status)
        fail_msg("%s: status %d. %s", errand->name, status, trial.trip.error.message);
    pf_answer *answer = trial.trip.answer;
    trial.trip.answer = NULL;
    trip_collect(&trial.trip, status, &trial.expected.answer, &trial.expected.files);
    outcome_free(&trial.expected);
    trip_tidy(&trial.trip);

    refuse_in_turn(&trial);
    if (answer)
        refuse_in_formats(errand, answer);
    pf_answer_free(answer);
    pf_model_free(model);
}

/* Were nothing refused, there would be no fault either. */
static void assert_all_was_well(void)
{
    assert_int_equal(fault_count, 0);
    assert_true(*chosen_word || shortage_count > trial_count / 4);
}

static void every_command_says_so_or_gives_the_same_answer(void **state)
{
    (void)state;
    for (int i = 0; i < ERRAND_COUNT; i++)
        refuse_in_errand(&ERRANDS[i], 1);
    assert_all_was_well();
}

/* Which request is refused then depends on timing, but the outcome must not. */
static void so_do_those_that_start_threads(void **state)
{
    (void)state;
    for (int i = 0; i < ERRAND_COUNT; i++)
        if (ERRANDS[i].starts_threads)
            refuse_in_errand(&ERRANDS[i], 3);
    assert_all_was_well();
}

static void so_does_reading_and_starting_each_model_of_the_cases(void **state)
{
    (void)state;
    glob_t paths;
    assert_int_equal(glob("tests/cases/*/*.{pf,urdf}", GLOB_BRACE, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        Errand errand = {paths.gl_pathv[i], errand_from_scratch, .model = paths.gl_pathv[i]};
        Trial trial = {{&errand, .folder = folder}, .run = errand.run};
        if (strstr(errand.name, chosen_word))
            refuse_in_turn(&trial);
    }
    globfree(&paths);
    assert_all_was_well();
}

static int begin(void **state)
{
    (void)state;
    fault_count = trial_count = shortage_count = retries = recoveries = 0;
    return 0;
}

/* Also after a crash, which cmocka catches. */
static int end(void **state)
{
    (void)state;
    scarcity_end();
    if (stderr == printed)
        scarcity_print_refusal();
    stdout = real_stdout;
    stderr = real_stderr;
    print_message("%ld trials, %ld without memory; %ld of %ld calls after a failure succeeded\n", trial_count,
                  shortage_count, recoveries, retries);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(int count, char **arguments)
{
    chosen_word = count > 1 ? arguments[1] : "";
    tries_every_request = getenv("PFAFF_EVERY_REQUEST") != NULL;
    real_stdout = stdout;
    real_stderr = stderr;
    printed = tmpfile();
    if (!printed || setvbuf(printed, NULL, _IONBF, 0) || !trip_make_folder(folder) || !trip_make_folder(temporaries) ||
        setenv("TMPDIR", temporaries, 1) || setenv("CC", ERRAND_COMPILER, 1))
        return 1;
    const struct CMUnitTest tests[] = {
        TEST(every_command_says_so_or_gives_the_same_answer),
        TEST(so_do_those_that_start_threads),
        TEST(so_does_reading_and_starting_each_model_of_the_cases),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    trip_tidy(&(Trip){.folder = temporaries});
    rmdir(temporaries);
    rmdir(folder);
    return failures;
}
