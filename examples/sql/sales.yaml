# iruka run examples/sql --connection shop=sqlite:shop.db
name: sales
params:
  day: $[yyyy-MM-dd]
tasks:
  load:
    sql:
      connection: shop
      transaction: true
      pre:
        - CREATE TABLE IF NOT EXISTS orders (day TEXT, region TEXT, amount REAL)
      query: |
        DELETE FROM orders WHERE day = ${day};
        INSERT INTO orders VALUES
          (${day}, 'north', 120.5), (${day}, 'north', 80), (${day}, 'south', 42);
      outputs: {loaded: count}
  check:
    after: load
    sql:
      connection: shop
      query: SELECT region, amount FROM orders WHERE day = ${day}
      expect:
        rows: ${loaded}
        values:
          region: {one_of: [north, south]}
          amount: {above: 0}
  sum:
    after: check
    sql:
      connection: shop
      query: |
        SELECT region, sum(amount) AS total FROM orders
        WHERE day = ${day} GROUP BY region ORDER BY total DESC
      outputs: {region: first, total: first}
  report:
    after: sum
    echo: "${loaded} orders on ${day}; ${region} leads with ${total}"
