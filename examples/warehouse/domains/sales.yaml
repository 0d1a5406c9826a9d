# The SALES domain. One file can hold a list of workflows, which then share settings and scripts by YAML anchors.
- name: ods_orders
  description: The orders of both channels up to the business date, as they arrived.
  schedule: &nightly {cron: "0 2 * * *"}
  params: &params
    biz_date: $[yyyy-MM-dd-1]  # The day before the planned time, however late the run is.
    data: data
    out: out
  # Settings for every task that does not have its own.
  defaults: {timeout: 1m, retries: 2, retry_delay: 1s}
  tasks:
    # A script sets outputs by appending name=value lines to the file $IRUKA_OUTPUT.
    web:
      params: {channel: web}
      shell: &load |
        mkdir -p "${out}/${biz_date}"
        table="${out}/${biz_date}/ods_orders_${channel}.csv"
        awk -F, -v last="${biz_date}" 'NR == 1 || $2 <= last' < "${data}/orders_${channel}.csv" > "$table"
        rows=$(awk 'END { print NR - 1 }' < "$table")
        echo "loaded $rows rows"
        echo "${channel}_rows=$rows" >> "$IRUKA_OUTPUT"
    shop:
      params: {channel: shop}
      shell: *load

- name: dwd_orders
  description: Tidies every field, and drops duplicates, cancelled orders and orders with no amount.
  schedule: *nightly
  params: *params
  tasks:
    # Waits for the run of another workflow. This is also where `iruka lineage` gets its edges.
    loaded:
      depends: {workflow: ods_orders, period: same_time}
    clean:
      after: [loaded]
      python: |
        import csv, os
        from decimal import Decimal
        from pathlib import Path

        tables = Path("${out}", "${biz_date}")  # A value stays a value: quotes in it cannot break the script.
        seen, orders, dropped = set(), [], 0
        for channel in ["web", "shop"]:
            with open(tables / f"ods_orders_{channel}.csv", newline="") as file:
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

        with open(tables / "dwd_orders.csv", "w", newline="") as file:
            columns = ["order_id", "day", "region", "product", "quantity", "amount"]
            writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
            writer.writeheader()
            writer.writerows(orders)

        with open(os.environ["IRUKA_OUTPUT"], "a") as outputs:
            print(f"orders={len(orders)}", file=outputs)
            print(f"dropped={dropped}", file=outputs)
            print(f"revenue={sum(Decimal(order['amount']) for order in orders):.2f}", file=outputs)

- name: dim_regions
  description: The depot that served each region on the business date.
  schedule: *nightly
  params: *params
  tasks:
    snapshot:
      params: {of: regions}
      # The source lists changes, oldest first, so the last one up to the date holds.
      shell: &snapshot |
        mkdir -p "${out}/${biz_date}"
        awk -F, -v OFS=, -v last="${biz_date}" '
          NR == 1 { print $1, $2 }
          NR > 1 && $3 <= last { current[tolower($1)] = $2 }
          END { for (key in current) print key, current[key] }
        ' < "${data}/${of}.csv" > "${out}/${biz_date}/dim_${of}.csv"

- name: dim_products
  description: The category that each product had on the business date.
  schedule: *nightly
  params: *params
  tasks:
    snapshot:
      params: {of: products}
      shell: *snapshot

- name: ads_by_region
  description: Revenue by region, with its depot.
  schedule: *nightly
  params: *params
  tasks:
    inputs:
      depends:
        all:
          - {workflow: dwd_orders, period: same_time}
          - {workflow: dim_regions, period: same_time}
    sum:
      after: [inputs]
      params: {by: region, detail: depot}
      python: &sum |
        import csv, os
        from collections import Counter
        from decimal import Decimal
        from pathlib import Path

        tables, by, detail = Path("${out}", "${biz_date}"), "${by}", "${detail}"
        with open(tables / f"dim_{by}s.csv", newline="") as file:
            details = {row[by]: row[detail] for row in csv.DictReader(file)}
        revenue = Counter()
        with open(tables / "dwd_orders.csv", newline="") as file:
            for order in csv.DictReader(file):
                revenue[order[by]] += Decimal(order["amount"])

        rows = [(key, amount, details[key]) for key, amount in revenue.most_common()]
        with open(tables / f"ads_by_{by}.csv", "w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([(by, "revenue", detail), *rows])

        print(f"summed {len(revenue)} {by}s")
        with open(os.environ["IRUKA_OUTPUT"], "a") as outputs:
            print(f"{by}_total={sum(revenue.values()):.2f}", file=outputs)

- name: ads_by_product
  description: Revenue by product, with its category.
  schedule: *nightly
  params: *params
  tasks:
    inputs:
      depends:
        all:
          - {workflow: dwd_orders, period: same_time}
          - {workflow: dim_products, period: same_time}
    sum:
      after: [inputs]
      params: {by: product, detail: category}
      python: *sum
