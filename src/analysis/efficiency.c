#include "analysis/efficiency.h"

#include <math.h>

/* A program that keeps N CPUs or GPUs busy is measured at a little more than N. */
#define OVERHEAD 0.05
#define MEMORY_MARGIN 1.2
#define SMALL_MEMORY_STEP_MIB 128

static double round_up_memory_mib(double memory_mib)
{
    double step_mib = memory_mib <= 2 * MIB_PER_GIB ? SMALL_MEMORY_STEP_MIB : MIB_PER_GIB;
    return fmax(1, ceil(memory_mib / step_mib)) * step_mib;
}

static double enough_for(enum held held, double used)
{
    if (held == HELD_MEMORY)
        return round_up_memory_mib(used * MEMORY_MARGIN);
    return held == HELD_GPUS && used == 0 ? 0 : fmax(1, ceil(used - OVERHEAD));
}

/* Without rates, the cost is taken to follow the GPUs, else the CPUs. Billing above the CPUs may
 * be for memory, and then only what both could save is counted. */
static double estimate_saving(const struct job_record *record, const double *amounts,
                              const double *sufficient)
{
    double fractions[HELD_COUNT];
    for (enum held held = 0; held < HELD_COUNT; held++)
        fractions[held] = amounts[held] > 0 ? 1 - sufficient[held] / amounts[held] : 0;
    if (amounts[HELD_GPUS] > 0)
        return fractions[HELD_GPUS];
    bool may_pay_for_memory = record->billing > amounts[HELD_CPUS] && record->peak_memory_mib >= 0;
    return may_pay_for_memory ? fmin(fractions[HELD_CPUS], fractions[HELD_MEMORY])
                              : fractions[HELD_CPUS];
}

bool efficiency_of(const struct job_record *record, struct efficiency *efficiency)
{
    if (record->runtime_s <= 0 || job_record_unfinished(record))
        return false;
    const double amounts[] = {MAX(0, record->allocated_cpus), (double)record->allocated_memory_mib,
                              record->allocated_gpus};
    const double used[] = {record->cpu_time_s / (double)record->runtime_s, record->peak_memory_mib,
                           record->gpu_util * record->allocated_gpus};
    *efficiency = (struct efficiency){.energy_j = record->energy_j >= 0 ? record->energy_j : NAN};
    bool is_measured = record->energy_j >= 0;
    bool is_telling = record->runtime_s >= TELLING_RUNTIME_S && record->state != JOB_OUT_OF_MEMORY;
    for (enum held held = 0; held < HELD_COUNT; held++) {
        bool is_known = used[held] >= 0 && amounts[held] > 0;
        is_measured |= is_known;
        efficiency->used[held] = is_known ? used[held] : NAN;
        efficiency->sufficient[held] = is_known && is_telling
                                           ? fmin(amounts[held], enough_for(held, used[held]))
                                           : amounts[held];
    }
    efficiency->saved_fraction = estimate_saving(record, amounts, efficiency->sufficient);
    return is_measured;
}

double efficiency_idle_fraction(const struct efficiency *efficiency, bool has_gpus)
{
    enum held held = has_gpus ? HELD_GPUS : HELD_CPUS;
    double idle = efficiency->sufficient[held] > 0
                      ? fmax(0, 1 - efficiency->used[held] / efficiency->sufficient[held])
                      : 0;
    return efficiency->saved_fraction + (1 - efficiency->saved_fraction) * idle;
}
