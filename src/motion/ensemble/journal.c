#include "motion/ensemble/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Heading {
    char title[24];
    Fingerprint fingerprint;
} Heading;

#define TITLE "pfaff sweep journal 1\n"

static pf_status cannot(const Journal *journal, const char *verb, pf_error *error)
{
    char reason[128];
    return FAIL(error, PF_CANNOT_WRITE, "cannot %s '%s': %s", verb, journal->path,
                strerror_r(errno, reason, sizeof reason));
}

static pf_status write_all(Journal *journal, const char *bytes, size_t length, pf_error *error)
{
    for (size_t done = 0; done < length;) {
        ssize_t count = write(fileno(journal->stream), bytes + done, length - done);
        if (count <= 0 && errno != EINTR)
            return cannot(journal, "write", error);
        done += count > 0 ? (size_t)count : 0;
    }
    return PF_OK;
}

static pf_status check_heading(const Journal *journal, const Heading *found, const Heading *wanted, pf_error *error)
{
    if (memcmp(found->title, wanted->title, sizeof found->title) != 0)
        return FAIL(error, PF_BAD_INPUT, "'%s' is in the way, and is not a sweep's journal; move it", journal->path);
    const char *difference = found->fingerprint.text != wanted->fingerprint.text
                                 ? "another text of the model, or another release of pfaff"
                                 : "other settings, options or imported files";
    if (memcmp(&found->fingerprint, &wanted->fingerprint, sizeof found->fingerprint) != 0)
        return FAIL(error, PF_BAD_INPUT,
                    "'%s' holds an unfinished sweep with %s; repeat that sweep to finish it, or discard it with "
                    "--restart",
                    journal->path, difference);
    return PF_OK;
}

static pf_status take_over(Journal *journal, Fingerprint fingerprint, bool restart, pf_error *error)
{
    /* Some cluster file systems have no locks, which is no reason to fail. */
    if (flock(fileno(journal->stream), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return FAIL(error, PF_CANNOT_WRITE, "another sweep is running with '%s'", journal->path);
    Heading wanted = {TITLE, fingerprint}, found = wanted;
    bool is_whole = fread(&found, 1, sizeof found, journal->stream) == sizeof found;
    if (ferror(journal->stream))
        return cannot(journal, "read", error);
    if (restart || !is_whole)
        found.fingerprint = fingerprint;
    TRY(check_heading(journal, &found, &wanted, error));
    journal->has_records = is_whole && !restart;
    if (journal->has_records)
        return PF_OK;
    if (ftruncate(fileno(journal->stream), 0) != 0)
        return cannot(journal, "write", error);
    return write_all(journal, (const char *)&wanted, sizeof wanted, error);
}

pf_status journal_open(Journal *journal, const char *path, Fingerprint fingerprint, bool restart, pf_error *error)
{
    *journal = (Journal){.path = path, .stream = fopen(path, "a+be")};
    if (!journal->stream)
        return cannot(journal, "write", error);
    pf_status status = take_over(journal, fingerprint, restart, error);
    if (status != PF_OK) {
        (void)fclose(journal->stream);
        journal->stream = NULL;
    }
    return status;
}

/* Leaves `scratch` empty unless the next record is whole, and one that the ledger awaits. */
static void read_record(Journal *journal, const Ledger *ledger, Text *scratch)
{
    RecordHead head;
    char part[1024];
    text_clear(scratch);
    if (fread(&head, sizeof head, 1, journal->stream) != 1 || !record_head_is_sane(&head, ledger->value_count) ||
        !ledger_awaits(ledger, head.number))
        return;
    text_append(scratch, (const char *)&head, sizeof head);
    for (size_t left = head.length, got = 1; left > 0 && got > 0; left -= got) {
        got = fread(part, 1, left < sizeof part ? left : sizeof part, journal->stream);
        text_append(scratch, part, got);
    }
    if (!scratch->failed && (scratch->length != record_size(&head) || !record_is_intact((void *)scratch->bytes)))
        text_clear(scratch);
}

pf_status journal_replay(Journal *journal, Ledger *ledger, Text *scratch, bool *ended, pf_error *error)
{
    *ended = !journal->stream || !journal->has_records;
    if (*ended)
        return PF_OK;
    off_t start = ftello(journal->stream);
    read_record(journal, ledger, scratch);
    TRY(text_status(scratch, error));
    if (start < 0 || ferror(journal->stream))
        return cannot(journal, "read", error);
    if (scratch->length > 0)
        return ledger_enter(ledger, (void *)scratch->bytes, error);
    *ended = true;
    journal->has_records = ledger->entered > 0;
    return ftruncate(fileno(journal->stream), start) == 0 ? PF_OK : cannot(journal, "write", error);
}

pf_status journal_append(Journal *journal, const char *records, size_t length, pf_error *error)
{
    if (!journal->stream || length == 0)
        return PF_OK;
    journal->has_records = true;
    return write_all(journal, records, length, error);
}

bool journal_close(Journal *journal, bool keep)
{
    if (!journal->stream)
        return false;
    keep &= journal->has_records;
    if (!keep)
        (void)unlink(journal->path);
    (void)fclose(journal->stream);
    journal->stream = NULL;
    return keep;
}
