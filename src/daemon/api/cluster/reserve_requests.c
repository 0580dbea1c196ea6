/* Reservations beside the policy's: `reserve`, `unreserve` and `reservations`. */
#include "daemon/api/handlers.h"
#include "daemon/api/rebuilding.h"
#include "daemon/api/turns.h"
#include "os/log.h"
#include "store/cluster.h"
#include "store/codec.h"

#include <string.h>

#define NAME_MAX_BYTES 64

static bool check_name(const char *name, GError **error)
{
    static const char allowed[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.";
    if (name && *name && strlen(name) <= NAME_MAX_BYTES && !name[strspn(name, allowed)])
        return true;
    return usage_failure(error, "a reservation's name is up to %d letters, digits and `_-.`",
                         NAME_MAX_BYTES);
}

static bool check_account(const struct policy *policy, const char *name, GError **error)
{
    return !name || !policy->account_count || policy_account(policy, name) ||
           failure(error, "the policy has no account `%s`", name);
}

static bool check_allowed(const struct policy *policy, const struct selector *allow, GError **error)
{
    for (name_list name = allow->accounts; name && *name; name++)
        if (!check_account(policy, *name, error))
            return false;
    for (name_list name = allow->qos; name && *name; name++)
        if (!policy_qos(policy, *name))
            return failure(error, "the policy has no QOS `%s`", *name);
    for (name_list name = allow->partitions; name && *name; name++)
        if (!policy_partition(policy, *name))
            return failure(error, "the policy has no partition `%s`", *name);
    return true;
}

static bool check_extent(const struct request *request, const struct reservation *reservation,
                         GError **error)
{
    if (reservation->end_s <= MAX(reservation->start_s, request->now_s))
        return failure(error, "the reservation would end before it starts, or in the past");
    if (reservation->cpus && reservation->nodes)
        return usage_failure(error, "reserve either a count of CPUs or named nodes, not both");
    if (reservation->cpus > policy_cpu_count(request->policy))
        return failure(error, "the cluster has only %" G_GINT64_FORMAT " CPUs to reserve",
                       policy_cpu_count(request->policy));
    g_autofree struct bitset *nodes = policy_node_set(request->policy, reservation->nodes, error);
    return nodes != NULL;
}

struct reservation_change {
    struct policy *keeper; /* of the reservation's names */
    struct reservation reservation;
    struct handover *handover;
};

static void reservation_change_free(void *state)
{
    struct reservation_change *change = state;
    handover_free(change->handover);
    policy_unref(change->keeper);
    g_free(change);
}

static struct reservation_change *change_of(struct request *request)
{
    struct reservation_change *change = turn_state(request);
    if (change)
        return change;
    change = g_new0(struct reservation_change, 1);
    turn_keep(request, change, reservation_change_free);
    return change;
}

/* {reservation} */
static json_t *reserve(struct request *request, GError **error)
{
    struct reservation_change *change = change_of(request);
    struct reservation *reservation = &change->reservation;
    if (!change->keeper) {
        change->keeper = policy_new();
        *reservation = reservation_from_json(json_object_get(request->arguments, "reservation"),
                                             change->keeper);
        if (!reservation->weekdays)
            reservation->start_s = MAX(reservation->start_s, request->now_s);
    }
    if (!check_name(reservation->name, error) || !check_extent(request, reservation, error) ||
        !check_allowed(request->policy, &reservation->allow, error) ||
        !check_account(request->policy, reservation->charge_idle_to, error))
        return NULL;
    struct event event = {EVENT_RESERVE, .reservation = reservation, .handover = change->handover};
    if (!rebuilding_is_ready(request, event, &change->handover))
        return turn_go_on(request, change, reservation_change_free);
    if (!request_apply(request, event, error))
        return NULL;
    cluster_store_add_reservation(request->store, reservation);
    log_line("%s added the reservation %s", request->caller->user, reservation->name);
    return reservation_to_json(reservation);
}

/* {name}. One whose nodes the policy has lost may be in the store alone. */
static json_t *unreserve(struct request *request, GError **error)
{
    const char *name = json_text_at(request->arguments, "name");
    if (!check_name(name, error))
        return NULL;
    struct reservation_change *change = change_of(request);
    struct event event = {EVENT_UNRESERVE, .name = name, .handover = change->handover};
    if (!rebuilding_is_ready(request, event, &change->handover))
        return turn_go_on(request, change, reservation_change_free);
    bool is_stored = cluster_store_has_reservation(request->store, name);
    if (!request_apply(request, event, is_stored ? NULL : error) && !is_stored)
        return NULL;
    cluster_store_remove_reservation(request->store, name);
    log_line("%s deleted the reservation %s", request->caller->user, name);
    return json_object();
}

static json_t *reservations(struct request *request, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GArray) rows = engine_reservations(request->engine);
    json_t *list = json_array();
    for (unsigned i = 0; i < rows->len; i++) {
        const struct reservation_row *row = &g_array_index(rows, struct reservation_row, i);
        json_t *json = reservation_to_json(row->reservation);
        json_object_update_new(json, json_pack("{sI sb sb sb so so}", "cpus", (json_int_t)row->cpus,
                                               "from_policy", row->from_policy, "active",
                                               row->next_start_s <= request->now_s, "over",
                                               row->next_start_s == TIME_NEVER, "next_start",
                                               json_seconds(row->next_start_s), "next_end",
                                               json_seconds(row->next_end_s)));
        json_array_append_new(list, json);
    }
    return list;
}

const struct request_type reserve_requests[] = {
    {"reserve", reserve, REQUEST_WRITES | REQUEST_FOR_OPERATORS},
    {"unreserve", unreserve, REQUEST_WRITES | REQUEST_FOR_OPERATORS},
    {"reservations", reservations},
    {0},
};
