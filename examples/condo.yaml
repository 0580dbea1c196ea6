# A condominium that sells time instead of nodes. docs/bank.md shows how to run it.
#
# 100 nodes of 2 CPUs give 5,256,000 CPU-hours in three years, and 4,750,000 of them go into a pool.
# One service unit is one CPU-hour. Buyers take units out of the pool and spend them to go first;
# everyone else's jobs are paid for by what stays in it.
#
#     mete simulate --policy examples/condo.yaml examples/condo.csv
#
# Figures marked "ours" are not the site's.
timezone: UTC

nodes:
  - {names: "n[001-100]", cores: 2, memory: 4G}   # memory: ours

partitions:
  general:
    default: true
    nodes: "n[001-096]"
    default_time: 24h
    max_time: 48h
    priority: 1
    payment: postpaid
    charge_to: pool
  # Prepaid, so only accounts with units get in: no list of buyers has to be kept.
  fast:
    nodes: "n[001-096]"
    default_time: 48h
    max_time: 168h
    priority: 3
    payment: prepaid
  express:
    nodes: "n[001-096]"
    default_time: 24h   # ours
    max_time: 168h      # ours
    priority: 10        # ours
    payment: prepaid
    charge_factor: 2
  testing:
    nodes: "n[097-100]"
    default_time: 30m
    max_time: 60m
    payment: postpaid
    charge_to: pool

# Ours. One step of partition priority (10,000) outweighs fair-share and age together.
priority:
  weights: {partition: 100000, fairshare: 5000, age: 1000}

billing:
  price: {currency: USD, amount: 2500, per: 52560}   # ours
  products:
    node: {units: 52560, valid_for: 1095d, from: pool}   # 2 CPUs for three years

accounts:   # ours, apart from the pool
  pool: {opening_balance: 4750000}
  science: {coordinators: [ada]}
  genomics: {parent: science, users: [ada, bob], opening_balance: 52560}   # starts with one node
  climate: {parent: science, users: [cleo]}
  guests: {users: "*"}
