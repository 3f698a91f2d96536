#include "write/csv.h"

#include <string.h>

static void begin_cell(CsvWriter *csv)
{
    if (csv->cells++ > 0)
        text_append(&csv->row, ",", 1);
}

static bool looks_like_formula(const char *text)
{
    char first = text[strspn(text, " ")];
    return first != '\0' && strchr("=+-@\t\r\n", first);
}

void csv_put_text(CsvWriter *csv, const char *text)
{
    size_t length = strlen(text);
    /* Some spreadsheets split at semicolons and tabs, and some readers trim spaces. */
    bool quoted = strpbrk(text, ",\";\t\r\n") || (length > 0 && (text[0] == ' ' || text[length - 1] == ' '));
    begin_cell(csv);
    if (quoted)
        text_add(&csv->row, "\"");
    if (looks_like_formula(text))
        text_add(&csv->row, "'");
    for (const char *c = text; *c; c++) {
        if (*c == '"')
            text_add(&csv->row, "\"");
        text_append(&csv->row, c, 1);
    }
    if (quoted)
        text_add(&csv->row, "\"");
}

void csv_put_number(CsvWriter *csv, double value)
{
    begin_cell(csv);
    text_add_number(&csv->row, value);
}

pf_status csv_end_row(CsvWriter *csv, pf_error *error)
{
    text_append(&csv->row, "\n", 1);
    TRY(text_status(&csv->row, error));
    TRY(file_write(csv->file, csv->row.bytes, csv->row.length, error));
    text_clear(&csv->row);
    csv->cells = 0;
    csv->rows++;
    return PF_OK;
}

void csv_writer_free(CsvWriter *csv)
{
    file_free(csv->file);
    text_free(&csv->row);
    *csv = (CsvWriter){0};
}
