# The default. Shares govern; among users who stand about equal, jobs that are likely to be short and
# small go first. Nobody starves: each user's oldest job goes ahead of all once it is overdue.
extends: easy
priority:
  weights: {usage: 48000, urgency: 14400, fairshare: 1200, age: 120}
  overdue_jobs: first_in_line
  overdue_after: {of_longest_wait: 8%, min: 4h, max: 20h}
  scout_from: 32
fairshare: {every: 15m, gpus_as_cpus: true}
scheduling:
  catch_up_bookings: 32
  slack: {of_limit: 20%, min: 15m, max: 1h}
