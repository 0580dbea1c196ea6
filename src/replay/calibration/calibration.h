/* A history made ready for what-if questions: its site is inferred, and its jobs get the holds
 * under which today's policy gives about the recorded waits. */
#pragma once

#include "replay/calibration/inference.h"
#include "replay/calibration/likeness.h"

#define CALIBRATION_STEPS (INFERENCE_STEPS + 3)

typedef struct calibration {
    struct site *site;
    struct likeness baseline; /* today's policy on that site, with the holds */
    int64_t held_jobs;
    double held_s;
    double fitted_s;   /* the part of that which no sign proves */
    double fixed_s;    /* recorded waiting that no policy can change */
    double recorded_s; /* all of it */
    bool was_full;     /* jobs waited for CPUs, so that the record shows the cluster's size */
} Calibration;

/* Changes the eligibility of the workload's jobs. NULL on error. */
struct calibration *calibration_run(const struct inference_request *request, GError **error);
/* The same, where the request's inference has been made. It takes that one's site. */
struct calibration *calibration_of(const struct inference_request *request,
                                   struct inference *inference, GError **error);
void calibration_free(struct calibration *calibration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Calibration, calibration_free)

/* The same, where the request's `pool_cpus` may be the size that is asked about, and not the one
 * that the cluster had. Sets *is_resized if it is. */
struct calibration *calibration_run_for_size(const struct inference_request *request,
                                             bool *is_resized, GError **error);

/* One replay of the request's policy on the site. */
bool calibration_replay(const struct inference_request *request, const struct site *site,
                        struct likeness *likeness, GError **error);

/* docs/calibration.md has the keys. Null for NULL. A new reference. */
json_t *calibration_to_json(const struct calibration *calibration);
