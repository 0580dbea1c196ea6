/* A long list of jobs is answered a page at a time, so as not to hold others up. The first reply
 * has `pages`, lists of the ids that are left, and the client asks again with each as {page}. */
#pragma once

#include "daemon/api/request.h"

#define PAGE_JOBS 1000

/* The lists for all but the first page of `ids`, which are int64_t. */
json_t *later_pages(const GArray *ids, unsigned page_size);
/* int64_t ids, to be unreffed; NULL if the request is for a first page. */
GArray *page_asked_for(const struct request *request, unsigned page_size);
