/* Writes the native CSV. Each call ends its cells with a comma, so that a caller can add more. */
#pragma once

#include "model/record.h"

#define JOB_CSV_HEADER                                                                             \
    "id,name,user,groups,account,partition,qos,tag,submit,begin,eligible,start,end,runtime,"       \
    "time_limit,cpus,gpus,memory,nodes,hint,exclusive,interactive,gpu_type,features,licenses,"     \
    "reservation,nice,dependency,state,"

#define JOB_CSV_RUN_HEADER "node_list,reason,billing,"

/* The cells of JOB_CSV_HEADER, with the request as its amounts, and instants from `origin_s`. */
void job_csv_put_record(GString *out, const struct job_record *record, int64_t origin_s);
/* The cells of JOB_CSV_RUN_HEADER. */
void job_csv_put_run(GString *out, const struct job_record *record);
void job_csv_put_text(GString *out, const char *text);
void job_csv_put_number(GString *out, double number, bool known);
/* The fields that have no column among these headers', and so one of their own name at the end of
 * a row. The list ends in NULL. */
const struct job_field *const *job_csv_further_fields(void);
/* These add the further columns, and end the line. */
void job_csv_end_header(GString *out);
void job_csv_end_row(GString *out, const struct job_record *record);

/* Whole lines that lose nothing: the amounts are those allocated, if it ran. */
void job_csv_put_full_header(GString *out);
void job_csv_put_full_row(GString *out, const struct job_record *record);
