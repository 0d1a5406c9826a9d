# The workflows of warehouse/domains, by domain and layer:
#
#   iruka rerun --plan examples/warehouse-plan.yaml --domain SALES --date 2026-01-15
domains:
  SALES:
    ODS: [ods_orders]
    DWD: [dwd_orders]
    DIM: [dim_products, dim_regions]
    ADS: [ads_by_region, ads_by_product]

  CUSTOMERS:
    ODS: [ods_signups]
    DWD: [dwd_customers]
    DIM: []
    ADS: [ads_customer_growth]
