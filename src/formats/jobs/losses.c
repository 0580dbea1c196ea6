#include "formats/jobs/losses.h"

#include <inttypes.h>

/* More than this, and the cells are likely under the wrong headings. */
#define LOSSES_MAX 2

void losses_clear(struct losses *losses)
{
    if (losses->first)
        g_clear_error(&losses->first);
}

void losses_add(struct losses *losses, const char *heading, uint32_t fields, GError *cause)
{
    g_prefix_error(&cause, "%s: ", heading);
    losses->fields |= fields;
    if (losses->count++)
        g_error_free(cause);
    else
        losses->first = cause;
}

static bool are_bearable(const struct losses *losses, struct job_record record)
{
    job_record_complete(&record);
    uint32_t has = job_record_fields(&record);
    const uint32_t dates = FIELD_SUBMIT | FIELD_START | FIELD_END;
    const uint32_t times = FIELD_RUNTIME | FIELD_START | FIELD_END;
    return losses->count - losses->cut_short <= LOSSES_MAX &&
           (has & FIELD_CPUS || !(losses->fields & FIELD_CPUS)) &&
           (has & FIELD_RUNTIME || !(losses->fields & times)) &&
           (has & dates || !(losses->fields & dates));
}

enum row losses_finish_row(struct losses *losses, struct draft *draft, const struct dates *dates,
                           struct job_file *file, GError **error)
{
    if (!draft_finish(draft, dates, error))
        return ROW_MALFORMED;
    if (!losses->count)
        return ROW_RECORD;
    if (file->options->strict || !are_bearable(losses, draft->record)) {
        g_propagate_error(error, g_steal_pointer(&losses->first));
        return ROW_MALFORMED;
    }
    if (++file->rows_with_losses <= REPORTS_MAX)
        file->options->warn("%s:%" PRId64 ": kept the row without one cell: %s", file->name,
                            file->row_line, losses->first->message);
    return ROW_RECORD;
}
