#include "write/export/compiler.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 8, CHUNK = 1 << 14, LOG_SHOWN = 2000 };

static const char FLAGS[] = "-std=c99 -O2 -fno-math-errno -fPIC -fvisibility=hidden -shared";
static const char ADVICE[] = "Set CC to a C compiler, or leave the binary out with --sources-only";

typedef LIST(char *) Words;

static void add_words(Arena *arena, Words *words, const char *line)
{
    while (line && *(line += strspn(line, " \t"))) {
        size_t length = strcspn(line, " \t");
        (void)PUSH(arena, *words, arena_string(arena, line, length));
        line += length;
    }
}

static bool read_whole(const char *path, Text *text)
{
    char chunk[CHUNK];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count = -1;
    while (descriptor >= 0 && ((count = read(descriptor, chunk, sizeof chunk)) > 0 || (count < 0 && errno == EINTR)))
        text_append(text, chunk, count > 0 ? (size_t)count : 0);
    if (descriptor >= 0)
        (void)close(descriptor);
    return count == 0 && text->length > 0;
}

/* Gives 0 or an errno. A host that ignores SIGCHLD hides the exit status, and then the library's presence decides. */
static int run_logged(char *const *words, const char *log, bool *has_failed)
{
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure)
        return failure;
    pid_t child = 0;
    failure = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!failure)
        failure = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT, DEFFILEMODE);
    if (!failure)
        failure = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    if (!failure)
        failure = posix_spawnp(&child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    while (!failure && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    *has_failed = status != 0;
    return failure;
}

static pf_status report_log(const char *compiler, const char *path, pf_error *error)
{
    Text log = {0};
    bool has_log = read_whole(path, &log);
    error_set(error, PF_CANNOT_WRITE, (Place){0}, "'%s' did not build the FMU's binary. %s%s%.*s", compiler, ADVICE,
              has_log ? ". It said:\n" : "", LOG_SHOWN, has_log ? log.bytes : "");
    text_free(&log);
    return PF_CANNOT_WRITE;
}

static pf_status compile_in(const char *folder, const NamedText *files, int count, const char *define, Arena *arena,
                            Text *library, pf_error *error)
{
    for (int i = 0; i < count; i++) {
        const char *path = arena_printf(arena, "%s/%s", folder, files[i].name);
        TRY(arena_status(arena, error));
        TRY(file_write_whole(path, files[i].text->bytes, files[i].text->length, error));
    }
    char *output = arena_printf(arena, "%s/library.so", folder), *log = arena_printf(arena, "%s/log", folder);
    Words words = {0};
    add_words(arena, &words, getenv("CC"));
    add_words(arena, &words, words.count ? NULL : "cc");
    add_words(arena, &words, FLAGS);
    add_words(arena, &words, define);
    add_words(arena, &words, getenv("CFLAGS"));
    (void)PUSH(arena, words, arena_printf(arena, "%s/%s", folder, files[0].name));
    add_words(arena, &words, "-lm -o");
    if (!PUSH(arena, words, output) || !PUSH(arena, words, NULL) || arena->failed)
        return FAIL_NO_MEMORY(error);

    char reason[128];
    bool has_failed = false;
    int failure = run_logged(words.items, log, &has_failed);
    if (failure)
        return FAIL(error, PF_CANNOT_WRITE, "cannot run '%s' to build the FMU's binary: %s. %s", words.items[0],
                    strerror_r(failure, reason, sizeof reason), ADVICE);
    bool is_built = !has_failed && read_whole(output, library);
    TRY(text_status(library, error));
    return is_built ? PF_OK : report_log(words.items[0], log, error);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    (void)remove(path);
    return 0;
}

pf_status compile_shared_library(const NamedText *files, int count, const char *define, Arena *arena, Text *library,
                                 pf_error *error)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && parent[0] == '/' ? parent : "/tmp";
    char *folder = arena_printf(arena, "%s/pfaff-XXXXXX", parent), reason[128];
    TRY(arena_status(arena, error));
    if (!mkdtemp(folder))
        return FAIL(error, PF_CANNOT_WRITE, "cannot make a folder to compile in, under '%s': %s", parent,
                    strerror_r(errno, reason, sizeof reason));
    pf_status status = compile_in(folder, files, count, define, arena, library, error);
    (void)nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    return status;
}
