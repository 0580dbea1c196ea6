/* The part of an explanation that is about resources and the jobs ahead. */
#pragma once

#include "engine/query/story.h"

void explain_shortage(struct story *story);
/* The waiting jobs that go first on the same nodes, and the priority terms that put them there. */
void explain_jobs_ahead(struct story *story);
