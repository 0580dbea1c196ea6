#include "formats/submit/gres.h"

#include "formats/submit/options.h"
#include "model/gres.h"

#include <string.h>

static bool names_family_of(const GArray *items, const char *name)
{
    g_autofree char *family = g_strndup(name, strcspn(name, ":"));
    gres_foreach (item, items)
        if (gres_is_of(item->name, family))
            return true;
    return false;
}

static void add_copy(GArray *items, const struct gres_item *item)
{
    struct gres_item copy = {g_strdup(item->name), item->count, item->is_size};
    g_array_append_val(items, copy);
}

static void drop_gpus(GArray *items)
{
    for (guint i = items->len; i-- > 0;)
        if (gres_is_of(g_array_index(items, struct gres_item, i).name, RESOURCE_GPU_NAME))
            g_array_remove_index(items, i);
}

static bool add_tmp(const char *text, GArray *items, GError **error)
{
    struct gres_item tmp = {RESOURCE_TMP_NAME};
    if (names_family_of(items, tmp.name))
        return failure(error, "--gres names `tmp` too; keep one");
    if (!gres_read_count(text, &tmp, error))
        return false;
    add_copy(items, &tmp);
    return true;
}

static void add_unnamed(GArray *items, const char *earlier_text)
{
    g_autoptr(GArray) earlier = gres_parse(earlier_text, NULL);
    for (guint i = earlier ? earlier->len : 0; i-- > 0;)
        if (names_family_of(items, g_array_index(earlier, struct gres_item, i).name))
            g_array_remove_index(earlier, i);
    for (guint i = 0; earlier && i < earlier->len; i++)
        add_copy(items, &g_array_index(earlier, struct gres_item, i));
}

/* All that are left are of one source, since they are alternatives. NULL if there is none. */
static const struct origin *origin_of_other_gpus(const struct submit_options *options)
{
    for (enum submit_option option = OPTION_GPUS; option <= OPTION_GPUS_PER_TASK; option++)
        if (submit_option(options, option))
            return &options->given[option].origin;
    return NULL;
}

bool options_apply_gres(const struct submit_options *options, struct submission *submission,
                        struct gres_gpus *gpus, GError **error)
{
    const char *text = submit_option(options, OPTION_GRES);
    const char *tmp = submit_option(options, OPTION_TMP);
    g_autoptr(GArray) items = gres_parse(text, error);
    if (!items)
        return options_blame(options, OPTION_GRES, error);
    bool is_none = text && items->len == 0;
    bool names_gpus = is_none || names_family_of(items, RESOURCE_GPU_NAME);
    if (tmp && !add_tmp(tmp, items, error))
        return options_blame(options, OPTION_TMP, error);
    if (!is_none)
        add_unnamed(items, submission->request.gres);

    const struct origin *own = &options->given[OPTION_GRES].origin;
    const struct origin *other = origin_of_other_gpus(options);
    bool gives_way = other && (!names_gpus || other->source > own->source);
    if (gives_way)
        drop_gpus(items);
    g_autofree char *type = NULL;
    g_autofree char *rest = gres_for_request(items, &type);
    submission->request.gres = submission_keep(submission, rest);
    *gpus = (struct gres_gpus){.are_given = !gives_way && (names_gpus || gres_gpus_in(items) > 0),
                               .go_first = other && names_gpus && own->source > other->source,
                               .per_node = gres_gpus_in(items),
                               .type = submission_keep(submission, type)};
    return true;
}
