#include "store/backend.h"

#include "store/cluster.h"
#include "store/jobs.h"

bool backend_store_switch(struct store *store, int64_t now_s)
{
    if (job_store_any_unfinished(store))
        return false;
    settings_set_number(store, "switched_s", now_s);
    settings_set_number(store, "switched_id", job_store_last_id(store));
    settings_set(store, "slurm_cluster", NULL);
    /* They were drained in the other back end's eyes. */
    store_script(store, "DELETE FROM drained_nodes");
    return true;
}

int64_t backend_store_switched_s(struct store *store)
{
    return settings_number(store, "switched_s", 0);
}

int64_t backend_store_switched_id(struct store *store)
{
    return settings_number(store, "switched_id", 0);
}
