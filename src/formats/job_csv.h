/* Writes the native CSV. Each call ends its cells with a comma, so that a caller can add more. */
#pragma once

#include "model/record.h"

#define JOB_CSV_HEADER                                                                             \
    "id,name,user,groups,account,partition,qos,tag,submit,begin,eligible,start,end,runtime,"       \
    "time_limit,cpus,gpus,memory,nodes,hint,exclusive,interactive,gpu_type,features,licenses,"     \
    "reservation,nice,dependency,state,"

/* The cells of JOB_CSV_HEADER, with the request as its amounts, and instants from `origin_s`. */
void job_csv_put_record(GString *out, const struct job_record *record, int64_t origin_s);
void job_csv_put_text(GString *out, const char *text);
void job_csv_put_number(GString *out, double number, bool known);
/* Turns the last comma into the end of the line. */
void job_csv_end_row(GString *out);

#define JOB_CSV_FULL_HEADER                                                                        \
    JOB_CSV_HEADER "raw_id,requested_cpus,requested_gpus,requested_memory,requested_nodes\n"

/* A whole line that loses nothing: the amounts are those allocated, if it ran. */
void job_csv_put_full_row(GString *out, const struct job_record *record);
