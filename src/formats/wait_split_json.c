#include "formats/wait_split_json.h"

json_t *wait_split_to_json(const struct wait_split *split)
{
    json_t *causes = json_object();
    for (enum wait_cause cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        json_put_count(causes, wait_cause_name(cause), split->seconds[cause]);
    return causes;
}
