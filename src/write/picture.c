#include "write/picture.h"

#include "write/show.h"

pf_status write_picture(Text *text, const json_t *root, pf_error *error)
{
    (void)text;
    return FAIL(error, PF_BAD_INPUT, "the answer of '%s' has no picture", string_of(root, "command"));
}
