/* A zip file, made in memory. The same files give the same bytes. */
#ifndef WRITE_EXPORT_ARCHIVE_H
#define WRITE_EXPORT_ARCHIVE_H

#include "write/export/compiler.h"

pf_status archive_make(const NamedText *files, int count, Text *archive, pf_error *error);

#endif
