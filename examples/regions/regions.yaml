# One workflow that calls another for each item of a list, and then takes a branch.
#
# `iruka run examples/regions` runs `regions`, since no other workflow here calls it.
# On a server, `iruka apply examples/regions` also starts its schedule.
name: regions
timezone: Asia/Shanghai
schedule: {cron: "0 2 * * *"}
overlap: wait
params:
  # The day before the planned time, which `--at 2026-03-01` sets.
  biz_date: $[yyyy-MM-dd-1]
tasks:
  load:
    foreach:
      items: [north, south, west]
      workflow: region
      params: {region: "${item}", biz_date: "${biz_date}"}

  # Each output of a `foreach` is a JSON array, in the order of the items.
  total:
    after: [load]
    python: |
      import json, os
      rows = json.loads("${rows}")
      with open(os.environ["IRUKA_OUTPUT"], "a") as outputs:
          print(f"total={sum(map(int, rows))}", file=outputs)

  announce:
    after:
      - {task: total, if: "#{total > 0}"}
    echo: Loaded ${total} rows of ${biz_date}.
  complain:
    after:
      - {task: total, if: "#{total == 0}"}
    echo: There were no rows for ${biz_date}.
---
name: region
params:
  region: north
  biz_date: $[yyyy-MM-dd-1]
tasks:
  extract:
    shell: |
      echo "Reading ${region} of ${biz_date}"
      echo "rows=$(printf %s "${region}" | wc -c)" >> "$IRUKA_OUTPUT"
