#include "api/options.h"

#include <string.h>

pf_status options_take(void *options, const void *given, const char *defaults, pf_error *error)
{
    if (!given)
        return PF_OK;
    size_t known = *(const size_t *)options;
    size_t size = *(const size_t *)given;
    if (size < sizeof size || size % _Alignof(size_t) != 0)
        return FAIL(error, PF_BAD_INPUT, "the options have no valid size; start from %s()", defaults);
    if (size > known)
        return FAIL(error, PF_BAD_INPUT,
                    "the options are larger than pfaff " PFAFF_VERSION
                    " knows: link a later release, or start from %s()",
                    defaults);
    memcpy((char *)options + sizeof size, (const char *)given + sizeof size, size - sizeof size);
    return PF_OK;
}
