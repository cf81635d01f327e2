CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL, city text);
CREATE TABLE orders (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    customer_id int NOT NULL REFERENCES customers,
    total       numeric(8, 2) NOT NULL,
    status      text NOT NULL DEFAULT 'placed'
);

INSERT INTO customers VALUES (1, 'Ada', 'London'), (2, 'Grace', 'New York'), (3, 'Edsger', 'Rotterdam');
INSERT INTO orders (customer_id, total) SELECT 1 + n % 3, 5 + n % 40 * 1.25 FROM generate_series(1, 1000) n;
