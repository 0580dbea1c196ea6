/* What the auditor reads of the engine in the middle of a pass, where no public question can be
 * put. These are facts alone: it works out for itself what they should be. */
#pragma once

#include "engine/engine.h"

enum peeked_kind {
    IS_FRESH,
    IS_KEPT,
    IS_EVICTOR,
};

struct peeked_booking {
    int64_t start_s; /* TIME_NONE: there is none */
    enum peeked_kind kind;
    const struct placement *placement;
    unsigned stock_nodes; /* where it names none: a bit for each that it may get, */
    int32_t stock_cpus;   /* and how much of them it takes in all */
};

struct peeked_shares {
    double fairshare_factor;
    double usage_factor;
    bool catches_up;
};

struct peeked_booking peek_booking(const struct engine *engine, int64_t job_id);
/* Of the step so far. */
struct action_list peek_actions(const struct engine *engine);
/* For a waiting job that the policy admits. */
struct peeked_shares peek_shares(struct engine *engine, int64_t job_id);
int64_t peek_clock_s(const struct engine *engine, int64_t job_id);
int64_t peek_promised_s(const struct engine *engine, int64_t job_id);
double peek_priority(struct engine *engine, int64_t job_id);

/* A turn, as the engine tells of it. */
struct seen_turn {
    int64_t job_id;
    bool is_second_round;
    bool is_passed_over;
    bool is_over_soft_limit;
    bool holds_back;
    int64_t earmarked_from_s; /* TIME_NONE unless it has earmarked room under its caps */
    bool ends_scan;
};

/* Hears of each scan and turn. */
struct observer {
    void (*scan_begins)(void *context);
    void (*turn_ends)(void *context, const struct seen_turn *turn);
    void (*scan_ends)(void *context);
    void (*starts_are_confirmed)(void *context);
    void (*job_passes)(void *context, int64_t overdue_id, int64_t job_id);
    void (*way_is_given)(void *context, int64_t overdue_id);
    void *context;
};

/* Chooses the candidates of every engine from now on: the plain ones, or else the indexed. Only the
 * plain ones have an observer, which may be NULL. */
void use_plain_candidates(bool is_plain, const struct observer *observer);
/* Whether the last pass had to be cut short. */
bool a_pass_ran_away(void);
bool peek_is_far_off(struct engine *engine, int64_t job_id);
