package io.millrace.demo;

import io.millrace.fixture.SqlDatabase;

/** Customers, products, and orders that come, are shipped and go. */
record Shop(SqlDatabase database) {

    static Shop seed(SqlDatabase database) {
        database.execute("""
                CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL, city text, spent numeric(12, 2) NOT NULL DEFAULT 0);
                CREATE TABLE products (id int PRIMARY KEY, name text NOT NULL, price numeric(8, 2) NOT NULL, sold int NOT NULL DEFAULT 0);
                CREATE TABLE orders (
                    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
                    customer_id int NOT NULL REFERENCES customers,
                    product_id int NOT NULL REFERENCES products,
                    total numeric(8, 2) NOT NULL,
                    status text NOT NULL DEFAULT 'placed',
                    placed_at timestamptz(0) NOT NULL DEFAULT now());

                INSERT INTO customers VALUES (1, 'Ada', 'London'), (2, 'Grace', 'New York'), (3, 'Edsger', 'Rotterdam'),
                    (4, 'Barbara', 'Boston'), (5, 'Niklaus', 'Zürich');
                INSERT INTO products VALUES (1, 'Rye flour', 3.20), (2, 'Spelt flour', 4.50), (3, 'Rolled oats', 2.80),
                    (4, 'Polenta', 3.90);
                """);
        Shop shop = new Shop(database);
        shop.takeOrder();
        return shop;
    }

    void tradeUntilInterrupted() {
        try {
            while (true) {
                Thread.sleep(1000);
                takeOrder();
            }
        } catch (InterruptedException closingTime) {
            Thread.currentThread().interrupt();
        }
    }

    /** One transaction over all three tables. */
    void takeOrder() {
        database.execute("""
                UPDATE orders SET status = 'shipped' WHERE status = 'placed' AND placed_at < now() - interval '5 seconds';
                DELETE FROM orders WHERE placed_at < now() - interval '1 minute';
                WITH placed AS (
                    INSERT INTO orders (customer_id, product_id, total)
                    SELECT customers.id, products.id, price FROM customers, products ORDER BY random() LIMIT 1
                    RETURNING *),
                charged AS (UPDATE customers SET spent = spent + total FROM placed WHERE customers.id = customer_id)
                UPDATE products SET sold = sold + 1 FROM placed WHERE products.id = product_id;
                """);
    }
}
