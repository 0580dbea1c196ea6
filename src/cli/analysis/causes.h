/* Why the jobs of a job frame waited, as `mete waits` tells it. That takes several times as long as
 * all the other figures, so for a large history it is done only on request. */
#pragma once

#include "cli/analysis/options.h"
#include "formats/policy_file.h"

typedef struct causes Causes;

/* Borrows the options. */
struct causes *causes_new(const struct analysis_options *options);
void causes_free(struct causes *causes);

/* For each record, just after it has become the job frame's last row. */
void causes_note(struct causes *causes, const struct job_frame *job_frame,
                 const struct job_record *record);
/* Gives the job frame its `splits`, if any job waited. `source` is that of --policy, or NULL. */
bool causes_find(struct causes *causes, struct job_frame *job_frame,
                 const struct policy_source *source, const struct job_file_facts *facts,
                 GError **error);

#define RUNS_EXPLAINED_UNASKED 100000
/* For an input that has more than that. Accepts NULL. */
void causes_give_up(struct causes *causes);
