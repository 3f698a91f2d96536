/* Runs a target without libFuzzer, on each file in the folder that is named. */
#include "fuzzing.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* From memory of exactly the file's size, so that ASan sees a read past its end. */
static void replay(const char *path)
{
    struct stat facts;
    FILE *file = fopen(path, "rbe");
    require(file && fstat(fileno(file), &facts) == 0, "the input can be opened", path);
    size_t length = (size_t)facts.st_size;
    uint8_t *bytes = malloc(length ? length : 1);
    require(bytes && fread(bytes, 1, length, file) == length, "the input can be read", path);
    (void)fclose(file);
    (void)fprintf(stderr, "%s\n", path);
    LLVMFuzzerTestOneInput(bytes, length);
    free(bytes);
}

int main(int count, char **arguments)
{
    require(count == 2, "one folder is named", arguments[0]);
    char pattern[PATH_MAX];
    (void)snprintf(pattern, sizeof pattern, "%s/*", arguments[1]);
    glob_t found;
    require(glob(pattern, 0, NULL, &found) == 0, "the folder has inputs", pattern);
    for (size_t i = 0; i < found.gl_pathc; i++)
        replay(found.gl_pathv[i]);
    globfree(&found);
    return 0;
}
