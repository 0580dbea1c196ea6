# New work starts at once.
#
# Each account's cap on cores moves with idle capacity. A busy account may fill most of a quiet
# cluster, but a tenth stays free, so that a group with nothing running does not have to queue.
# `mete limits` and the replay's summary show how long each cap was under the promised goal.
#
#   mete simulate --policy examples/campus.yaml examples/campus.csv
#
# The rules and the half-life are a real campus's; the machines, names and caps are ours.

nodes:
  - {names: "cpu[01-20]", cores: 32, memory: 256G}
  - {names: "gpu[1-4]", cores: 32, memory: 384G, gpus: 4, gpu_type: a100}

partitions:
  campus: {nodes: "cpu[01-20]", default: true, default_time: 3d, max_time: 30d}
  gpu: {nodes: "gpu[1-4]", default_time: 1d, max_time: 7d, rates: {cpu: 1, gpu: 8}}

# Listing accounts means that every job needs one. With `user_shares: parent` an account's members
# rank as one, so fair-share decides between accounts and not within them.
accounts:
  genomics: {users: [ada, alan], user_shares: parent}
  imaging: {users: [bob], user_shares: parent}
  statistics: {users: [cy], user_shares: parent}

limits:
  - name: campus-cores
    per: account
    where: {partition: campus}
    cpus: {goal: 192, min: 96, max: 576, keep_idle: 10%}
  - name: gpu-cores
    per: account
    where: {partition: gpu}
    cpus: {goal: 48, min: 32, max: 112, keep_idle: 10%}
  - {name: gpu-cards, per: account, where: {partition: gpu}, gpus: 8}

# Age is too light to outweigh a step in fair-share, so it only orders an account's own jobs.
priority:
  weights: {fairshare: 1000000, age: 100}

fairshare: {half_life: 24h}

scheduling: {bookings: 5}  # the top few jobs book their starts, and the rest backfill
