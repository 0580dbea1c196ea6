#include "analysis/explorer.h"

#include "analysis/combinations.h"
#include "analysis/cost.h"
#include "base/text.h"

#include <math.h>

/* At some six bytes each, they make up about half of the largest page. */
#define NUMBERS_MAX 400000
#define DAYS_MAX 92
#define MONTHS_MAX 240
#define NAMES_IN_CELL 3

/* All go out as whole numbers, so that sums of them are exact. */
enum sum {
    SUM_JOBS,
    SUM_CPU_S,
    SUM_GPU_S,
    SUM_CHARGE, /* in micro_units */
    SUM_MONEY,  /* in millionths; only where rows have prices of their own */
    SUM_WAITS,
    SUM_WAIT_S,
    SUM_MEASURED_CPU_S,
    SUM_USED_CPU_S,
    SUM_COUNT,
};

static const char *const sum_names[] = {"jobs",  "cpu_s",  "gpu_s",          "charge",    "money",
                                        "waits", "wait_s", "measured_cpu_s", "used_cpu_s"};

struct sums {
    double of[SUM_COUNT];
};

typedef struct cube {
    struct slices slices;
    struct combinations cells;
    GArray *sums;
    bool is_used[SUM_COUNT];
    size_t used_count;
} Cube;

static void cube_clear(struct cube *cube)
{
    slices_clear(&cube->slices);
    combinations_clear(&cube->cells);
    g_array_unref(cube->sums);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cube, cube_clear)

static struct sums sums_of(const struct job_frame *job_frame, const struct piece *piece)
{
    const struct row *row = piece->row;
    const struct efficiency *efficiency = job_frame_efficiency(job_frame, row);
    double run_s = (double)piece->run_s;
    double wait_s = piece->has_end ? row_wait_s(row) : NAN;
    double used = efficiency ? efficiency->used[HELD_CPUS] : NAN;
    return (struct sums){{
        [SUM_JOBS] = piece->has_end && !row->ran_again,
        [SUM_CPU_S] = run_s * row->cpus,
        [SUM_GPU_S] = run_s * row->gpus,
        [SUM_CHARGE] = (double)piece->charge,
        [SUM_MONEY] = piece_cost(job_frame, piece).money * 1e6,
        [SUM_WAITS] = !isnan(wait_s),
        [SUM_WAIT_S] = fmax(0, wait_s),
        [SUM_MEASURED_CPU_S] = isnan(used) ? 0 : run_s * row->cpus,
        [SUM_USED_CPU_S] = fmax(0, run_s * used),
    }};
}

static void add_piece(struct cube *cube, const struct job_frame *job_frame,
                      const struct piece *piece)
{
    const uint32_t *names = piece->row->names;
    uint32_t cell =
        combinations_index(&cube->cells, names[BY_ACCOUNT], names[BY_USER], piece->slice);
    if (cell == cube->sums->len)
        g_array_set_size(cube->sums, cell + 1);
    struct sums more = sums_of(job_frame, piece);
    for (enum sum sum = 0; sum < SUM_COUNT; sum++) {
        g_array_index(cube->sums, struct sums, cell).of[sum] += more.of[sum];
        cube->used_count += !cube->is_used[sum] && more.of[sum] > 0;
        cube->is_used[sum] |= more.of[sum] > 0;
    }
}

/* False as soon as it has more numbers than that. */
static bool fill(struct cube *cube, const struct job_frame *job_frame, size_t most_numbers)
{
    for (size_t i = 0; i < job_frame->count; i++) {
        struct piece_cursor pieces = pieces_of(job_frame, &job_frame->rows[i], &cube->slices);
        for (struct piece piece; pieces_next(&pieces, &piece);)
            add_piece(cube, job_frame, &piece);
        if (cube->sums->len * (NAMES_IN_CELL + cube->used_count) > most_numbers)
            return false;
    }
    return true;
}

static json_t *describe_cells(const struct cube *cube)
{
    json_t *numbers = json_array();
    for (uint32_t cell = 0; cell < cube->sums->len; cell++) {
        const uint32_t *names = combinations_at(&cube->cells, cell)->names;
        for (size_t i = 0; i < NAMES_IN_CELL; i++)
            json_array_append_new(numbers,
                                  json_integer((json_int_t)names[i] - (i + 1 == NAMES_IN_CELL)));
        for (enum sum sum = 0; sum < SUM_COUNT; sum++) {
            double value = g_array_index(cube->sums, struct sums, cell).of[sum];
            if (cube->is_used[sum])
                json_array_append_new(numbers, value < 1e15 ? json_integer(llround(value))
                                                            : json_figure(value));
        }
    }
    return numbers;
}

/* As the rest of the page has it. */
static json_t *shown_name(const struct names *names, uint32_t number)
{
    g_autofree char *printable = text_printable(number ? names_text(names, number) : UNKNOWN_USER);
    return json_text(printable);
}

/* Only the names that have cells, or accounts below them that do: a filtered page is often meant
 * for someone who need not learn the others. */
static void put_names(json_t *out, const struct cube *cube, const struct job_frame *job_frame)
{
    const struct names *names = job_frame->names;
    json_t *accounts = json_array();
    json_t *users = json_array();
    for (uint32_t cell = 0; cell < cube->sums->len; cell++) {
        const uint32_t *numbers = combinations_at(&cube->cells, cell)->names;
        while (json_array_size(accounts) <= numbers[0])
            json_array_append_new(accounts, json_null());
        while (json_array_size(users) <= numbers[1])
            json_array_append_new(users, json_null());
        if (json_is_null(json_array_get(users, numbers[1])))
            json_array_set_new(users, numbers[1], shown_name(&names[BY_USER], numbers[1]));
        for (uint32_t account = numbers[0];
             account != NO_NAME && json_is_null(json_array_get(accounts, account));
             account = job_frame_parent(job_frame, account))
            json_array_set_new(accounts, account,
                               json_pack("[oi]", shown_name(&names[BY_ACCOUNT], account),
                                         (int)job_frame_parent(job_frame, account)));
    }
    json_object_set_new(out, "accounts", accounts);
    json_object_set_new(out, "users", users);
}

static json_t *describe(const struct cube *cube, const struct job_frame *job_frame)
{
    json_t *measures = json_array();
    for (enum sum sum = 0; sum < SUM_COUNT; sum++)
        if (cube->is_used[sum])
            json_array_append_new(measures, json_string(sum_names[sum]));
    json_t *out = json_pack("{so so so}", "periods", json_text_array(cube->slices.names),
                            "measures", measures, "cells", describe_cells(cube));
    put_names(out, cube, job_frame);
    return out;
}

/* NULL if it would be too large. */
static json_t *try_slices(const struct job_frame *job_frame, struct slices slices)
{
    g_auto(Cube) cube = {slices, combinations_new(), g_array_new(false, true, sizeof(struct sums))};
    return fill(&cube, job_frame, NUMBERS_MAX) ? describe(&cube, job_frame) : NULL;
}

json_t *explorer_of(const struct job_frame *job_frame)
{
    enum slice_unit unit = slices_count(&job_frame->months) > MONTHS_MAX ? SLICE_YEAR : SLICE_MONTH;
    if (span_length_s(job_frame->extent) <= DAYS_MAX * DAY_S)
        unit = SLICE_DAY;
    json_t *out = NULL;
    for (; !out && unit <= SLICE_YEAR; unit++)
        out = try_slices(job_frame, job_frame_slices(job_frame, unit));
    return out ? out : try_slices(job_frame, slices_of(1, 0, SLICE_YEAR, job_frame->setting.zone));
}
