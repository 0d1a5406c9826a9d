# A small data warehouse, built from the CSV files in data/ by the workflows in domains/:
#
#   SALES      ods_orders ─── dwd_orders ────┬─ ads_by_region   (with dim_regions)
#                                            └─ ads_by_product  (with dim_products)
#   CUSTOMERS  ods_signups ── dwd_customers ─── ads_customer_growth
#
# ODS is the data as it arrived, DWD is one clean row for each fact, DIM describes things, and ADS is what people
# ask for. Each table has a snapshot for each business date, in out/DATE/.
#
# `iruka run examples/warehouse` runs this workflow, which calls them all for one date. Its tasks then start in
# this folder. On a server, they run by their own schedules, and docs/rerun.md shows how to rerun a day.
name: warehouse
description: Builds every table for one business date, checks the sums and prints a report.

# Any task can use these as ${name}, and the called workflows get them too. `-p biz_date=2026-01-14` overrides one.
params:
  biz_date: 2026-01-15  # As yyyy-MM-dd, since the scripts compare it as text.
  data: data
  out: out

tasks:
  # Tasks with no `after` start at once, side by side.
  ods_orders: {workflow: ods_orders}
  dim_regions: {workflow: dim_regions}
  dim_products: {workflow: dim_products}
  dwd_orders: {workflow: dwd_orders, after: [ods_orders]}
  ads_by_region: {workflow: ads_by_region, after: [dwd_orders, dim_regions]}
  ads_by_product: {workflow: ads_by_product, after: [dwd_orders, dim_products]}

  ods_signups: {workflow: ods_signups}
  dwd_customers: {workflow: dwd_customers, after: [ods_signups]}
  ads_customer_growth: {workflow: ads_customer_growth, after: [dwd_customers]}

  # A task can use the outputs of those before it as parameters. A shell script fails at its first failing
  # command, and the tasks after it then do not run.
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
    after: [reconcile, ads_customer_growth]
    env: {LC_ALL: C}
    shell: |
      cd "${out}/${biz_date}"
      echo "${orders} orders brought in ${revenue}; ${dropped} rows were dropped"
      for table in ads_by_region.csv ads_by_product.csv ads_customer_growth.csv; do
        echo
        awk -F, '{ printf "%-14s %8s\n", $1, $2 }' "$table"
      done
      {
        echo "orders=${orders}"
        echo "revenue=${revenue}"
        echo "customers=${customers}"
        echo "best_region=$(awk -F, 'NR == 2 { print $1 }' ads_by_region.csv)"
        echo "best_product=$(awk -F, 'NR == 2 { print $1 }' ads_by_product.csv)"
      } >> "$IRUKA_OUTPUT"
