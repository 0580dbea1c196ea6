/* `priority`, `fairshare` and `scheduling`. Maui's factors are not scaled, so each weight is
 * multiplied by the most that its factor can be. */
#include "formats/pbs/importer.h"

#include <math.h>
#include <string.h>

#define MAX_AGE_S (365 * DAY_S)
#define PERCENT 100

static double number_of(struct importer *importer, const char *keys, double fallback)
{
    return pbs_number(importer, importer->cluster, keys, fallback);
}

double credential_weight(struct importer *importer, const char *key)
{
    return number_of(importer, "CREDWEIGHT", 1) * number_of(importer, key, 0);
}

static bool shares_fairly(const struct importer *importer)
{
    const char *policy = slurm_value(importer->cluster, "FSPOLICY");
    return policy && !slurm_list_has("NONE,[NONE],OFF", policy);
}

static void add_weight(struct importer *importer, GString *map, enum factor factor, double weight)
{
    if (weight > 0 || (weight < 0 && factor == FACTOR_SIZE))
        yaml_add(map, factor_name(factor), yaml_number(importer, weight));
    else if (weight < 0)
        omit_as(importer, importer->cluster, "",
                import_text(importer, "a negative weight on `%s`", factor_name(factor)),
                "only `size` can have one");
}

static double fairshare_weight(struct importer *importer)
{
    double weight =
        number_of(importer, "FSWEIGHT", 1) *
        (number_of(importer, "FSUSERWEIGHT", 0) + number_of(importer, "FSGROUPWEIGHT", 0) +
         number_of(importer, "FSACCOUNTWEIGHT", 0));
    if (!shares_fairly(importer) || weight == 0)
        return 0;
    omit(importer, importer->cluster, "FSPOLICY",
         "mete ranks users within accounts by usage against shares, and adds no differences in "
         "percent");
    return weight * PERCENT;
}

/* A job's nodes count by its share of the CPUs, which is exact where nodes are alike and given
 * whole. */
static double size_weight(struct importer *importer)
{
    double weight = number_of(importer, "RESWEIGHT,RESOURCEWEIGHT", 1);
    double of_cpus = number_of(importer, "PROCWEIGHT", 0);
    double of_nodes = number_of(importer, "NODEWEIGHT", 0);
    if (importer->nodes->len > 0)
        return weight *
               (of_cpus * total_of(importer, (struct slot){.measure = MEASURE_CPUS}, NULL) +
                of_nodes * importer->nodes->len);
    if (weight != 0 && (of_cpus != 0 || of_nodes != 0))
        omit(importer, importer->cluster, "PROCWEIGHT,NODEWEIGHT",
             "`size` is a share of the machine; add the output of `pbsnodes -a`");
    return 0;
}

static void write_priority(struct importer *importer)
{
    const struct slurm_entry *cluster = importer->cluster;
    g_autoptr(GString) map = g_string_new(NULL);
    double service = number_of(importer, "SERVWEIGHT,SERVICEWEIGHT", 1);
    double cap_minutes = number_of(importer, "QUEUETIMECAP", 0);
    int64_t max_age_s =
        cap_minutes >= 1 ? (int64_t)MIN(cap_minutes * MINUTE_S, MAX_AGE_S) : MAX_AGE_S;
    double highest = 0;
    kind_foreach(queue, importer, "queue") highest =
        fmax(highest, pbs_number(importer, queue, "Priority", 0));
    add_weight(importer, map, FACTOR_AGE,
               service * number_of(importer, "QUEUETIMEWEIGHT", 1) * (double)max_age_s / MINUTE_S);
    add_weight(importer, map, FACTOR_FAIRSHARE, fairshare_weight(importer));
    add_weight(importer, map, FACTOR_PARTITION,
               credential_weight(importer, "CLASSWEIGHT") * highest);
    if (highest > 0 && credential_weight(importer, "CLASSWEIGHT") == 0)
        omit(importer, cluster, "CLASSWEIGHT",
             "the queues' priorities count only once `partition` has a weight");
    add_weight(importer, map, FACTOR_SIZE, size_weight(importer));
    add_weight(importer, map, FACTOR_EXPANSION,
               2 * service * number_of(importer, "XFACTORWEIGHT", 0));
    if (number_of(importer, "XFACTORWEIGHT", 0) > 0)
        omit(importer, cluster, "XFACTORWEIGHT",
             "`expansion` levels off; the two agree when a job has waited its time limit");
    put_section(importer, "priority", "In Maui's points.");
    put_line(importer, "  weights: {%s}", map->str);
    put_line(importer, "  max_age: %s", duration_format(max_age_s).text);
}

static void write_fairshare(struct importer *importer)
{
    int64_t interval_s = pbs_duration(importer, importer->cluster, "FSINTERVAL");
    double depth = number_of(importer, "FSDEPTH", 0);
    double decay = number_of(importer, "FSDECAY", 1);
    if (!shares_fairly(importer))
        return;
    if (interval_s == 0 || depth < 1) {
        omit_as(importer, importer->cluster, "FSPOLICY", "FSINTERVAL or FSDEPTH unset",
                "their defaults differ by release, so usage has a half-life of a week");
        return;
    }
    double half_life_s = decay > 0 && decay < 1 ? (double)interval_s * log(0.5) / log(decay) : 0;
    put_section(importer, "fairshare",
                "FSDEPTH windows of FSINTERVAL, each weighing FSDECAY of the next.");
    put_line(importer, "  window: %s",
             duration_format((int64_t)fmin((double)interval_s * depth, DURATION_MAX_S)).text);
    put_line(importer, "  half_life: %s",
             duration_format(llround(fmin(half_life_s, DURATION_MAX_S))).text);
}

/* A QOS belongs to the first pool that has it. */
static void add_pool(struct importer *importer, const GPtrArray *listed, const char *depth,
                     GHashTable *pooled, GString *pools)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    entries_foreach (const char, name, listed)
        if (qos_index(importer, pbs_qos_name(name)) >= 0 &&
            g_hash_table_add(pooled, (char *)pbs_qos_name(name)))
            g_ptr_array_add(names, (char *)pbs_qos_name(name));
    if (names->len > 0)
        g_string_append_printf(pools, "%s{qos: %s, bookings: %s}", pools->len ? ", " : "",
                               yaml_names(importer, names), depth);
}

static void write_bookings(struct importer *importer)
{
    g_autoptr(GString) pools = g_string_new(NULL);
    g_autoptr(GHashTable) pooled = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) always = g_ptr_array_new();
    int64_t bookings = import_count(importer, importer->cluster, "backfill_depth", 1);
    kind_foreach(qos, importer, "QOS") if (slurm_value_has(qos, "QFLAGS,FLAGS", "RESERVEALWAYS"))
        g_ptr_array_add(always, (char *)qos->name);
    add_pool(importer, always, "all", pooled, pools);
    kind_foreach(pool, importer, "pool")
    {
        g_autoptr(GPtrArray) listed = pbs_names(importer, pool, "RESERVATIONQOSLIST");
        int64_t depth = import_count(importer, pool, "RESERVATIONDEPTH", 1);
        if (listed->len == 0 || slurm_value_has(pool, "RESERVATIONQOSLIST", "ALL"))
            bookings = depth;
        else
            add_pool(importer, listed, yaml_number(importer, (double)MIN(depth, INT32_MAX)), pooled,
                     pools);
    }
    bool never = slurm_value_has(importer->cluster, "RESERVATIONPOLICY", "NEVER");
    put_line(importer, "  bookings: %d", never ? 0 : (int)MIN(bookings, INT32_MAX));
    if (pools->len > 0 && !never)
        put_line(importer, "  pools: [%s]", pools->str);
    if (slurm_value_has(importer->cluster, "RESERVATIONPOLICY", "HIGHEST"))
        put_line(importer, "  keep_bookings: true");
}

void write_pbs_ordering(struct importer *importer)
{
    write_priority(importer);
    write_fairshare(importer);
    const char *backfill = slurm_value(importer->cluster, "BACKFILLPOLICY");
    put_section(importer, "scheduling", "A booking is what Maui calls a priority reservation.");
    if (backfill && slurm_list_has("NONE", backfill))
        put_line(importer, "  backfill: none");
    else if (backfill && !slurm_list_has("FIRSTFIT", backfill))
        omit(importer, importer->cluster, "BACKFILLPOLICY",
             "the policy backfills in order of priority");
    write_bookings(importer);
}
