/* Memory for machine code. It is first writable and then executable, never both. */
#ifndef KERNEL_PAGES_H
#define KERNEL_PAGES_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* Start from {0}. */
typedef struct Pages {
    uint8_t *bytes;
    size_t size;
} Pages;

/* Pages that are never written cost nothing, so `size` may be a generous bound. */
pf_status pages_open(Pages *pages, size_t size, pf_error *error);

/* Makes the first `used` bytes executable, and gives back the rest. */
pf_status pages_seal(Pages *pages, size_t used, pf_error *error);
void pages_free(Pages *pages);

/* Asks the host to seal a page that was never touched, which takes a few microseconds. */
pf_status pages_probe(pf_error *error);

#endif
