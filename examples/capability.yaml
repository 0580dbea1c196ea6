# A national machine for wide jobs.
#
# Size and time queued decide the order. Jobs are routed by size, nodes are given whole, and a
# weather project has its cores five nights a week in spring. Overdrawn projects go last.
#
#   mete simulate --policy examples/capability.yaml --schedule - examples/capability.csv
#
# Weights, boosts, accounts, balances, the zone and the year are ours, not the site's.

timezone: America/New_York

nodes:
  - {names: "nid[0001-8256]", cores: 12}

partitions:
  # A job goes to the first of these that admits it.
  batch: {default: true, route: [dmover, small, longsmall, medium, large, capability]}
  small: {max_cpus: 512, max_time: 24h, whole_nodes: true, payment: postpaid}
  longsmall: {max_cpus: 256, max_time: 60h, whole_nodes: true, payment: postpaid}
  medium: {min_cpus: 513, max_cpus: 8192, max_time: 24h, whole_nodes: true, payment: postpaid}
  large: {min_cpus: 8193, max_cpus: 49536, max_time: 24h, whole_nodes: true, payment: postpaid}
  capability: {min_cpus: 49537, max_cpus: 99072, max_time: 24h, whole_nodes: true, payment: postpaid}
  # Data transfers hold no cores.
  dmover: {max_cpus: 0, max_time: 24h}
  hpss: {max_cpus: 0, max_time: 24h}

accounts:
  astro: {users: [ada], opening_balance: 50000000}
  materials: {users: [bob], opening_balance: 1000}
  weather: {users: [wes], opening_balance: 10000000}

qos:
  sizezero: {auto: {max_cpus: 0}, flags: [run_now]}
  bigjob: {auto: {partition: capability}}
  # Laid over a job's own QOS while its account is overdrawn; a deposit lifts it.
  negbal: {auto: {balance: negative}, boost: -1000000}
  forecast: {boost: 200000, allow: {accounts: [weather]}}
  postprocess: {boost: 100000, allow: {accounts: [weather]}}

priority:
  weights: {size: 10000, age: 4000}  # the site once weighed `expansion` too

# Boosted forecast jobs would take the only booking, and small jobs would then slip in ahead of a
# wide one that had been about to start. So wide jobs book from a pool of their own.
scheduling:
  bookings: 1
  pools: [{qos: [bigjob], bookings: 1}]

# On weekdays this leaves a gap of 16 hours for jobs that need the whole machine.
reservations:
  forecast:
    days: [mon, tue, wed, thu, fri]
    from: "22:30"
    until: "06:30"
    start: 2026-04-16
    end: 2026-06-12
    cpus: 10008  # 834 whole nodes
    allow: {qos: [forecast, postprocess]}
