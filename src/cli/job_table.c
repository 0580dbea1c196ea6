#include "cli/job_table.h"

#include "cli/cells.h"
#include "cli/output.h"

struct table *outcome_table_new(void)
{
    return table_new(
        "ID|NAME|USER|ACCOUNT|STATE|EXIT>|END|CPUS>|TIME>|CPU TIME>|PEAK MEM>|CHARGE>");
}

void outcome_table_add(struct table *table, const json_t *jobs)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        table_cell(table, "%s", text_field(job, "label"));
        name_cell(table, text_field(job, "name"));
        table_cell(table, "%s", text_field(job, "user"));
        table_cell(table, "%s", text_field(job, "account"));
        table_cell(table, "%s", text_field(job, "state"));
        table_cell(table, "%s", number_field(job, "exit_code", 0).text);
        table_cell(table, "%s", instant_field(job, "end", zone).text);
        table_cell(table, "%s", number_field(job, "cpus", 0).text);
        table_cell(table, "%s", duration_field(job, "runtime_s").text);
        table_cell(table, "%s", duration_field(job, "cpu_time_s").text);
        table_cell(table, "%s", size_field(job, "peak_memory_mib").text);
        table_cell(table, "%s", number_field(job, "charge", 4).text);
    }
    print_table_so_far(table);
}
