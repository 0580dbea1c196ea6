#include "replay/habits/file.h"

#include "formats/text_file.h"
#include "replay/habits/request_fields.h"

#include <string.h>

#define FORMAT_NAME "mete-model"
#define FORMAT_VERSION 1
#define FILE_MAX_MIB 64
#define VALUES_MAX 5000000
#define COUNT_MAX INT32_MAX
#define PAUSE_MAX_S YEAR_S

static json_t *numbers_to_json(const int64_t *numbers, int32_t count)
{
    json_t *list = json_array();
    for (int32_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(numbers[i]));
    return list;
}

static json_t *band_to_json(const struct band *band)
{
    json_t *list = numbers_to_json((int64_t[]){band->jobs, band->runtime_s, band->spread_s}, 3);
    if (band->state != JOB_COMPLETED)
        json_array_append_new(list, json_string(job_state_name(band->state)));
    return list;
}

static void put_unless_zero(json_t *object, const char *key, int64_t number)
{
    if (number)
        json_put_count(object, key, number);
}

static json_t *routine_to_json(const struct routine *routine)
{
    json_t *out = json_object();
    for (const struct job_field *field = request_fields(); field->name; field++) {
        if (field->type != AS_TEXT)
            put_unless_zero(out, field->name, job_field_number(field, &routine->job));
        else if (*job_field_text(field, &routine->job))
            json_put_text(out, field->name, *job_field_text(field, &routine->job));
    }
    put_unless_zero(out, "chained", routine->chained);
    put_unless_zero(out, "together", routine->together);
    put_unless_zero(out, "followed", routine->followed);
    json_t *bands = json_array();
    each_in (const struct band, band, routine->bands)
        json_array_append_new(bands, band_to_json(band));
    json_object_set_new(out, "bands", bands);
    return out;
}

static json_t *user_to_json(const struct user_habits *user)
{
    json_t *routines = json_array();
    each_in (const struct routine, routine, user->routines)
        json_array_append_new(routines, routine_to_json(routine));
    return json_pack("{so so so so so so}", "name", json_text(user->name), "week",
                     numbers_to_json(user->week, WEEK_HOURS), "gap_s",
                     numbers_to_json(user->gap.means_s, user->gap.count), "think_s",
                     numbers_to_json(user->think.means_s, user->think.count), "chain_gap_s",
                     numbers_to_json(user->chain_gap.means_s, user->chain_gap.count), "routines",
                     routines);
}

void habits_write(const struct habits *habits, FILE *out)
{
    fprintf(out, "{\"format\":\"%s\",\"version\":%d,\"span_s\":%" G_GINT64_FORMAT ",\"users\":[",
            FORMAT_NAME, FORMAT_VERSION, habits->span_s);
    const char *separator = "\n";
    each_in (const struct user_habits, user, habits->users) {
        g_autoptr(Json) line = user_to_json(user);
        fputs(separator, out);
        json_dumpf(line, out, JSON_COMPACT | JSON_ENSURE_ASCII);
        separator = ",\n";
    }
    fputs("\n]}\n", out);
}

static bool read_number(const json_t *value, const char *what, int64_t min, int64_t max,
                        int64_t *number, GError **error)
{
    *number = json_integer_value(value);
    return (json_is_integer(value) && *number >= min && *number <= max) ||
           failure(error,
                   "`%s` must be a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
                   what, min, max);
}

/* Takes the key out of the object, so that only unknown ones are left. An absent one is 0. */
static bool take_number(json_t *object, const char *key, int64_t max, int64_t *number,
                        GError **error)
{
    const json_t *value = json_object_get(object, key);
    *number = 0;
    bool ok = !value || read_number(value, key, 0, max, number, error);
    json_object_del(object, key);
    return ok;
}

static bool read_numbers(const json_t *list, const char *what, size_t max_count, int64_t max,
                         int64_t *numbers, GError **error)
{
    if (!json_is_array(list) || json_array_size(list) > max_count)
        return failure(error, "`%s` must be a list of at most %zu numbers", what, max_count);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read_number(json_array_get(list, i), what, 0, max, &numbers[i], error))
            return false;
    return true;
}

static bool read_pauses(const json_t *user, const char *key, struct pauses *pauses, GError **error)
{
    const json_t *list = json_object_get(user, key);
    pauses->count = (int32_t)json_array_size(list);
    return read_numbers(list, key, PAUSE_SLICES, PAUSE_MAX_S, pauses->means_s, error);
}

static bool read_week(const json_t *user, int64_t *week, GError **error)
{
    const json_t *list = json_object_get(user, "week");
    if (!read_numbers(list, "week", WEEK_HOURS, COUNT_MAX, week, error))
        return false;
    int64_t total = 0;
    for (int hour = 0; hour < WEEK_HOURS; hour++)
        total += week[hour];
    return (json_array_size(list) == WEEK_HOURS && total > 0) ||
           failure(error, "`week` must have %d numbers, not all 0", WEEK_HOURS);
}

/* NULL unless it is a list with something in it. */
static json_t *filled_list(const json_t *object, const char *key, GError **error)
{
    json_t *list = json_object_get(object, key);
    return json_array_size(list) || failure(error, "`%s` must be a list that is not empty", key)
               ? list
               : NULL;
}

static bool read_band(const json_t *list, struct routine *routine, GError **error)
{
    struct band band = {.state = JOB_COMPLETED};
    if (!read_number(json_array_get(list, 0), "bands: jobs", 1, COUNT_MAX, &band.jobs, error) ||
        !read_number(json_array_get(list, 1), "bands: run time", 1, DURATION_MAX_S, &band.runtime_s,
                     error) ||
        !read_number(json_array_get(list, 2), "bands: spread", 0, band.runtime_s - 1,
                     &band.spread_s, error))
        return false;
    const char *state = json_string_value(json_array_get(list, 3));
    if (json_array_size(list) > 3 && !(state && job_state_parse(state, &band.state)))
        return failure(error, "`bands`: a fourth item must be a state, such as FAILED");
    g_array_append_val(routine->bands, band);
    return true;
}

static bool take_request(json_t *object, struct habits *habits, struct job_record *request,
                         GError **error)
{
    for (const struct job_field *field = request_fields(); field->name; field++) {
        const char *text = json_text_at(object, field->name);
        int64_t number = 0;
        if (field->type != AS_TEXT) {
            if (!take_number(object, field->name, field->max, &number, error))
                return false;
            job_field_set_number(field, request, number);
        } else if (text) {
            *job_field_text(field, request) = g_string_chunk_insert_const(habits->strings, text);
            json_object_del(object, field->name);
        }
    }
    return true;
}

static bool read_routine(json_t *object, struct habits *habits, struct user_habits *user,
                         GError **error)
{
    struct job_record request = job_record_blank();
    const json_t *bands = filled_list(object, "bands", error);
    if (!bands || !take_request(object, habits, &request, error))
        return false;
    struct routine *routine = habits_add_routine(habits, user, &request);
    for (size_t i = 0; i < json_array_size(bands); i++)
        if (!read_band(json_array_get(bands, i), routine, error))
            return false;
    int64_t jobs = routine_jobs(routine);
    int64_t chained = 0;
    if (!take_number(object, "chained", 1, &chained, error) ||
        !take_number(object, "together", jobs, &routine->together, error) ||
        !take_number(object, "followed", jobs - routine->together, &routine->followed, error))
        return false;
    routine->chained = chained != 0;
    json_object_del(object, "bands");
    const char *unknown = json_object_iter_key(json_object_iter(object));
    return !unknown || failure(error, "`%s` is unknown, or of the wrong type", unknown);
}

static bool read_user(const json_t *object, struct habits *habits, GError **error)
{
    const char *name = json_text_at(object, "name");
    if (!name || !*name)
        return failure(error, "`name` is missing");
    struct user_habits *user = habits_add_user(habits, name);
    const json_t *routines = filled_list(object, "routines", error);
    if (!routines || !read_week(object, user->week, error) ||
        !read_pauses(object, "gap_s", &user->gap, error) ||
        !read_pauses(object, "think_s", &user->think, error) ||
        !read_pauses(object, "chain_gap_s", &user->chain_gap, error))
        return false;
    for (size_t i = 0; i < json_array_size(routines); i++) {
        if (!read_routine(json_array_get(routines, i), habits, user, error)) {
            g_prefix_error(error, "routine %zu: ", i + 1);
            return false;
        }
    }
    return true;
}

static bool read_habits(const json_t *root, struct habits *habits, GError **error)
{
    int64_t version = 0;
    const json_t *users = filled_list(root, "users", error);
    if (!users ||
        !read_number(json_object_get(root, "version"), "version", 1, FORMAT_VERSION, &version,
                     error) ||
        !read_number(json_object_get(root, "span_s"), "span_s", 1, DURATION_MAX_S, &habits->span_s,
                     error))
        return false;
    for (size_t i = 0; i < json_array_size(users); i++) {
        if (!read_user(json_array_get(users, i), habits, error)) {
            g_prefix_error(error, "user %zu: ", i + 1);
            return false;
        }
    }
    return true;
}

static bool load(const char *path, json_t **root, GError **error)
{
    g_autoptr(GString) text = text_file_read(strcmp(path, "-") == 0 ? "/dev/stdin" : path,
                                             "a model", FILE_MAX_MIB, error);
    if (!text)
        return false;
    if (json_has_more_values(text->str, text->len, VALUES_MAX))
        return failure(error, "%s: a model can hold at most %d values", path, VALUES_MAX);
    json_error_t problem;
    *root = json_loadb(text->str, text->len, JSON_REJECT_DUPLICATES, &problem);
    if (!*root)
        return failure(error,
                       "%s:%d: this is not a model, or it is damaged: %s\n"
                       "`mete model fit JOBS... -o MODEL` makes one",
                       path, problem.line, problem.text);
    if (g_strcmp0(json_text_at(*root, "format"), FORMAT_NAME) != 0)
        return failure(
            error, "%s: this is not a model; `mete model fit JOBS... -o MODEL` makes one", path);
    int64_t version = json_integer_at(*root, "version");
    return version <= FORMAT_VERSION ||
           failure(error,
                   "%s: the model has format version %" G_GINT64_FORMAT
                   ", and this mete reads up to %d; use a newer mete, or fit it again",
                   path, version, FORMAT_VERSION);
}

struct habits *habits_read(const char *path, GError **error)
{
    g_autoptr(Json) root = NULL;
    if (!load(path, &root, error))
        return NULL;
    g_autoptr(Habits) habits = habits_new(0);
    if (read_habits(root, habits, error))
        return g_steal_pointer(&habits);
    g_prefix_error(error, "%s: the model is damaged, so fit it again: ", path);
    return NULL;
}
