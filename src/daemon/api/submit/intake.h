/* Taking in a submission's jobs, all or none.
 *
 * A large array takes several turns. Its tasks go in held, and nobody may change them; when the
 * last has been admitted the submission is stored, and they are released. If one is refused, they
 * are withdrawn. A restart settles it the same way (store/intakes.h). */
#pragma once

#include "daemon/api/request.h"
#include "model/submission.h"

typedef struct intake Intake;

enum intake_outcome {
    INTAKE_GOES_ON,
    INTAKE_TAKEN,
    INTAKE_FAILED,
};

/* Takes over the submission. NULL on error. */
struct intake *intake_new(struct request *request, struct submission *submission, GError **error);
void intake_free(struct intake *intake);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Intake, intake_free)

/* Whether the submission would be taken now. It changes nothing. */
bool intake_rehearse(const struct request *request, const struct submission *submission,
                     GError **error);

enum intake_outcome intake_advance(struct request *request, struct intake *intake, GError **error);

int64_t intake_id(const struct intake *intake);
/* 0 for a lone job. */
int32_t intake_task_count(const struct intake *intake);
const struct submission *intake_submission(const struct intake *intake);
