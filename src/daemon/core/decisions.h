/* Events into the engine, and its actions into the store and the round's effects. */
#pragma once

#include "daemon/core/scheduler.h"
#include "formats/json.h"
#include "model/error_code.h"

/* What is done once the round is on disk. */
struct effect {
    enum {
        EFFECT_LAUNCH,
        EFFECT_SEEN_RUNNING, /* another scheduler has launched it */
        EFFECT_STOP,
        EFFECT_JOB_END,
        EFFECT_NEW_LIMIT,
        EFFECT_SUSPEND,
        EFFECT_RESUME,
    } kind;
    struct run_id run;
    int64_t grace_s;
    int64_t limit_s;
    bool has_notice;
};

/* Applies an event at the round's time. A refused submission is an error too. */
bool decide(struct scheduler *scheduler, struct event event, GError **error);
/* The same, and adds an inadmissible or refused job to `inadmissible` as {id, reason, detail}. */
bool decide_noting_inadmissible(struct scheduler *scheduler, struct event event,
                                json_t *inadmissible, GError **error);

/* Stores what is written once a round, however often it changed. */
void decisions_flush(struct scheduler *scheduler);
/* For each one that is stored. */
void decisions_note_run_sample(struct scheduler *scheduler, const struct run_sample *run_sample);
/* At the start of a round, so that its pass can be put off if this was dear. */
void decisions_compact(struct scheduler *scheduler);

/* Words the engine's refusal of a job for its submitter. Returns false. */
bool decisions_report_refusal(struct error_facts facts, const char *detail, GError **error);
