#include "base/name_list.h"

#include "base/unicode.h"

#include <string.h>

const char *name_list_next(const char **list, Arena *arena)
{
    const char *name = *list + strspn(*list, ", ");
    size_t length = 0;
    for (int depth = 0; name[length] && (name[length] != ',' || depth > 0); length++)
        depth += (name[length] == '[') - (name[length] == ']');
    *list = name + length;
    const char *end = name + length;
    unicode_trim(&name, &end);
    return length > 0 ? arena_string(arena, name, (size_t)(end - name)) : NULL;
}

bool name_is_in_family(const char *name, const char *family)
{
    size_t length = strlen(family);
    return strncmp(name, family, length) == 0 && (name[length] == '\0' || name[length] == '[');
}
