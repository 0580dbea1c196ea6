/* A long answer goes out a page at a time, so as not to hold others up. There are two forms.
 *
 * A list of jobs: the first reply has the ids that are left as `rest`. The client gives some of
 * them as {page}, and the reply says how many of those are `done`.
 *
 * Anything else: a reply has `more`, arguments to add to the next request. If it has `joins`, the
 * list of that name goes on in the next reply. The last reply stands for all. */
#pragma once

#include "daemon/api/request.h"

#define PAGE_ROWS 1000

/* Whether a page that was begun at `began_us`, and has so many items, should end here. A short list
 * is always one page, and so shows one moment. */
bool page_is_full(int64_t began_us, size_t count);

/* int64_t ids, to be unreffed; NULL if the request is for a first page. */
GArray *page_asked_for(const struct request *request);
/* Passes on as many of the ids as make a page, and puts `rest` or `done` in the reply. */
void page_fill(const struct request *request, const GArray *ids, json_t *reply,
               void (*add)(const struct request *request, int64_t id, void *page), void *page);

/* The positions, among `count` rows, that {first} asks for. */
struct row_range {
    size_t first;
    size_t end;
    size_t count;
};

struct row_range page_rows_asked_for(const struct request *request, size_t count);
/* Has the client go on after the range, if any rows are left, and join the lists at `key`. */
void page_continue(json_t *reply, const char *key, struct row_range range);
/* Takes over the rows. If they are all that there is, they are the reply as they are. */
json_t *page_of_rows(json_t *rows, struct row_range range);
