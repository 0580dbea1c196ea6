/* The users with the largest share of `normal` jobs, overall and in the last month. */
#include "analysis/parts.h"
#include "base/text.h"

#define LEADER_COUNT 5

struct score {
    int64_t jobs;
    int64_t normal;
};

/* All that counts of a job, so that the many trips through them are short. */
struct entrant {
    uint32_t user;
    uint32_t month;
    bool is_normal;
};

struct contest {
    const struct job_frame *job_frame;
    struct entrant *entrants;
    size_t count;
};

/* Scores the jobs of one month by user, or those of one user by month. With `within` as NO_NAME,
 * all jobs. Free with g_free. */
static struct score *scores_by(const struct contest *contest, enum dimension by, uint32_t within)
{
    struct score *scores = g_new0(struct score, names_count(&contest->job_frame->names[by]));
    for (size_t i = 0; i < contest->count; i++) {
        const struct entrant *job = &contest->entrants[i];
        if (within != NO_NAME && within != (by == BY_USER ? job->month : job->user))
            continue;
        struct score *score = &scores[by == BY_USER ? job->user : job->month];
        score->jobs++;
        score->normal += job->is_normal;
    }
    return scores;
}

/* In order of name. */
static json_t *describe(const struct score *scores, const struct names *names, int64_t min_jobs)
{
    json_t *list = json_array();
    for (uint32_t i = NO_NAME + 1; i < names_count(names); i++) {
        if (scores[i].jobs < min_jobs)
            continue;
        json_t *entry = json_object();
        json_put_text(entry, "name", names_text(names, i));
        json_put_count(entry, "jobs", scores[i].jobs);
        json_put_figure(entry, "normal_fraction",
                        ratio((double)scores[i].normal, (double)scores[i].jobs));
        json_array_append_new(list, entry);
    }
    json_sort(list, json_compare_texts, "name");
    return list;
}

/* Among equals, more jobs come first. Whoever never fitted a limit is no example. */
static json_t *best_users(const struct contest *contest, uint32_t month)
{
    const struct job_frame *job_frame = contest->job_frame;
    g_autofree struct score *scores = scores_by(contest, BY_USER, month);
    json_t *list = describe(scores, &job_frame->names[BY_USER], job_frame->query.min_jobs);
    keep_largest(list, "jobs", SIZE_MAX);
    keep_largest(list, "normal_fraction", LEADER_COUNT);
    for (size_t i = json_array_size(list); i-- > 0;)
        if (json_number_at(json_array_get(list, i), "normal_fraction") == 0)
            json_array_remove(list, i);
    return list;
}

static void add_months(const struct contest *contest, json_t *leaders)
{
    const struct names *names = contest->job_frame->names;
    for (size_t i = 0; i < json_array_size(leaders); i++) {
        json_t *leader = json_array_get(leaders, i);
        uint32_t user = names_find(&names[BY_USER], json_text_at(leader, "name"));
        g_autofree struct score *scores = scores_by(contest, BY_MONTH, user);
        json_object_set_new(leader, "months", describe(scores, &names[BY_MONTH], 1));
    }
}

/* A history often ends a few days into a month; the last one that counts has a leader. */
static json_t *last_month(const struct contest *contest)
{
    const struct names *names = &contest->job_frame->names[BY_MONTH];
    g_autofree struct score *scores = scores_by(contest, BY_MONTH, NO_NAME);
    g_autoptr(Json) months = describe(scores, names, contest->job_frame->query.min_jobs);
    for (size_t i = json_array_size(months); i-- > 0;) {
        const char *month = json_text_at(json_array_get(months, i), "name");
        g_autoptr(Json) leaders = best_users(contest, names_find(names, month));
        add_months(contest, leaders);
        if (json_array_size(leaders))
            return json_pack("{ss sO}", "month", month, "users", leaders);
    }
    return json_null();
}

void add_leaders(const struct job_frame *job_frame, json_t *out)
{
    const struct names *partitions = &job_frame->names[BY_PARTITION];
    const char *production = job_frame->query.production;
    g_autofree bool *is_production = g_new0(bool, names_count(partitions));
    for (uint32_t i = 0; i < names_count(partitions); i++)
        is_production[i] =
            !production || (i != NO_NAME && text_list_has(production, names_text(partitions, i)));
    g_autofree struct entrant *entrants = g_new(struct entrant, job_frame->count);
    struct contest contest = {job_frame, entrants};
    for (size_t i = 0; i < job_frame->count; i++) {
        const struct row *row = &job_frame->rows[i];
        if (row->selected && row->accuracy != ACCURACY_UNKNOWN &&
            is_production[row->names[BY_PARTITION]])
            entrants[contest.count++] = (struct entrant){row->names[BY_USER], row->names[BY_MONTH],
                                                         row->accuracy == ACCURACY_NORMAL};
    }
    json_object_set_new(out, "most_accurate", best_users(&contest, NO_NAME));
    json_object_set_new(out, "most_accurate_last_month", last_month(&contest));
}
