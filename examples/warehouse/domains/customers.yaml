# The CUSTOMERS domain.
- name: ods_signups
  description: The sign-ups up to the business date, as they arrived.
  schedule: &nightly {cron: "0 2 * * *"}
  params: &params
    biz_date: $[yyyy-MM-dd-1]
    data: data
    out: out
  tasks:
    load:
      shell: |
        mkdir -p "${out}/${biz_date}"
        awk -F, -v last="${biz_date}" 'NR == 1 || $2 <= last' \
          < "${data}/signups.csv" > "${out}/${biz_date}/ods_signups.csv"

- name: dwd_customers
  description: One row for each valid address, from its first sign-up.
  schedule: *nightly
  params: *params
  tasks:
    loaded:
      depends: {workflow: ods_signups, period: same_time}
    clean:
      after: [loaded]
      shell: |
        cd "${out}/${biz_date}"
        tr -d ' ' < ods_signups.csv | tr '[:upper:]' '[:lower:]' |
          awk -F, 'NR == 1 || ($1 ~ /@/ && !seen[$1]++)' > dwd_customers.csv
        echo "customers=$(awk 'END { print NR - 1 }' dwd_customers.csv)" >> "$IRUKA_OUTPUT"

- name: ads_customer_growth
  description: New customers and their running total, by day.
  schedule: *nightly
  params: *params
  tasks:
    cleaned:
      depends: {workflow: dwd_customers, period: same_time}
    count:
      after: [cleaned]
      shell: |
        cd "${out}/${biz_date}"
        awk -F, 'NR > 1 { print $2 }' dwd_customers.csv | sort | uniq -c |
          awk -v OFS=, 'BEGIN { print "day", "joined", "total" } { print $2, $1, total += $1 }' \
          > ads_customer_growth.csv
