/* Fair-share factors. They go by the usage at the last whole multiple of the policy's `every`,
 * whenever they are asked for and whenever the engine was made. */
#pragma once

#include "engine/fairshare/fairshare_factors.h"
#include "engine/fairshare/usage.h"
#include "model/run.h"

/* What a refresh needs of a share node. It goes through hundreds, so these lie close together. */
struct rating {
    int32_t rated;
    int32_t spending_count;  /* of the holders that are rated as this one, those with usage */
    double passed_on;        /* the part of the rated node's usage that is this holder's */
    double factor;           /* as it was last asked for, */
    int64_t asked_version;   /* which was at this version of the factors */
    int64_t changed_version; /* the last at which it was found to differ */
};

struct fairshare {
    struct share_tree tree;
    struct usage usage;
    struct fairshare_factors factors; /* as of the last refresh */
    GArray *ratings;                  /* struct rating, by holder */
    int64_t stale_s;                  /* when they must be worked out again */
    guint changes_left_over;          /* by the last settling */
    bool is_forgone;                  /* nobody will ask, so jobs and runs are no longer counted */
};

struct fairshare *fairshare_new(const struct policy *policy, int64_t now_s);
void fairshare_free(struct fairshare *fairshare);

/* The index of a user within an account, which is also the holder of the usage. */
int32_t fairshare_holder(struct fairshare *fairshare, const char *account, const char *user);

/* Counts a job that is eligible or running in (+1) or out (-1). */
void fairshare_count_job(struct fairshare *fairshare, int32_t holder, int sign);
/* The part of the cluster that is due to the holder's account, among those that have jobs. */
double fairshare_account_share(const struct fairshare *fairshare, int32_t holder);
void fairshare_begin_run(struct fairshare *fairshare, int32_t holder, double rate, int64_t from_s);
void fairshare_end_run(struct fairshare *fairshare, const struct past_run *run, int64_t now_s);

/* Brings the factors up to date, and returns a number that changes when they may have. */
int64_t fairshare_refresh(struct fairshare *fairshare, int64_t now_s);
double fairshare_factor(struct fairshare *fairshare, int32_t holder, int64_t now_s);
/* Whether the factor may differ from one that was given at that version. Refresh first. */
bool fairshare_has_moved(struct fairshare *fairshare, int32_t holder, int64_t since_version);
const struct burden *fairshare_burden(struct fairshare *fairshare, int32_t holder, int64_t now_s);
/* Among the user's siblings, and with the accounts above. */
double fairshare_own_burden(struct fairshare *fairshare, int32_t holder, int64_t now_s);
double fairshare_whole_burden(struct fairshare *fairshare, int32_t holder, int64_t now_s);
/* Whether the account is behind, or the user is crowded out. Not where bookings are kept, as one
 * newcomer's flood would then hold the machine for good. */
bool fairshare_catches_up(struct fairshare *fairshare, int32_t holder, int64_t now_s);
/* As of this moment, rather than the last refresh. Release them. */
struct fairshare_factors fairshare_factors_now(const struct fairshare *fairshare, int64_t now_s);
int64_t fairshare_last_refresh_s(const struct policy *policy, int64_t now_s);
int64_t fairshare_next_refresh_s(const struct fairshare *fairshare, int64_t now_s);

void fairshare_add_past(struct fairshare *fairshare, const struct usage_record *record,
                        int64_t now_s);
/* struct usage_record: all usage but that of running jobs. Unref it. */
GArray *fairshare_past(struct fairshare *fairshare, int64_t now_s);
