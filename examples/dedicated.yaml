# One project schedules itself.
#
# Members mark urgent work `bypass` and filler `bottomfeeder`; nobody else has to arbitrate.
#
#   mete simulate --policy examples/dedicated.yaml --schedule - examples/dedicated.csv
#
# The job file shows a trap in chains of jobs. First a simulation submits a transfer, and the
# transfer submits the next simulation. In between only a bottom-feeder is eligible, and it takes
# the machine for 12 hours. A week later the simulation submits both, and the chain runs unbroken.
#
# Names, weights and the boost are ours, not the site's.

nodes:
  - {names: "nid[0001-4512]", cores: 4}

partitions:
  batch: {default: true, route: [dmover, small, longsmall, medium, large, capability]}
  small: {max_cpus: 512, max_time: 24h, whole_nodes: true}
  longsmall: {max_cpus: 512, max_time: 60h, whole_nodes: true}
  medium: {min_cpus: 513, max_cpus: 2048, max_time: 24h, whole_nodes: true}
  large: {min_cpus: 2049, max_cpus: 8192, max_time: 24h, whole_nodes: true}
  capability: {min_cpus: 8193, max_cpus: 18048, max_time: 24h, whole_nodes: true}
  dmover: {max_cpus: 0, max_time: 24h}
  hpss: {max_cpus: 0, max_time: 24h}

accounts:
  climate: {users: [ada, bob, cy]}

qos:
  sizezero: {auto: {max_cpus: 0}, flags: [run_now]}
  # Nothing starts before it on nodes that it could use.
  bypass: {flags: [next_to_run]}
  # Last in order, never ahead of a job that waits, and nothing is kept idle for it.
  bottomfeeder: {boost: -1000000, flags: [no_backfill, no_booking]}

priority:
  weights: {size: 10000, age: 4000}
