/* The calibration with which `compare`, `tune` and `expand` begin. */
#pragma once

#include "cli/progress.h"
#include "cli/whatif/study.h"
#include "replay/comparison.h"

typedef struct study_basis {
    struct calibration *calibration; /* NULL with --raw, or for a history without starts */
    /* The first policy is not replayed as the site was, so it cannot be held against the record. */
    bool is_varied;
    bool judges_own_replay; /* set beforehand: unless varied, the study judges its own replay */
} StudyBasis;

/* `name` is the policy that the site ran. This prepares the workload for replay. */
bool study_calibrate(struct study_basis *basis, const struct study_flags *flags,
                     const struct study_setting *setting, const char *name,
                     struct workload *workload, GError **error);
void study_basis_clear(struct study_basis *basis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StudyBasis, study_basis_clear)

/* Of all the workload's jobs, with no trials yet. It borrows the arguments. */
struct comparison_request study_comparison(const struct study_setting *setting,
                                           const struct study_basis *basis,
                                           struct workload *workload, struct progress *bar);

static inline const struct site *study_site(const struct study_basis *basis)
{
    return basis->calibration ? basis->calibration->site : NULL;
}
