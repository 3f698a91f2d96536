#include "write/export/archive.h"

#include <limits.h>
#include <minizip/zip.h>
#include <string.h>

/* The earliest that the format has. */
static const zip_fileinfo FIXED_DATE = {.tmz_date = {.tm_mday = 1, .tm_year = 1980}};

/* minizip goes back to fill in each file's sizes. */
typedef struct Stream {
    Text *text;
    size_t position;
} Stream;

static voidpf stream_open(voidpf opaque, const char *name, int mode)
{
    (void)name, (void)mode;
    return opaque;
}

/* A failure sticks to the text and is kept from minizip, which would leak. */
static uLong stream_write(voidpf opaque, voidpf handle, const void *bytes, uLong length)
{
    (void)handle;
    Stream *stream = opaque;
    size_t behind = stream->text->length - stream->position, over = length < behind ? length : behind;
    if (over)
        memcpy(stream->text->bytes + stream->position, bytes, over);
    if (length > over)
        text_append(stream->text, (const char *)bytes + over, length - over);
    stream->position += stream->text->failed ? 0 : length;
    return length;
}

static long stream_tell(voidpf opaque, voidpf handle)
{
    (void)handle;
    return (long)((Stream *)opaque)->position;
}

static long stream_seek(voidpf opaque, voidpf handle, uLong offset, int origin)
{
    (void)handle;
    Stream *stream = opaque;
    size_t base = origin == ZLIB_FILEFUNC_SEEK_SET   ? 0
                  : origin == ZLIB_FILEFUNC_SEEK_CUR ? stream->position
                                                     : stream->text->length;
    if (offset > stream->text->length - base)
        return -1;
    stream->position = base + offset;
    return 0;
}

static int stream_is_fine(voidpf opaque, voidpf handle)
{
    (void)opaque, (void)handle;
    return 0;
}

static bool add_file(zipFile zip, const NamedText *file)
{
    return zipOpenNewFileInZip(zip, file->name, &FIXED_DATE, NULL, 0, NULL, 0, NULL, Z_DEFLATED,
                               Z_DEFAULT_COMPRESSION) == ZIP_OK &&
           zipWriteInFileInZip(zip, file->text->bytes, (unsigned)file->text->length) == ZIP_OK &&
           zipCloseFileInZip(zip) == ZIP_OK;
}

pf_status archive_make(const NamedText *files, int count, Text *archive, pf_error *error)
{
    size_t total = 0;
    for (int i = 0; i < count; i++)
        total += files[i].text->length;
    if (total > INT_MAX)
        return FAIL(error, PF_BAD_INPUT, "an FMU holds at most 2 GiB, and this one would be larger");
    Stream stream = {archive, 0};
    zlib_filefunc_def functions = {.zopen_file = stream_open,
                                   .zwrite_file = stream_write,
                                   .ztell_file = stream_tell,
                                   .zseek_file = stream_seek,
                                   .zclose_file = stream_is_fine,
                                   .zerror_file = stream_is_fine,
                                   .opaque = &stream};
    zipFile zip = zipOpen2("", APPEND_STATUS_CREATE, NULL, &functions);
    bool is_whole = zip != NULL;
    for (int i = 0; is_whole && i < count; i++)
        is_whole = add_file(zip, &files[i]);
    if (zip && zipClose(zip, NULL) != ZIP_OK)
        is_whole = false;
    return is_whole && !archive->failed ? PF_OK : FAIL_NO_MEMORY(error);
}
