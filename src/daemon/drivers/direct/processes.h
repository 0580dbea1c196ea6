/* The scheduler's side of the launcher: launching stored runs, and taking in their ends. */
#pragma once

#include "daemon/core/scheduler.h"

/* News of a run. It is applied in every round until one of them commits. */
struct run_report {
    struct run_id run;
    int64_t due_s;
    bool never_began;
    struct run_end end;
};

/* At start-up: finds out what became of every run that the store has as under way. */
bool processes_adopt(struct scheduler *scheduler, GError **error);
/* False if the run did not begin; the engine is then told so in a later round. */
bool processes_launch(struct scheduler *scheduler, struct run_id id);
run_ended_fn processes_ended;

void processes_apply_reports(struct scheduler *scheduler);
/* After the commit of the round that applied them. The first also ends the adoption. */
void processes_forget_reports(struct scheduler *scheduler);
int64_t processes_next_report_s(const struct scheduler *scheduler);
