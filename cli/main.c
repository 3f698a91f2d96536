/* The program: finds the command, runs it, prints its answer or its error, and chooses the exit status. */
#include "help.h"
#include "model_options.h"
#include "pasted.h"
#include "plot.h"
#include "signals.h"
#include "spelling.h"

#include <errno.h>
#include <string.h>

enum { EXIT_DONE = 0, EXIT_NO_ANSWER = 1, EXIT_BAD_INPUT = 2 };

static const Option general_options[] = {
    {"--json", NULL, "print one JSON object and nothing else", 0}, {"--help", NULL, "show this page", 'h'}, {0}};

/* Looks without parsing, so that --help and --json are honoured beside words that are wrong. */
static bool has_word(char *const *words, const char *word)
{
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (strcmp(*words, word) == 0)
            return true;
    return false;
}

static pf_status find_command(const char *name, const Command **found, pf_error *error)
{
    Spelling spelling = spelling_of(name, strlen(name));
    for (const Command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0) {
            *found = *command;
            return PF_OK;
        }
        spelling_consider(&spelling, (*command)->name);
    }
    spelling_consider(&spelling, "--help");
    spelling_consider(&spelling, "--version");
    if (spelling.nearest)
        return USAGE_ERROR(error, "unknown command '%s'; did you mean '%s'?", name, spelling.nearest);
    if (name[0] == '-' || strchr(name, '.'))
        return USAGE_ERROR(error, "a command comes before '%s', as in: pfaff check MODEL", name);
    return USAGE_ERROR(error, "unknown command '%s'; pfaff --help lists the commands", name);
}

/* A picture that cannot be written does not cost the words too. In JSON the one object is then the error. */
static pf_status deliver_answer(Session *session, const char *plot_path)
{
    bool as_json = argument(&session->arguments, "--json") != NULL;
    pf_status drawn = PF_OK;
    if (plot_path) {
        signals_catch_stops();
        drawn = pf_answer_write(session->answer, PF_FORMAT_SVG, plot_path, session->error);
    }
    if (drawn != PF_OK && (as_json || session->stdout_taken))
        return drawn;
    pf_status printed =
        pf_answer_write(session->answer, as_json ? PF_FORMAT_JSON : PF_FORMAT_TEXT,
                        session->stdout_taken ? "/dev/stderr" : "-", drawn == PF_OK ? session->error : NULL);
    return drawn == PF_OK ? printed : drawn;
}

static pf_status run_command(Session *session, const char *name, char *const *words, int word_count, bool wants_help)
{
    const Command *command = NULL;
    TRY(find_command(name, &command, session->error));
    const Option *tables[COMMAND_OPTION_TABLES + 3] = {0};
    int count = 0;
    for (; count < COMMAND_OPTION_TABLES && command->options[count]; count++)
        tables[count] = command->options[count];
    if (!command->without_model)
        tables[count++] = model_options;
    tables[count] = general_options;
    if (wants_help) {
        help_command(command, tables);
        return PF_OK;
    }

    TRY(arguments_parse(&session->arguments, tables, words, word_count, session->error));
    if (!command->without_model) {
        if (!session->arguments.operand)
            return USAGE_ERROR(session->error, "a model is needed: pfaff %s %s", name, command->usage);
        TRY(open_model(session));
    }
    const char *plot_path = NULL;
    TRY(read_plot_path(session, &plot_path));
    TRY(command->run(session));
    return session->answer ? deliver_answer(session, plot_path) : PF_OK;
}

static pf_status run(Session *session, char *const *words, int word_count)
{
    TRY(pasted_check(words, session->error));
    bool asks_help = strcmp(words[0], "help") == 0 || strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0;
    if (strcmp(words[0], "--version") == 0)
        printf("pfaff %s\n", pf_version());
    else if (asks_help && (word_count == 1 || words[1][0] == '-'))
        help_program(stdout);
    else
        TRY(run_command(session, words[asks_help], words + 1, word_count - 1,
                        asks_help || has_word(words, "--help") || has_word(words, "-h")));
    if (fflush(stdout) != 0 || ferror(stdout)) {
        set_error(session->error, PF_CANNOT_WRITE, "cannot write to standard output: %s", strerror(errno));
        return PF_CANNOT_WRITE;
    }
    return PF_OK;
}

static void report_failure(const pf_error *error, bool as_json)
{
    fprintf(stderr, "%s\n", error->message);
    pf_answer *answer = NULL;
    if (as_json && pf_answer_from_error(error, &answer) == PF_OK)
        (void)pf_answer_write(answer, PF_FORMAT_JSON, "-", NULL);
    pf_answer_free(answer);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        help_program(stderr);
        return EXIT_BAD_INPUT;
    }
    signals_begin();

    pf_error error = {0};
    Session session = {.error = &error};
    pf_status status = run(&session, argv + 1, argc - 1);
    if (status == PF_CANNOT_WRITE)
        signals_pass_closed_pipe_on();
    pasted_explain(argv + 1, &error);
    if (status != PF_OK)
        report_failure(&error, has_word(argv + 1, "--json"));

    pf_answer_free(session.answer);
    pf_workspace_free(session.workspace);
    pf_model_free(session.model);
    arguments_free(&session.arguments);
    signals_pass_stop_on();
    if (status == PF_OK)
        return EXIT_DONE;
    return status == PF_NO_ANSWER ? EXIT_NO_ANSWER : EXIT_BAD_INPUT;
}
