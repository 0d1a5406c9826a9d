# A small data warehouse, built from the CSV files in data/:
#
#   ods_web  ─┐               ┌─ ads_by_region  ─┐
#             ├─ dwd_orders ──┤                  ├─ reconcile ── report
#   ods_shop ─┘               └─ ads_by_product ─┘
#
# ODS is the data as it arrived, DWD is one clean row for each order, and ADS is what people ask for.
# `iruka run examples/warehouse` runs it. Its tasks then start in this folder.
name: warehouse
description: Cleans the orders of two channels and sums them by region and by product.

# Any task can use these as ${name}. `-p out=/tmp/warehouse` overrides one.
params:
  data: data
  out: out

# Settings for every task that does not have its own.
defaults:
  timeout: 1m

tasks:
  # Tasks with no `after` start at once, side by side. A script sets outputs, which the tasks after it
  # can use as parameters, by appending name=value lines to the file $IRUKA_OUTPUT.
  ods_web:
    params: {channel: web}
    retries: 2
    retry_delay: 1s
    shell: &load |
      mkdir -p "${out}/ods"
      cp "${data}/orders_${channel}.csv" "${out}/ods/${channel}.csv"
      rows=$(awk 'END { print NR - 1 }' < "${out}/ods/${channel}.csv")
      echo "loaded $rows rows"
      echo "${channel}_rows=$rows" >> "$IRUKA_OUTPUT"

  # The same script, by a YAML alias, with another parameter.
  ods_shop:
    params: {channel: shop}
    retries: 2
    retry_delay: 1s
    shell: *load

  dwd_orders:
    description: Tidies every field, and drops duplicates, cancelled orders and orders with no amount.
    after: [ods_web, ods_shop]
    python: |
      import csv, os
      from decimal import Decimal
      from pathlib import Path

      out = Path("${out}")  # A value stays a value: quotes or spaces in it cannot break the script.
      seen, orders, dropped = set(), [], 0
      for channel in ["web", "shop"]:
          with open(out / "ods" / f"{channel}.csv", newline="") as file:
              for row in csv.DictReader(file):
                  row = {key: value.strip().lower() for key, value in row.items()}
                  row["order_id"] = row["order_id"].upper()
                  flaw = (
                      "a duplicate" if row["order_id"] in seen
                      else "cancelled" if row["status"] == "cancelled"
                      else "no amount" if not row["amount"]
                      else None
                  )
                  seen.add(row["order_id"])
                  if flaw:
                      print(f"dropped {row['order_id']}: {flaw}")
                      dropped += 1
                  else:
                      orders.append(row)

      (out / "dwd").mkdir(exist_ok=True)
      with open(out / "dwd" / "orders.csv", "w", newline="") as file:
          columns = ["order_id", "day", "region", "product", "quantity", "amount"]
          writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
          writer.writeheader()
          writer.writerows(orders)

      with open(os.environ["IRUKA_OUTPUT"], "a") as outputs:
          print(f"orders={len(orders)}", file=outputs)
          print(f"dropped={dropped}", file=outputs)
          print(f"revenue={sum(Decimal(order['amount']) for order in orders):.2f}", file=outputs)

  ads_by_region:
    after: [dwd_orders]
    params: {by: region}
    python: &sum |
      import csv, os
      from collections import Counter
      from decimal import Decimal
      from pathlib import Path

      out, by = Path("${out}"), "${by}"
      revenue = Counter()
      with open(out / "dwd" / "orders.csv", newline="") as file:
          for order in csv.DictReader(file):
              revenue[order[by]] += Decimal(order["amount"])

      (out / "ads").mkdir(exist_ok=True)
      with open(out / "ads" / f"by_{by}.csv", "w", newline="") as file:
          csv.writer(file, lineterminator="\n").writerows([(by, "revenue"), *revenue.most_common()])

      print(f"summed {len(revenue)} {by}s")
      with open(os.environ["IRUKA_OUTPUT"], "a") as outputs:
          print(f"{by}_total={sum(revenue.values()):.2f}", file=outputs)

  ads_by_product:
    after: [dwd_orders]
    params: {by: product}
    python: *sum

  # A shell script fails at its first failing command. The tasks after it then do not run.
  reconcile:
    description: Every row is accounted for, and both tables add up to the same revenue.
    after: [ads_by_region, ads_by_product]
    shell: |
      test $(( ${web_rows} + ${shop_rows} )) -eq $(( ${orders} + ${dropped} ))
      test "${region_total}" = "${revenue}"
      test "${product_total}" = "${revenue}"
      echo "rows and revenue add up"

  # The outputs of a last task are the run's result.
  report:
    after: [reconcile]
    env: {LC_ALL: C}
    shell: |
      cd "${out}/ads"
      echo "${orders} orders brought in ${revenue}; ${dropped} rows were dropped"
      for table in by_region.csv by_product.csv; do
        echo
        awk -F, '{ printf "%-14s %8s\n", $1, $2 }' "$table"
      done
      {
        echo "orders=${orders}"
        echo "revenue=${revenue}"
        echo "best_region=$(awk -F, 'NR == 2 { print $1 }' by_region.csv)"
        echo "best_product=$(awk -F, 'NR == 2 { print $1 }' by_product.csv)"
      } >> "$IRUKA_OUTPUT"
