# Millrace reads this file again whenever it is saved.
name: shop
source:
  connectionString: {env: SHOP_DATABASE}
targets:
  - connectionString: {env: SHOP_REDIS}
  - type: redis-streams
    connectionString: {env: SHOP_REDIS}
    settings: {trimStrategy: MAXLEN, trimMaxLen: 100000}
entities:
  - table: public.*
    followNewTables: true
