/* The tables of requests, one for each file of handlers. */
#pragma once

#include "daemon/api/request.h"

extern const struct request_type submit_requests[];
extern const struct request_type job_change_requests[];
extern const struct request_type job_view_requests[];
extern const struct request_type job_list_requests[];
extern const struct request_type ended_requests[];
extern const struct request_type cluster_requests[];
extern const struct request_type site_requests[];
extern const struct request_type start_requests[];
extern const struct request_type step_requests[];
extern const struct request_type operator_requests[];
extern const struct request_type reserve_requests[];
extern const struct request_type history_requests[];
extern const struct request_type import_requests[];
extern const struct request_type status_requests[];
extern const struct request_type bank_requests[];
extern const struct request_type share_requests[];
extern const struct request_type login_requests[];
extern const struct request_type search_requests[];
extern const struct request_type job_use_requests[];
extern const struct request_type crontab_requests[];
