#include "engine/lifecycle/memory.h"

#include "engine/lifecycle/actions.h"
#include "engine/queue/queue.h"
#include "engine/view.h"

const struct placement *memory_of(const struct job *job, struct job_memory *memory)
{
    bool is_kept = job->booking && job->booking_kind != BOOKING_FRESH;
    bool is_stopping = job->running && run_is_stopping(job);
    bool waits_again = !job->running && job->progress.run_count > 0;
    *memory = (struct job_memory){
        .promised_s = job->promised_s < TIME_NEVER ? job->promised_s : 0,
        .booked_s = is_kept ? job->booking->from_s : 0,
        .booked_cpus = is_kept ? job->booking->cpus : 0,
        .last_start_s = waits_again ? job->details->last_start_s : 0,
        .stopped_s = is_stopping ? MAX(job->running->stopped_s, 0) : 0,
        .stop_by_s = is_stopping ? job->running->stop_by_s : 0,
        .first_in_line_s = MAX(job->details->first_in_line_s, 0),
        .arrival = job->arrival == job_arrival(job->id) ? 0 : job->arrival,
        .evicted_for_run = job->details->evicted_for_run,
        .passed_delays = job->dependencies_met ? 0 : job->details->passed_delays,
        .is_evictor = job_is_evictor(job),
        .was_evicted = job->was_evicted,
        .dependencies_met = job->dependencies_met && job->details->request->dependency_count > 0 &&
                            !job->running && job->progress.eligible_s == TIME_NONE};
    return is_kept ? &job->booking->placement : NULL;
}

const struct placement *engine_job_memory(const struct engine *engine, int64_t job_id,
                                          struct job_memory *memory)
{
    const struct job *job = engine_job(engine, job_id);
    *memory = (struct job_memory){0};
    return job ? memory_of(job, memory) : NULL;
}

void memory_restore_history(struct engine *engine, struct job *job, const struct job_memory *memory)
{
    struct job_details *details = job_own_details(job);
    job->promised_s = memory->promised_s ? memory->promised_s : TIME_NEVER;
    details->last_start_s = memory->last_start_s ? memory->last_start_s : details->last_start_s;
    details->first_in_line_s = memory->first_in_line_s ? memory->first_in_line_s : TIME_NONE;
    job->arrival = memory->arrival ? memory->arrival : job->arrival;
    engine->last_arrival = MAX(engine->last_arrival, job->arrival);
    details->evicted_for_run = memory->evicted_for_run;
    details->passed_delays = memory->passed_delays;
    job->was_evicted = memory->was_evicted;
    job->dependencies_met |= memory->dependencies_met;
}

/* A new policy may have taken that right away. */
static bool may_keep(const struct engine *engine, const struct job *job, enum booking_kind kind)
{
    if (!job->class_queue || job->job_class->demand.shape.cpus == 0)
        return false;
    return kind == BOOKING_EVICTOR ||
           (engine->policy->scheduling.keep_bookings && !job_has_flag(job, QOS_NO_BOOKING));
}

void memory_restore_booking(struct engine *engine, struct job *job, const struct job_memory *memory,
                            struct placement placement)
{
    enum booking_kind kind = memory->is_evictor ? BOOKING_EVICTOR : BOOKING_KEPT;
    if (!may_keep(engine, job, kind)) {
        g_free(placement.shares);
        engine_act_remember(engine, job);
        return;
    }
    struct allocation booking = planner_restore_booking(engine->planner, &job->job_class->demand,
                                                        memory->booked_s, placement);
    booking.cpus =
        CLAMP(memory->booked_cpus, MIN(job_request_of(job).cpus, booking.cpus), booking.cpus);
    queue_book(engine, job, &booking, kind);
}
