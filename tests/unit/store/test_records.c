#include "store/records.h"
#include "support/check.h"
#include "support/folder.h"

/* Slurm's tasks have ids far above their neighbours', and a job may depend on them. */
static void pages_give_each_job_once_in_order_of_arrival(void **state)
{
    const int64_t ids[] = {3,
                           job_id_of_task(4, 0),
                           job_id_of_task(4, 7),
                           5,
                           6,
                           job_id_of_task(6, 0),
                           job_id_of_task(6, 1),
                           9,
                           FIRST_IMPORTED_ID};
    g_autofree char *path = g_build_filename(*state, "mete.db", NULL);
    g_autoptr(Store) store = store_open(path, NULL);
    store_begin(store);
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        job_store_add(store, &(struct stored_job){ids[i]}, &(struct job_request){.user = "ada"});
    assert_true(store_commit(store, NULL));

    for (size_t first = 0; first < G_N_ELEMENTS(ids); first++) {
        g_autoptr(GArray) page = record_store_arrivals(store, first ? ids[first] : 0, 3);
        assert_int_equal(page->len, MIN(3, G_N_ELEMENTS(ids) - first));
        assert_memory_equal(page->data, &ids[first], page->len * sizeof *ids);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(pages_give_each_job_once_in_order_of_arrival),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
