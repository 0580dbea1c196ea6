/* The part of an explanation that is about resources and the jobs ahead. */
#pragma once

#include "engine/query/explanation_builder.h"

void explain_shortage(struct explanation_builder *builder);
/* The waiting jobs that go first on the same nodes, and the priority terms that put them there. */
void explain_jobs_ahead(struct explanation_builder *builder);
