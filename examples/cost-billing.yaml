# Pay for what you block.
#
# A job is billed by its largest resource, at rates that follow from what the node cost. Taking
# both GPUs of a node, or all its memory, costs as much as taking all its CPUs.
#
#   mete simulate --policy examples/cost-billing.yaml --schedule - examples/cost-billing.csv
#
# cost-billing-before.yaml is the same site when it billed CPUs alone.
# Figures marked "ours" are not the site's.

nodes:  # how many there are of each kind is ours
  - {names: "opteron[1-8]", cores: 32, threads_per_core: 2, memory: 240G, cost: 30000}
  - {names: "epyc[1-4]", cores: 48, threads_per_core: 2, memory: 240G, cost: 36000}
  - {names: k10, cores: 16, threads_per_core: 2, memory: 56G, gpus: 8, gpu_type: k10, cost: 21000}
  - {names: titan, cores: 16, threads_per_core: 2, memory: 120G, gpus: 2, gpu_type: titan, cost: 24000}
  - {names: k40c, cores: 16, threads_per_core: 2, memory: 56G, gpus: 2, gpu_type: k40c, cost: 22400}
  - {names: v100s, cores: 32, threads_per_core: 2, memory: 184G, gpus: 2, gpu_type: v100s, cost: 92000}

# `from_cost` divides a node's cost by its CPUs, its GiB and its GPUs: 468.75 a CPU on an Opteron.
# Which node types are kept for trained users is ours.
partitions:
  cpu-opteron: {nodes: "opteron[1-8]", rates: from_cost, default: true}
  cpu-epyc: {nodes: "epyc[1-4]", rates: from_cost, allow: {accounts: [trained]}}
  gpu-k10: {nodes: k10, rates: from_cost}
  gpu-titan: {nodes: titan, rates: from_cost}
  gpu-k40c: {nodes: k40c, rates: from_cost}
  gpu-v100s: {nodes: v100s, rates: from_cost, allow: {accounts: [trained]}}

billing:
  combine: max
  price: {currency: RM, amount: 1, per: 8760}  # a node used for a year pays for itself

# With `shares: parent` the two accounts drop out of the ranking, so all users are equals.
accounts:
  trained: {shares: parent, users: [ada, bob]}
  untrained: {shares: parent, users: "*", default_qos: limited}

qos:
  normal: {allow: {accounts: [trained]}}
  short: {priority: 1, allow: {accounts: [trained]}}  # the largest priority gets the full weight
  limited: {usage_factor: 10}

limits:
  - {name: untrained, per: user, where: {account: untrained}, billing: 12500}
  - {name: short, where: {qos: short}, time: 1h}  # the hour is ours

priority:
  weights: {fairshare: 50000, age: 4000, qos: 2000}
  max_age: 14d

fairshare: {window: 90d, every: 5m}
